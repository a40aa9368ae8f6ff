"""What may be said about a value without giving the value away."""

import re

_FORMS = (
    (r"\d{4}-\d\d-\d\d", "YYYY-MM-DD"),
    (r"\d{4}/\d\d/\d\d", "YYYY/MM/DD"),
    (r"(?:19|20)\d\d[01]\d[0-3]\d", "YYYYMMDD"),
    (r"\d{4}-[01]\d", "YYYY-MM"),
    (r"\d\d:\d\d", "HH:MM"),
    (r"\+\d{8,15}", "+<digits>"),
)
_TIMESTAMP = re.compile(r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d(:\d\d)?[\d.]*(Z|[+-][\d:]+)?")
_NUMBERED = re.compile(
    r"[#@]?(?:[A-Z]{1,5}[-_]|[A-Zv])?\d+(?:\.\d+){0,2}(?:[a-z]{1,3}|[KMG]i?B?|[%CF])?"
)
_PREFIX = re.compile(r"[#@+:]|#?[A-Z]{1,5}[-_]?|[a-z]{1,8}(?:[-_:/]|://)")
_SETTING = re.compile(
    r"[a-z]+(?:[-_ ,][a-z]+){0,2}(?:-?\d)?|[A-Z]+(?:_[A-Z]+)?(?:-?\d)?"
    r"|[a-z]\d\d?[a-z]|(?:linux|darwin|windows)/\w+"  # Such as `e2e`, and a platform.
)
_PERSONAL = re.compile(
    r"(?i)name|user|owner|author|customer|client|account|assign|review|approv|mail|login|host|city"
    r"|pass|token|secret|key|auth|message|title|text|body|note|query|comment|branch|file|string"
    r"|content|descr|address|(?:^|[^a-z])(?:ids?|to|by|as|from|code|[mupoq])\W*$|(?-i:Id)"
)


def form_of(value: str) -> str | None:
    """A value's format, if it has a telling one."""
    for pattern, form in _FORMS:
        if re.fullmatch(pattern, value):
            return form
    if time := _TIMESTAMP.fullmatch(value):
        zone = "+HH:MM" if len(time[3] or "") > 1 else time[3] or ""
        return f"YYYY-MM-DD{time[1]}HH:MM{':SS' if time[2] else ''}{zone}"
    if _NUMBERED.fullmatch(value) and not re.fullmatch(r"\d+(?:\.\d+)?", value):
        return re.sub(r"\d+", "<n>", value)
    return None


def respelling(old: str, new: str) -> str | None:
    """How `new` writes the same thing as `old`, to complete "Write it ..."."""
    if new in (old.lower(), old.upper()):
        return "in lower case" if new.islower() else "in upper case"
    for mark, name in (("-", "hyphens"), ("_", "underscores")):
        if new == re.sub(r"[ _-]", mark, old.lower()):
            return f"in lower case with {name}"
    if new.startswith("/") and new.endswith("/" + old.removeprefix("./")):
        return "as an absolute path"
    if old and new.endswith(old) and _PREFIX.fullmatch(prefix := new.removesuffix(old)):
        return f"with a leading `{prefix}`"
    if re.fullmatch("[A-Z]{2,4}", new) and re.fullmatch(r"[A-Za-z][a-z .][A-Za-z .]{3,}", old):
        return f"as an upper-case code of {len(new)} letters"
    decimal = re.fullmatch(r"(\d+)\.(\d\d?)", old)
    if decimal and new == (decimal[1] + decimal[2].ljust(2, "0")).lstrip("0"):
        return "in cents (a whole number, the decimal amount times 100)"
    return None


def reformatting(old: str, new: str) -> str | None:
    """A respelling, or else a change to another format."""
    form = form_of(new)
    return respelling(old, new) or (f"as `{form}`" if form and form != form_of(old) else None)


def resizing(name: str, old: float, new: float, message: str) -> str | None:
    """Advice for a number that was over or under a limit, to be completed with the tool."""
    over = r"(?i)\b(?:max(?:imum)?|at most|up to|limit|exceeds?|(?:more|greater) than)\D{0,12}(\d+)"
    under = r"(?i)\b(?:min(?:imum)?|at least)\D{0,12}(\d+)"
    if (limit := re.search(over, message)) and new <= int(limit[1]) < old:
        return f"Keep {name} at {limit[1]} or less"
    if (limit := re.search(under, message)) and old < int(limit[1]) <= new:
        return f"Keep {name} at {limit[1]} or more"
    too_much = re.search(r"(?i)too (?:large|many|big|long|high|much)|out of memory", message)
    return f"Keep {name} small" if too_much and new < old else None


def is_setting(name: str, value: object) -> bool:
    """Whether a value is a word from a fixed vocabulary, which a lesson may repeat."""
    text = str(value)
    return len(text) <= 24 and bool(_SETTING.fullmatch(text)) and not _PERSONAL.search(name)


def is_example(message: str, value: str) -> bool:
    """Whether a message gives the value only to show a form."""
    lead = r"(?i:e\.g\.?|example|like|such as|as in)\W+(?:--?[\w-]+\W+)?"
    return bool(re.search(lead + re.escape(value), message))


def is_listed(message: str, value: str) -> bool:
    """Whether a message names the value as one of several."""
    word, joint = re.escape(value), r"['\"]?(?:, |\s?\|\s?|/| or )['\"]?"
    return bool(re.search(rf"\b{word}{joint}\w|\w{joint}{word}\b", message))
