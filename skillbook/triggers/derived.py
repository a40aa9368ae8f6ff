"""The triggers of a skill: its own, or else those that its text plainly shows."""

import re
from collections.abc import Iterator
from functools import lru_cache

from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger
from skillbook.triggers import programs
from skillbook.triggers.faults import is_too_broad
from skillbook.triggers.picking import Candidate

_LONGEST_TEXT = 1500
_LONGEST_CODE = 60
_SPAN = re.compile(r"```[^\n`]*\n(.*?)```|`([^`\n]+)`", re.S)
_FORBIDS = re.compile(
    r"(?i)\b(?:never|not|no|don't|avoid|instead of|rather than|over|forbidden)\b[^.;]{0,40}$"
)
_NOT_TO_USE = re.compile(r"(?i)\b(?:(?:never|not|don't) (?:use|write)|avoid|no|over|instead of) $")
_POINTS_TO = re.compile(r"(?i)\b(?:see|read|refer to|described in|documented in)[: \[]+$")
_ABOUT_EDITS = re.compile(
    r"(?i)\b(?:edit|chang|modif|touch|writ|add|creat|put|plac|updat|work|go|goes|belong|appl)"
    r"(?:e|es|s|y|ies|ying|t?ing)?\b[^;]*$"
)
_INSISTS = re.compile(r"(?i)\b(?:use|uses|using|only|prefer) (?:only )?`?(\w+)\b(?! -| [\w:-]+`)")
_OPTION, _RUN = r"`(?P<option>--?[a-z][^`<\n]{1,40})`", r"`(?P<command>[^`\n]+)`"
_REQUIRES_OPTION = [
    re.compile(rf"(?im)(?:^|(?<=\. ))(?:always )?{words}(?=[.,;]|$| here| because| so )")
    for words in (
        rf"(?:pass|add|use) {_OPTION} (?:to|with|for|when(?: you run| running)) {_RUN}",
        rf"(?:run|use) {_RUN} with {_OPTION}",
    )
]
_SUBCOMMAND = re.compile(r"[a-z][a-z\d:_-]*")
_SCRIPT = re.compile(r"(?:\./|(?:bin|scripts?|tools)/)[\w./-]*\w")
_CODE = re.compile(r"[#@.\[]*[A-Za-z_][\w.:#\[-]*[(!]?")
_MESSAGE = re.compile(r"(?i)error|exception|fail|cannot|not found|denied|no such|refused|invalid")


def triggers_of(skill: Skill) -> list[Trigger]:
    """A stop acts only on `skill.when`, never on a derived trigger."""
    if has_own_moments(skill):
        return skill.when
    # A long guide names too much in passing, so only its description counts.
    text = skill.body if len(skill.body) <= _LONGEST_TEXT else skill.description
    return [*skill.when, *derived_triggers(text)]


def has_own_moments(skill: Skill) -> bool:
    """`always` names none, and a rule that is always in force is still broken at some call."""
    return any("always" not in trigger for trigger in skill.when)


def candidate_of(skill: Skill) -> Candidate:
    worth = skill.effectiveness + skill.pinned
    return Candidate(skill.id, triggers_of(skill), has_own_moments(skill), skill.stop, worth)


@lru_cache(maxsize=1 << 14)
def derived_triggers(text: str) -> tuple[Trigger, ...]:
    found: list[Trigger] = []
    for pattern in _REQUIRES_OPTION:
        for rule in pattern.finditer(text):
            if named := _commands(rule["command"], forbidden=False):
                found.append({**named[-1], "without": rule["option"]})
                text = text.replace(rule[0], "")
    for span in _SPAN.finditer(text):
        if span[2]:
            found += _from_span(" ".join(span[2].split()), text[: span.start()][-200:])
        else:
            found += (t for line in span[1].splitlines() for t in _commands(line, forbidden=False))
    prose = " ".join(_SPAN.sub("_", text).split())
    found += (*_from_prose(prose), *_rivals(text))
    for words, (commands, globs) in programs.ACTIVITIES.items():
        if re.search(words, prose.lower()):
            found += [{"command": command} for command in commands]
            found += [{"edit": glob} for glob in globs]
    if not found:  # A whole language is a last resort, for a lesson that names nothing else.
        found += [{"edit": g} for w, g in programs.LANGUAGES.items() if re.search(w, prose.lower())]
    distinct = {str(trigger): trigger for trigger in found if not is_too_broad(trigger)}
    return tuple(distinct.values())


