"""The latest sessions that an agent saved in a project, for `install` to learn from."""

from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from skillbook.errors import InvalidError
from skillbook.learning.traces.saved import saved_transcripts

MOST_SESSIONS = 20


def past_sessions(agent: str, project: Path) -> list[Path]:
    """Oldest first, so that a later word can replace an earlier one."""
    with suppress(InvalidError):  # Not every agent's transcripts can be found.
        saved = saved_transcripts(cast(Any, agent), project)
        sessions = (path for path in saved if path.parent.name != "subagents")
        return sorted(sessions, key=lambda path: (path.stat().st_mtime, path))
    return []


def files_of(transcript: Path) -> list[Path]:
    """A session's own transcript, and those of its subagents."""
    return [transcript, *sorted(transcript.with_suffix("").glob("subagents/*.jsonl"))]
