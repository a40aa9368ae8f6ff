"""Tell from a provider's or an agent's own words why it refused, where its status does not."""

import re

BAD_LOGIN = re.compile(
    r"(?i)not (?:logged|signed) in|run \W?(?:/login|\w+ login)|(?:log|sign) ?in again"
    r"|\bunauthori[sz]ed\b|\bunauthenticated\b|authentication[ _](?:error|failed|required)"
    r"|(?:invalid|incorrect|missing)[ _](?:x-)?api[ _-]?key"
    r"|api[ _]key[ _](?:is )?(?:not valid|invalid|expired)"
    r"|(?:access|refresh|oauth) token (?:has |was |is )?(?:expired|revoked|could not be refreshed)"
    r"|missing environment variable"
)
NO_QUOTA = re.compile(
    r"(?i)credit balance|insufficient[ _]quota|usage limit|hit your (?:\w+ )?limit"
    r"|daily quota|quota exceeded\. check your plan"
)
TOO_LONG = re.compile(
    r"(?i)context[ _](?:length|window|size)|too (?:long|many tokens)"
    r"|(?:input|prompt)\b[^.]* exceeds the maximum"
)
