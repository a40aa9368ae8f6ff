"""Find the words of a lesson that may name a path or a script, and put new names in their place.

It takes too many rather than too few, because only what the project once had can be stale.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from skillbook.domain.lesson import Lesson
from skillbook.domain.stale import StaleReference
from skillbook.stale.scripts import PROGRAM, Runner
from skillbook.text.negation import NEGATED_CLAUSE

# Not the end of a URL, a glob or a path that starts at a variable, nor a call such as `a.b()`.
_PATH_START = r"(?<![\w./\\~$*>}@%+-])(?<!\w:)@?(?P<anchor>\.?[/\\])?"
_PATH = re.compile(_PATH_START + r"(?P<name>[\w.@+-]++(?:[/\\][\w.@+-]++)*+[/\\]?)(?![(<{$])")
_CODE = re.compile(r"(?ms)^[ \t]*(```|~~~)[^\n]*\n(.*?)(?:^[ \t]*\1|\Z)|`([^`\n]+)`")
_RUNNERS: dict[str, Runner] = {
    **dict.fromkeys(("npm", "pnpm", "yarn", "bun"), "npm"),
    **dict.fromkeys(("uv", "poetry", "pdm", "hatch", "pixi", "rye", "poe", "task"), "python"),
    "make": "make",
    "just": "just",
    "mise": "mise",
}
_RUNNER = rf"(?<![\w./-])(?:{'|'.join(_RUNNERS)})"
# "make" and "just" are also English, so outside code they need a sign that a command is meant.
_IN_PROSE = re.compile(
    rf"(?:(?<=\b[Rr]un )|(?<=\b[Uu]se )|(?<=\bwith )|(?=\w+ \w+[-_:]\w)|(?!make|just|task))"
    rf"{_RUNNER}(?: (?:run|run-script))? [\w:./-]*\w"
)
_NEED_RUN = ("npm", "bun", "uv", "poetry", "hatch", "pixi", "rye")
_NPM_SHORT = ("test", "start", "stop", "restart")
_BUILT_IN = ("install", "add", "remove", "update", "publish", "pack", "version", "audit", "link")
_ELSEWHERE = re.compile(r"(?<!\S)(?:cd|workspace|-[CFfrw]|--(?:filter|prefix|dir|cwd|work)\w*)\b")
_SAYS_IT_IS_GONE = re.compile(
    r"(?i)\b(?:(?:was|were|been|we|is|are) (?:removed|deleted|dropped|gone)|no longer|there is no"
    r"|used to|formerly|(?:does|do)(?: not|n.t) exist)\b"
)


class Mention(NamedTuple):
    name: str
    runner: Runner | None
    """None for a path."""
    from_top: bool
    """Its form says where it is, as in `./build.sh` or a plain `make lint`."""


class Mentions(NamedTuple):
    advised: tuple[Mention, ...]
    warned_of: tuple[Mention, ...]
    """Named only as what to avoid. If that is gone, the lesson is still true."""


@lru_cache(maxsize=1 << 14)
def mentions_in(body: str) -> Mentions:
    lesson = Lesson.from_body(body)
    everything = dict.fromkeys(_mentions(lesson.text))
    if not everything:
        return Mentions((), ())
    sentences = re.split(
        r"(?<=[.;]\s)|(?<=\n)", f"{lesson.content}\n{lesson.correct_approach or ''}"
    )
    advice = "".join(one for one in sentences if not _SAYS_IT_IS_GONE.search(one))
    advice = NEGATED_CLAUSE.sub(lambda clause: "`" * (clause[0].count("`") % 2) + " ", advice)
    advised = everything.keys() if advice.strip() == lesson.text else set(_mentions(advice))
    return Mentions(
        tuple(one for one in everything if one in advised),
        tuple(one for one in everything if one not in advised),
    )


def place_of(text: str, stale: StaleReference) -> int | None:
    """Where the text first names it."""
    found = _pattern(stale).search(text)
    return found.start("name") if found else None


def with_new_names(text: str, references: Iterable[StaleReference]) -> str:
    for stale in references:
        for found in reversed(list(_pattern(stale).finditer(text))) if stale.new_name else ():
            before = text[: found.start("name")]
            needs_run = stale.kind == "script" and before.endswith("npm ")
            run = "run " if needs_run and not before.endswith("pnpm ") else ""
            text = f"{before}{run}{stale.new_name}{text[found.end('name') :]}"
    return text


def _pattern(stale: StaleReference) -> re.Pattern[str]:
    name = rf"(?P<name>{re.escape(stale.name)})"
    if stale.kind == "path":
        is_word = not re.search(r"[./\\]|file$", stale.name)  # "docs" is not the folder `docs/`.
        slash = r"(?(anchor)|(?=[/\\]))" if is_word else ""
        return re.compile(rf"{_PATH_START}{name}(?![\w-]|\.\w){slash}")
    in_code = rf"`[^`\n]*?{_RUNNER} (?:[^\s`&|;]+ )*?|^\W*{_RUNNER} (?:[^\s`&|;]+ )*?"
    starts = rf"{_RUNNER} (?:run(?:-script)? )?(?:\w+:)??|{in_code}|`(?={re.escape(stale.name)}`)"
    alone = r"|`|^" * stale.file.endswith("pyproject.toml")
    return re.compile(rf"(?m)(?:{starts}{alone}){name}(?![\w/-]|[.:]\w)")


def _mentions(text: str) -> Iterator[Mention]:
    for found in _PATH.finditer(text):
        word = found["name"].rstrip(".")
        if found["anchor"] or re.search(r"[/\\]|\.[A-Za-z]|^[A-Z]\w+file$|^justfile$", word):
            name = word.rstrip("/\\")
            if name and ".." not in name:
                yield Mention(name, None, bool(found["anchor"]))
    for found in _CODE.finditer(text):
        for line in (found[2] or found[3] or "").splitlines():
            line = line.strip().removeprefix("$ ")
            if re.search(f"{_RUNNER} ", line):
                yield from _scripts(line)
            elif program := re.match(r"\w+[-_][\w-]+$|[\w-]+(?= [\w-])", line):
                yield Mention(PROGRAM + program[0], "python", False)
    for command in _IN_PROSE.findall(_CODE.sub(" ", text)):
        yield from _scripts(command)


def _scripts(line: str) -> Iterator[Mention]:
    from skillbook.text.shell import parse_commands

    from_top = not _ELSEWHERE.search(line)
    # The shell would take a placeholder such as `<package>` for two redirections.
    for command in parse_commands(re.sub(r"<[\w -]+>", "X", line)):
        if command.words[0] in _RUNNERS and command.started != command.words:
            yield Mention(PROGRAM + command.started[0], "python", False)
            yield Mention(command.started[0].rpartition(":")[2], "python", from_top)
        program, *words = command.plain
        if runner := _RUNNERS.get(program):
            yield from (Mention(name, runner, from_top) for name in _names(program, words))


def _names(program: str, words: list[str]) -> list[str]:
    if program == "make":
        return [w for w in takewhile(lambda w: w[:1] != "-", words) if "=" not in w]
    if program != "just" and words[:1] in (["run"], ["run-script"]):
        return [word for word in words[1:] if word[:1] != "-"][:1]
    if program in _NEED_RUN:
        return [word for word in words[:1] if program == "npm" and word in _NPM_SHORT]
    return [word for word in words[:1] if program in ("just", "poe") or word not in _BUILT_IN]