def _from_span(span: str, before: str) -> list[Trigger]:
    """Text in backticks is a command, an option, a file, a message or a piece of code."""
    forbidden = bool(_FORBIDS.search(before))
    if commands := _commands(span, forbidden):
        return commands + ([{"edit": span.removeprefix("./")}] if _SCRIPT.fullmatch(span) else [])
    if option := re.match(r"--[a-z][\w-]{2,}|-[a-z]{3,}\b|[A-Z][A-Z\d]*_\w+(?==)", span):
        return [{"command": "*", "with": option[0]}]
    if glob := _glob(span):
        # A folder holds so much that its mere mention is not enough.
        is_folder = not re.search(r"\.[\w{},]+$", glob) and glob not in programs.FILE_NAMES
        meant = _ABOUT_EDITS.search(before) if is_folder else not _POINTS_TO.search(before)
        return [{"edit": glob}] if meant else []
    if remark := re.match(r"(?:#|//|/\*) ?(@?[A-Za-z][\w-]{2,}(?:: ?[a-z-]+)?)(?![\w(])", span):
        return [{"edit": "*", "with": remark[1]}]  # A comment that silences a checker.
    if " " in span and _NOT_TO_USE.search(before) and not re.search(r"\.\.\.|…|<\w|[('\"]", span):
        return [{"edit": "*", "with": span.rstrip(":;")[:_LONGEST_CODE].strip()}]
    if _MESSAGE.search(span) and " " in span:
        return _message(span)
    code = _CODE.match(span)
    if not code or len(span) > _LONGEST_CODE:
        return []
    # A plain word is all over any code, and so counts only where the lesson forbids it.
    if re.search(r"\w[(!]|[^\W_](?:[_.]|::)\w|[a-z][A-Z]|^[#@.]", code[0]) and len(code[0]) > 3:
        name = code[0].rstrip(".:[")
        bare = name.strip("#@.[(!")
        in_errors: list[Trigger] = [] if re.fullmatch("[a-z]*", bare) else [{"error": bare}]
        return [{"edit": "*", "with": name}, *in_errors]
    plain = re.fullmatch(r"\w{3,}", span)
    return [{"edit": "*", "with": span}] if plain and _NOT_TO_USE.search(before) else []


def _commands(line: str, forbidden: bool) -> list[Trigger]:
    from skillbook.text.shell import Command

    found: list[Trigger] = []
    for part in re.split(r"&&|\|\||[;|]", line.removeprefix("$ ")):
        if words := re.sub(r"^(?:\s*\w+=(?:\"[^\"]*\"|\S*))+", "", part).split():
            command = Command(tuple(words))
            ran = command.started != command.words
            if head := _head(command.started[0], command.plain, forbidden, ran):
                found.append({"command": head})
    return found


