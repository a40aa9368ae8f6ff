"""What an agent has already, from the rules files that it reads by itself."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from skillbook.domain.skill import Skill
from skillbook.domain.wording import wording_key

_MOST_BYTES = 200_000
_CODEX_BYTES = 32 * 1024  # It reads no further.
_DEEPEST_IMPORT = 5
_FOLLOW_IMPORTS = ("claude-code", "gemini")
# In each folder, an agent reads the first file that exists of each group.
_IN_PROJECT = {
    "claude-code": (("CLAUDE.md",), (".claude/CLAUDE.md",), ("CLAUDE.local.md",)),
    "codex": (("AGENTS.override.md", "AGENTS.md"),),
    "gemini": (("GEMINI.md",),),
    "copilot": ((".github/copilot-instructions.md",), ("AGENTS.md",)),
    "opencode": (("AGENTS.md", "CLAUDE.md"),),
    "cursor": (("AGENTS.md",), (".cursorrules",)),
}
# The variable that moves the agent's folder, that folder's usual place, and the file in it.
_FOR_USER = {
    "claude-code": ("CLAUDE_CONFIG_DIR", "~/.claude", "CLAUDE.md"),
    "codex": ("CODEX_HOME", "~/.codex", "AGENTS.md"),
    "gemini": ("GEMINI_CLI_HOME", "~", ".gemini/GEMINI.md"),
    "copilot": ("COPILOT_HOME", "~/.copilot", "copilot-instructions.md"),
    "opencode": ("XDG_CONFIG_HOME", "~/.config", "opencode/AGENTS.md"),
}
# A folder of rules, their ending, and the frontmatter of those that are always loaded.
_FOLDERS = {
    "claude-code": (".claude/rules", "*.md", r"\A(?!---\n(?:(?!---).*\n)*?paths:)"),
    "cursor": (".cursor/rules", "*.mdc", r"\A---\n(?:(?!---).*\n)*?alwaysApply: *true"),
}

_COMMENT = re.compile(r"(?s)<!--.*?-->")
_CODE = re.compile(r"(?s)```.*?```|`[^`\n]*`")
_IMPORT = re.compile(r"(?<!\S)@(\S*[^\s.,;:)])")
# An imported rule opens with its headings, as in `**Tests > Naming:**`.
_SENTENCE_END = re.compile(
    r"(?m)(?<=[.!?:])[*_]*\s+| > |\n\s*\n|^[ \t]*(?:[-*+]|\d+[.)]|#+)[ \t]+|(?<=\n)(?=[ \t]*```)"
)
_HEADING = re.compile(r"(?m)^#+ .*$")


class KnownRules:
    """Compares whole sentences, because "Never use npm" holds the words of "Use npm".

    A stale lesson is never known: the rules file lacks the mark that says so.
    """

    def __init__(self, texts: Iterable[str] = ()) -> None:
        self._sentences = {key for text in texts for key in _sentence_keys(text)}

    def __contains__(self, skill: object) -> bool:
        if not (self._sentences and isinstance(skill, Skill)) or skill.stale:
            return False
        keys = _sentence_keys(skill.lesson.text)
        return bool(keys) and self._sentences.issuperset(keys)


def rules_of(agent: str, folder: Path, top: Path) -> KnownRules:
    """For an agent that starts in `folder`, in the project whose top folder is `top`."""
    texts: dict[Path, str] = {}
    folders = [place for place in (folder, *folder.parents) if place.is_relative_to(top)]
    for file in _files(agent, folders):
        _read_into(texts, file, _DEEPEST_IMPORT if agent in _FOLLOW_IMPORTS else 0)
    most = _CODEX_BYTES if agent == "codex" else _MOST_BYTES
    return KnownRules(text[:most] for text in texts.values())


def _files(agent: str, folders: list[Path]) -> Iterator[Path]:
    if agent in _FOR_USER:
        variable, usual, name = _FOR_USER[agent]
        yield Path(os.path.expanduser(os.environ.get(variable) or usual), name)
    for folder in folders:
        for group in _IN_PROJECT.get(agent, ()):
            yield from [folder / name for name in group if os.path.isfile(folder / name)][:1]
        if agent in _FOLDERS:
            inner, names, always = _FOLDERS[agent]
            yield from (f for f in (folder / inner).rglob(names) if re.match(always, _text(f)))


def _read_into(texts: dict[Path, str], file: Path, depth: int) -> None:
    if not os.path.isfile(file) or (file := file.resolve()) in texts:
        return
    texts[file] = text = _COMMENT.sub("\n", _text(file))
    for name in _IMPORT.findall(_CODE.sub(" ", text)) if depth else ():
        _read_into(texts, file.parent / os.path.expanduser(name), depth - 1)


def _text(file: Path) -> str:
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as opened:
            return opened.read(_MOST_BYTES)
    except OSError:
        return ""  # Then the agent cannot read it either.


def _sentence_keys(text: str) -> list[str]:
    unindented = "\n".join(line.strip() for line in text.splitlines())
    sentences = _SENTENCE_END.split(_HEADING.sub(r"\g<0>\n", unindented))
    return [wording_key(one.strip("*_ \n")) for one in sentences if re.search(r"\w", one)]
