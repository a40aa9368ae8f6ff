"""Find the rules that a person marks with `remember:` in a prompt."""

import re

REMEMBERED = "remembered"
"""The tag of a lesson that was marked so."""

_CODE_BLOCK = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")
# It opens a line or a sentence, and its rule runs to the end of the paragraph or the next mark.
_MARK = re.compile(
    r"(?im)(?:^[ \t\ufeff]*(?:[-*#] +)?|(?<=[.!?;,]) +)(?:(?:and|also|please),? +)*"
    r"\**remember(?: +(for me|on this machine))?\** ?[:\uff1a]\**\s*"
)


def remembered_rules(prompt: str) -> dict[str, str]:
    """Each rule, with the words between `remember` and its colon, which say whom it is for."""
    prose = _CODE_BLOCK.sub(lambda block: block[0].replace(":", "\0"), prompt.replace("\r", ""))
    parts = _MARK.split(prose)
    rules = (re.split(r"\n[ \t]*\n", text)[0].strip() for text in parts[2::2])
    return {
        rule.replace("\0", ":"): (scope or "").lower()
        for rule, scope in zip(rules, parts[1::2], strict=True)
        if re.search(r"\w", rule)
    }
