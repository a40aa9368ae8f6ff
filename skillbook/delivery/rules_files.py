"""What an agent has already, from the rules files that it reads by itself."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillbook.exchange.known_rules import (
    DEEPEST_INCLUDE,
    MOST_BYTES,
    KnownRules,
    known_from,
    text_of,
)

_CODEX_BYTES = 32 * 1024  # It reads no further.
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


def rules_of(agent: str, folder: Path, top: Path) -> KnownRules:
    """For an agent that starts in `folder`, in the project whose top folder is `top`."""
    folders = [place for place in (folder, *folder.parents) if place.is_relative_to(top)]
    texts = {file: text_of(file) for file in _files(agent, folders) if os.path.isfile(file)}
    depth = DEEPEST_INCLUDE if agent in _FOLLOW_IMPORTS else 0
    return known_from(texts, top, depth, _CODEX_BYTES if agent == "codex" else MOST_BYTES)


def _files(agent: str, folders: list[Path]) -> Iterator[Path]:
    if agent in _FOR_USER:
        variable, usual, name = _FOR_USER[agent]
        yield Path(os.path.expanduser(os.environ.get(variable) or usual), name)
    for folder in folders:
        for group in _IN_PROJECT.get(agent, ()):
            yield from [folder / name for name in group if os.path.isfile(folder / name)][:1]
        if agent in _FOLDERS:
            inner, names, always = _FOLDERS[agent]
            yield from (f for f in (folder / inner).rglob(names) if re.match(always, text_of(f)))
