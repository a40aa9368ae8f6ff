"""The sessions that an agent has saved, and the files that make up each."""

from pathlib import Path

from skillbook.learning.traces.saved import SAVING_AGENTS, saved_transcripts


def past_sessions(agent: str, project: Path) -> list[Path]:
    """Oldest first, so that a later word can replace an earlier one."""
    saved = saved_transcripts(agent, project) if agent in SAVING_AGENTS else []
    of_subagents = {file for transcript in saved for file in files_of(transcript)[1:]}
    return [transcript for transcript in saved if transcript not in of_subagents]


def files_of(transcript: Path) -> list[Path]:
    """A session's own transcript, and then those of its subagents."""
    return [transcript, *sorted(transcript.with_suffix("").glob("subagents/**/agent-*.jsonl"))]
