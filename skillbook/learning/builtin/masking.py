"""Take an incident's names, IDs, dates, paths and amounts out of a text, and keep its rules."""

import re
from collections.abc import Collection, Iterable
from http import HTTPStatus

from skillbook.domain.run import Step
from skillbook.learning.builtin.invocation import Invocation
from skillbook.learning.builtin.prose import FILLER, mentions
from skillbook.learning.builtin.values import is_setting
from skillbook.text.shell import Command

_TOKEN = re.compile(
    r"(?P<kept><[\w |-]+>|\[REDACTED\]|(?<![\w-])--?[A-Za-z][\w-]*"
    r"|^[45]\d\d(?= [A-Z]|:)|^E\d{1,4}\b)"
    r"|(?P<url>\w+://[^\s'\"`]*[^\s'\"`.,;:)])|(?P<email>[\w.+-]+@[\w-]+(?:\.[\w-]+)*)"
    r"|(?P<date>\b\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.]*(?:Z|[+-]\d\d:?\d\d)?)?(?![\w-])"
    r"|\b20\d\d-[01]\d(?![\w-])"
    r"|\b\d{1,4}[/.]\d\d?[/.](?:\d{4}|\d\d)\b|\b(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)"
    r"[a-z]* \d\d?(?:st|nd|rd|th)?\b(?:,? \d{4})?)"
    r"|(?P<path>(?<![\w>])(?:[A-Z]:\\[^\s'\"]+|(?:~|\.\.?)?(?:/[\w.@+-]*[\w@+-])+/?)"
    r"|[\w.-]+(?:/[\w.-]+)*/[\w.-]*\.\w{1,5}\b|[\w.-]+(?:/[\w.-]*\w){2,}"
    r"|(?<![\w.])\w[\w-]*(?:\.[\w-]+)*\.(?:py|[jt]sx?|json|csv|txt|md|ya?ml|toml|sh|db|sql|gz|tar"
    r"|tgz|zip|pdf|png|jpg|log|xlsx?|html|go|rs|rb|java|cfg|ini|lock)\b)"
    r"|(?P<number>[$€£]?\d+(?:[.,:-]\d+)*(?![\w-]))"
    r"|(?P<word>#?\w+(?:[-.]\w+)*)"
)
_RULE_OPENS = re.compile(
    r"(?i)(?<![\w-])(?:must|should|expect(?:ed|s)?|one of|allowed|valid|choose from|choices|use|try"
    r"|needs?|requires?|takes|supported|options|pattern|form|like|e\.g|example|did you mean|only)\b"
)
_RULE_CLOSES = re.compile(r"(?i)\b(?:got|but|received|found|given|you (?:gave|passed|sent))\b")
_EXAMPLE = re.compile(
    r"(?i)(?:e\.g\.?|example|like|such as|as in|the form(?:at)?)\W+(?:--?[\w-]+\W+)?$"
)
_SETTING_NAME = re.compile(r"(?i:set|pass|use|add|export|with) \W?(?:[A-Z][A-Z_]+=|--[\w-]+[ =])$")
_LIMIT = re.compile(
    r"(?i)(?:at (?:most|least)|between|between \S+ and|from|\d to|up to|max(?:imum)?|min(?:imum)?"
    r"|limit|than|exceeds?|multiple of|exactly|equal to| [<>]=?|ISO|RFC|HTTP|version|must be"
    r"|(?:one of|choose from|allowed|values)[\d\W]*(?:or)?)(?: (?:is|of))?\W{0,3}$"
)
_UNIT = re.compile(r" ?(?:char|digit|letter|byte|[KMG]B|or (?:less|more|fewer))")
_MONEY = re.compile(r"(?i)balance|total|price|paid|funds|owed|remaining|available")
_TERM = re.compile(r"(?i)(?:python|pip|utf|sha|md|base|ipv|sqlite|iso|int|float)-?\d{1,4}|s3|x509")
_PROJECT_FILE = re.compile(
    r"(?i)package\.json|(?:pyproject|cargo)\.toml|setup\.(?:py|cfg)|requirements\.txt|\.\w+|go\.mod"
    r"|(?:make|docker|gem)file|tsconfig\.json|.*[.-]lock(?:\.\w+)?|(?:docker-)?compose\.ya?ml"
)
# A password that is a plain word looks like no secret to a scanner.
_CREDENTIAL = re.compile(r"(?i)((?:password|passwd|secret|token|key)=)[^\s,;&)<\[]+")
_PERSON = re.compile(r"(?:(?<=[a-z:] )|(?<= ['\"(]))[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}\b")
_NOT_NAMES = FILLER | {word for status in HTTPStatus for word in status.phrase.lower().split()}
# "branch fix-login has no upstream": a name that the message brings up by itself.
_NAMED_THING = re.compile(
    r"(?i)\b(?:branch ['\"]?(?!name)([\w/.-]+)|(?:user|customer|project|service|bucket|namespace"
    r"|table|container|database|queue|team) (?:['\"]([\w.-]+)|(\w+[-_/][\w/-]+)))['\"]?"
    r" (?:is|has|does|was|not|already)\b"
)
# "locked by maria", "customer Priya": a party that neither the call nor the run need have named.
_PARTY = re.compile(
    r"(?P<lead>\b(?:(?:owned|locked|held|claimed|booked|created|opened) by|reserved (?:by|for)"
    r"|assigned to) (?:(?:team|user|group) )?['\"]?(?!(?:an?|the|another|other|some\w*|you)\b)"
    r"|\b(?i:customer|user|guest|client|employee|patient|team|owner) (?:['\"]|(?=[A-Z][a-z]))"
    r"(?!Not\b))\w[\w-]*(?![\w@-]|\.\w)(?: [A-Z]\w+){0,2}"
)


