"""Find the transcripts that an agent saved while it worked in a project."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Literal, get_args

from skillbook.errors import InvalidError
from skillbook.git.repository import find_repository
from skillbook.git.runner import Git
from skillbook.learning.traces import zstd
from skillbook.learning.traces.source import entries_in
from skillbook.learning.traces.text import mapping

SavingAgent = Literal["claude-code", "codex", "gemini", "copilot", "pi"]
SAVING_AGENTS: tuple[SavingAgent, ...] = get_args(SavingAgent)
"""The agents whose saved sessions can be found."""

_FOLDER_NAME_LIMIT = 200  # Claude Code cuts a longer name and adds a hash.
_OPENING_LINES = 50


def saved_transcripts(agent: str, project: Path) -> list[Path]:
    """The sessions that began in the project or below it, in any worktree, oldest first."""
    if agent not in _FINDERS:
        known = ", ".join(SAVING_AGENTS)
        raise InvalidError(f"No saved transcripts are known for {agent!r}. Use one of {known}.")
    files = set(_FINDERS[agent](_in_each_worktree(project.resolve())))
    return sorted(filter(Path.is_file, files), key=lambda file: (_start_time(file), file))


def _in_each_worktree(project: Path) -> list[Path]:
    if not (repository := find_repository(project)):
        return [project]
    lines = Git(project, repository).text("worktree", "list", "--porcelain").split("\n")
    trees = (line.removeprefix("worktree ") for line in lines if line.startswith("worktree "))
    inner = project.relative_to(repository.work_tree)
    return [project, *(Path(tree, inner).resolve() for tree in trees)]


def _claude_code(roots: list[Path]) -> Iterator[Path]:
    home = _home("CLAUDE_CONFIG_DIR", ".claude")
    for name in {re.sub(r"[^A-Za-z0-9]", "-", str(root)) for root in roots}:
        for folder in home.glob(f"projects/{name[:_FOLDER_NAME_LIMIT]}*"):
            for file in (*folder.glob("*.jsonl"), *folder.glob("*/subagents/**/agent-*.jsonl")):
                # `app-old` and `app/old` share a folder name, so the recorded directory decides.
                began_in = _opening_value(file, "cwd")
                if _is_inside(began_in, roots) if began_in else folder.name == name:
                    yield file


def _codex(roots: list[Path]) -> Iterator[Path]:
    home = _home("CODEX_HOME", ".codex")
    for folder in ("sessions", "archived_sessions"):
        for pattern in ("rollout-*.jsonl", "rollout-*.jsonl.zst"):
            yield from _begun_inside((home / folder).rglob(pattern), roots)


def _gemini(roots: list[Path]) -> Iterator[Path]:
    # Older versions name a project's folder by the hash of its path, and keep no marker in it.
    hashes = {hashlib.sha256(os.fsencode(root)).hexdigest() for root in roots}
    for folder in _home("GEMINI_CLI_HOME", "").glob(".gemini/tmp/*"):
        began_in = None
        with suppress(OSError):
            began_in = os.fsdecode((folder / ".project_root").read_bytes()).strip()
        if folder.name in hashes or _is_inside(began_in, roots):
            yield from folder.glob("chats/**/*.json")
            yield from folder.glob("chats/**/*.jsonl")


def _copilot(roots: list[Path]) -> Iterator[Path]:
    home = _home("COPILOT_HOME", ".copilot")
    return _begun_inside(home.glob("session-state/*/events.jsonl"), roots)


def _pi(roots: list[Path]) -> Iterator[Path]:
    home = _home("PI_CODING_AGENT_DIR", ".pi/agent")
    return _begun_inside(home.glob("sessions/*/*.jsonl"), roots)


_FINDERS: dict[str, Callable[[list[Path]], Iterator[Path]]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
    "pi": _pi,
}


def _home(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or Path.home() / default).expanduser()


def _begun_inside(files: Iterator[Path], roots: list[Path]) -> Iterator[Path]:
    return (file for file in files if _is_inside(_opening_value(file, "cwd"), roots))


def _is_inside(folder: str | None, roots: list[Path]) -> bool:
    with suppress(OSError, ValueError):
        # Gemini writes the path in lower case on Windows, where paths compare without case.
        return bool(folder and any(map(Path(folder).resolve().is_relative_to, roots)))
    return False


def _start_time(transcript: Path) -> float:
    """By its first time stamp, since copying or resuming a session changes the file's own."""
    with suppress(ValueError):
        stamp = _opening_value(transcript, "timestamp", "startTime")
        return datetime.fromisoformat(stamp or "").timestamp()
    return transcript.stat().st_mtime


def _opening_value(transcript: Path, *keys: str) -> str | None:
    # A file that cannot be read cannot be shown to belong to this project.
    with suppress(OSError, ValueError, InvalidError, *zstd.FAULTS):
        for entry in islice(entries_in(transcript), _OPENING_LINES):
            record = mapping(entry.value)
            places: tuple[Any, ...] = (
                record,
                record.get("payload"),  # Codex
                mapping(record.get("data")).get("context"),  # Copilot
            )
            for value in (mapping(place).get(key) for place in places for key in keys):
                if isinstance(value, str):
                    return value
    return None


def past_sessions(agent: str, project: Path) -> list[Path]:
    """Oldest first, so that a later word can replace an earlier one."""
    saved = saved_transcripts(agent, project) if agent in SAVING_AGENTS else []
    of_subagents = {file for transcript in saved for file in files_of(transcript)[1:]}
    return [transcript for transcript in saved if transcript not in of_subagents]


def files_of(transcript: Path) -> list[Path]:
    """A session's own transcript, and then those of its subagents."""
    return [transcript, *sorted(transcript.with_suffix("").glob("subagents/**/agent-*.jsonl"))]