def _head(typed: str, words: tuple[str, ...], forbidden: bool, by_runner: bool) -> str:
    """The program and its subcommands, if the words are a command at all."""
    program, *rest = words
    if program in programs.INTERPRETERS and rest:
        return rest[0] if re.fullmatch(r"[\w./-]+\.\w+", rest[0]) else ""
    options = [word for word in rest if re.match(r"--?\w", word)]
    if program in programs.WITH_SUBCOMMANDS:
        taken = rest[: 2 if rest and rest[0] in programs.GROUPS else 1]
        head = [program, *filter(_SUBCOMMAND.fullmatch, taken)]
        if head == [program] and not forbidden:
            return ""
    elif _SCRIPT.fullmatch(typed) and not _glob(typed.removesuffix(".sh").removesuffix(".py")):
        head = [typed]
    elif program in programs.STANDALONE or (
        _SUBCOMMAND.fullmatch(program) and (by_runner or options)
    ):
        head = [program]
    else:
        return typed if _SCRIPT.fullmatch(typed) and (by_runner or rest) else ""
    # "Never `git push --force`" is about the option, not about every push.
    return " ".join((*head, *options[:1]) if forbidden else head)


def _glob(word: str) -> str:
    path = re.sub(r"<[^>]*>|\{\w+\}", "*", word).removeprefix("./")
    if not re.fullmatch(r"[\w.*/{},-]*\w[\w.*/{},-]*", path):
        return ""
    name, _, ending = path.rpartition("/")[2].rpartition(".")
    if ending in programs.FILE_ENDINGS and path == f".{ending}" != ".env":
        return f"*{path}"
    is_file = "." in path and ending in programs.FILE_ENDINGS
    is_hidden = not name and re.fullmatch(r"\.[a-z.-]*(?:rc|ignore|config|attributes)", path)
    is_folder = "/" in path and not re.match(r"/|(?:\./)?(?:bin|scripts?|tools)/\w", path)
    if is_file or is_hidden or is_folder or path in programs.FILE_NAMES:
        return f"**/{path}" if re.match(r"(?!\*\*/)[^/]+/.", path) else path
    return ""


def _message(text: str) -> list[Trigger]:
    """Its longest stretch without a name, a number or a gap, which differ from case to case."""
    fixed = re.split(r"'[^']*'|\"[^\"]*\"|<[^>]*>|\.\.\.|…|\S*[/\d]\S*", text)
    longest = max((part.strip(" :.,") for part in fixed), key=len)
    return [{"error": longest[:200]}] if len(longest) >= 10 else []


def _from_prose(prose: str) -> Iterator[Trigger]:
    """Lessons that are typed in a hurry have no backticks: "Never run pip install"."""
    words = [(found.start(), found[0].rstrip(".")) for found in re.finditer(r"[\w./*-]+", prose)]
    for (at, word), (_, after) in zip(words, [*words[1:], (0, "")], strict=False):
        is_program = word not in programs.ENGLISH_WORDS
        if word in programs.WITH_SUBCOMMANDS:
            if after in programs.COMMON_SUBCOMMANDS and (is_program or after in ("test", "build")):
                yield {"command": f"{word} {after}"}
            elif is_program and _FORBIDS.search(prose, max(at - 20, 0), at):
                yield {"command": word}
        elif word.lower() in programs.STANDALONE and word.lower() not in programs.ENGLISH_WORDS:
            yield {"command": word.lower()}
        elif word.isalpha() and word.islower():
            continue
        elif re.search(r"\.\w+$|./$", word) and (glob := _glob(word)):
            if not _POINTS_TO.search(prose, max(at - 20, 0), at):
                yield {"edit": glob}
        elif re.fullmatch(r"[A-Z]\w+(?:Error|Exception)|E[A-Z]{4,}", word) and _is_error(word):
            yield {"error": word}
    for quotation in re.findall(r'["“]([^"”]{10,})["”]', prose):
        if _MESSAGE.search(quotation):
            yield from _message(quotation)


def _is_error(word: str) -> bool:
    import errno

    return not word.isupper() or hasattr(errno, word)


def _rivals(text: str) -> Iterator[Trigger]:
    chosen = {
        found[1].lower()
        for found in _INSISTS.finditer(text)
        if not _FORBIDS.search(text, max(found.start() - 10, 0), found.start())
    }
    for group in programs.RIVALS:
        if chosen.intersection(group):
            for program in sorted({*group} - chosen):
                yield {"command": program}
