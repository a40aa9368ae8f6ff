"""Find the rules that a person marks with `remember:` in a prompt."""

import re

_CODE_BLOCK = re.compile(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)")
# It opens a line or a sentence, and its rule runs to the end of the paragraph or the next mark.
_MARK = re.compile(
    r"(?im)(?:^[ \t\ufeff]*(?:[-*#] +)?|(?<=[.!?;,]) +)(?:(?:and|also|please),? +)*"
    r"\**remember\** ?[:\uff1a]\**\s*"
)


def remembered_rules(prompt: str) -> list[str]:
    prose = _CODE_BLOCK.sub(lambda block: block[0].replace(":", "\0"), prompt.replace("\r", ""))
    rules = (re.split(r"\n[ \t]*\n", text)[0].strip() for text in _MARK.split(prose)[1:])
    return [rule.replace("\0", ":") for rule in rules if re.search(r"\w", rule)]
