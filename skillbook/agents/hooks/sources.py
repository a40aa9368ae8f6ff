"""What there is to learn from for a queued session: its transcript, and what its hooks saw."""

import time
from pathlib import Path

from skillbook.agents.hooks.session_log import read_events
from skillbook.agents.hooks.state import HookState, QueuedSession
from skillbook.book import Book
from skillbook.delivery.attempts import run_of
from skillbook.delivery.outcomes import observe
from skillbook.domain.run import Run
from skillbook.learning.intake import Source
from skillbook.learning.traces import read_runs
from skillbook.learning.traces.saved import files_of


def sources_of(session: QueuedSession, book: Book) -> list[Source]:
    """Empty if there is nothing yet. The log stands in for a transcript that cannot be read."""
    log_file = HookState(book.path).log_file(session.session)
    events = read_events(log_file) if log_file else []
    transcript, logged = (
        _on_disk(session.transcript),
        run_of(session.session, events, session.agent),
    )
    sources: list[Source] = [*files_of(transcript)] if transcript else []
    if not logged:
        return sources
    if not (transcript and _is_session(transcript)):
        sources = [logged]
    return [*sources, observe(session.session, events, book.list(), time.time() - session.age)]


def _on_disk(transcript: Path | None) -> Path | None:
    if transcript is None:
        return None
    compressed = Path(f"{transcript}.zst")  # Codex does so with age.
    return next((file for file in (transcript, compressed) if file.is_file()), None)


def _is_session(transcript: Path) -> bool:
    return any(isinstance(run, Run) and run.is_session for run in read_runs(transcript))