def masked(text: str, given: Collection[str], known: Collection[str] = ()) -> str:
    """`given` are the values in the refused call, and `known` the names met earlier in the run."""
    text = _CREDENTIAL.sub(r"\1<value>", text)
    text = _PARTY.sub(r"\g<lead><name>", text)
    for found in list(_NAMED_THING.finditer(text)):
        name = found[1] or found[2] or found[3]
        if name not in given:
            text = re.sub(rf"(?<![\w<-]){re.escape(name)}(?![\w>-])", "<name>", text)
    text = _without_given(text, {*given, *_quoted_from(text, given)})
    text = _PERSON.sub(_mask_person, text)
    text = _TOKEN.sub(lambda token: _mask_token(token, known), text)
    return re.sub(r"(<\w+>)(?:,? \1)+", r"\1", text)


def masked_command_error(
    message: str, invocation: Invocation, line: Iterable[Command], known: Collection[str]
) -> tuple[str, str]:
    """A command's error with all of its values masked, and with its conditions left in.

    In "deploys to prod need --ticket", the value `prod` is the rule's condition.
    """
    # The prefix would tie the error to one subcommand.
    prefix = rf"(?:\S*/)?{re.escape(invocation.name)}(?: [a-z-]+){{0,2}}|/\S+/python[\d.]*"
    message = re.sub(rf"^(?:{prefix}): (?!(?:command )?not found|Perm)", "", message)
    folders = {word for command in line if command.words[0] == "cd" for word in command.words[1:]}
    given = (invocation.values | folders) - {invocation.program}
    conditions = {
        value
        for flag, value in invocation.options.items()
        if flag not in message and not mentions(message, flag.lstrip("-"))
        if is_setting(flag, value)
    }
    return masked(message, given, known), masked(message, given - conditions, known)


def names_met(steps: Iterable[Step]) -> set[str]:
    """Proper names in what the user wrote, and names and IDs in the records that tools returned."""
    names: set[str] = set()
    for step in steps:
        if step.kind == "user":
            names.update(re.findall(r"(?<=[a-z,] )[A-Z][a-z]+\b", step.text))
        elif step.result and not step.failed:
            for key, value in re.findall(r'"(\w+)": ?"([^"\\]{3,40})"', step.result):
                if re.search(r"(?i)name|id$|user|owner|city|company|customer", key):
                    names.update(word for word in value.split() if not re.fullmatch("[a-z]+", word))
    return names


