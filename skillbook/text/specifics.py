"""Find the commands, paths, flags, names and numbers that a rewritten text has lost."""

import re
from collections.abc import Iterable, Iterator

_FENCE_LINE = re.compile(r"(?m)^ *(?:`{3,}|~{3,}).*$")
_CODE = re.compile(r"`+([^`\n]+)`+")
_LIST_NUMBER = re.compile(r"(?m)^ *\d+[.)] ")
_TOKEN = re.compile(r"(?:-{1,2}|[.~]*/|[.$])?\w(?:[\w./:=@-]*\w)?", re.ASCII)
_SPECIFIC = re.compile(r"^[-.~/$]|[_=]|\w\w\.\w|/.*[/.]|[a-z][A-Z]\w*[a-z]|^[A-Za-z].*\d")
_NUMBER = re.compile(r"\d+(?:[.,:]\d+)*")


def dropped_specifics(old_texts: Iterable[str], new_text: str) -> list[str]:
    new = " ".join(_LIST_NUMBER.sub("", new_text).replace("`", "").split())
    wanted = dict.fromkeys(found for text in old_texts for found in _specifics(text))
    return [specific for specific in wanted if not _has(new, specific)]


def _specifics(text: str) -> Iterator[str]:
    for place, part in enumerate(_FENCE_LINE.split(text)):
        is_fenced = place % 2
        code = part.splitlines() if is_fenced else _CODE.findall(part)
        yield from filter(None, (" ".join(line.replace("`", "").split()) for line in code))
        prose = "" if is_fenced else _LIST_NUMBER.sub("", _CODE.sub(" ", part))
        for token in _TOKEN.findall(prose):
            yield from [token] if _SPECIFIC.search(token) else _NUMBER.findall(token)


def _has(text: str, specific: str) -> bool:
    """Whole, so that 30 is not found in 300, nor --force in --force-with-lease."""
    if _NUMBER.fullmatch(specific):
        return specific in _NUMBER.findall(text)
    end = r"(?![\w-])" if specific[-1].isalnum() else ""
    start = r"(?<![\w-])" if specific[0].isalnum() or specific[0] == "-" else ""
    return bool(re.search(start + re.escape(specific) + end, text, re.ASCII))