def _quoted_from(text: str, given: Collection[str]) -> set[str]:
    """Words that the message quotes out of a longer value, such as a column out of a query."""
    quoted = re.findall(r"['\"]([\w.]+)['\"]", text)
    return {word for word in quoted if any(" " in value and word in value for value in given)}


def _without_given(text: str, given: Collection[str]) -> str:
    for value in sorted(given, key=lambda value: (-len(value), value)):
        if value not in text or not re.search(r"\w", value):
            continue
        pattern = rf"(?<![\w<-]){re.escape(value)}(?![\w>-]|\.\w)"
        for found in reversed(list(re.finditer(pattern, text))):
            if not _belongs_to_the_wording(found):
                text = f"{text[: found.start()]}<{_noun_for(value)}>{text[found.end() :]}"
    return text


def _belongs_to_the_wording(found: re.Match[str]) -> bool:
    """A value may happen to be a word of the message, one of its allowed values, or its limit."""
    value, before = found[0], found.string[: found.start()]
    if value.isdigit():
        return _in_rule(found) and bool(_LIMIT.search(before))
    if not re.fullmatch(r"[\w-]{1,12}", value):
        return False
    quoted = before.endswith(("'", '"', "`"))
    if not quoted and (value in FILLER or (len(value) < 3 and value.isalpha())):
        return True
    return _in_rule(found) and value.isalpha() and value.islower()


def _noun_for(value: str) -> str:
    token = _TOKEN.fullmatch(value)
    if token and token.lastgroup in ("url", "email", "date", "path", "number"):
        return str(token.lastgroup)
    return "id" if token and re.search(r"\d", value) else "value"


def _in_rule(found: re.Match[str]) -> bool:
    text, position = found.string, found.start()
    opened = [opening.end() for opening in _RULE_OPENS.finditer(text, 0, position)]
    return bool(opened) and not _RULE_CLOSES.search(text, opened[-1], position)


def _mask_person(name: re.Match[str]) -> str:
    ordinary = _NOT_NAMES.intersection(name[0].lower().split())
    listed = re.search(r"(?i)one of|choose from|allowed", name.string[: name.start()])
    return name[0] if ordinary or listed else "<name>"


def _mask_token(found: re.Match[str], known: Collection[str]) -> str:
    token, kind, before = found[0], found.lastgroup, found.string[: found.start()]
    if kind == "kept" or _TERM.fullmatch(token):
        return token
    if _EXAMPLE.search(before) and kind in ("word", "number", "date") and token not in known:
        return token
    if kind == "path":
        name = token.rpartition("/")[2]
        if _in_rule(found) and not token.startswith(("/", "~")) and "\\" not in token:
            return token
        return name if _PROJECT_FILE.fullmatch(name) else "<path>"
    if kind == "number":
        is_setting = len(token) < 4 and _SETTING_NAME.search(before)
        return token if is_setting or _is_limit(found) else "<number>"
    if kind != "word":
        return f"<{kind}>"
    if re.search(r"\d|^[a-f]{7,}$", token):
        is_choice = _in_rule(found) and not re.search(r"\d{3}", token) and token not in known
        return token if is_choice else "<id>"
    is_name = token in known and not _in_rule(found) and token.lower() not in _NOT_NAMES
    return "<name>" if is_name else token


def _is_limit(number: re.Match[str]) -> bool:
    text, before = number.string, number.string[: number.start()]
    if _LIMIT.search(before) and not _MONEY.search(text):
        return True
    in_pattern = before.endswith(("{", "[", "-", "(")) and len(number[0]) < 6
    return _in_rule(number) and (in_pattern or bool(_UNIT.match(text, number.end())))
