"""What every task of one agent starts from. It is worked out again only when the book changes."""

import os
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from skillbook.book import Book
from skillbook.delivery.lessons import lessons_for_prompt, triggered_lessons
from skillbook.delivery.playbook import playbook_for
from skillbook.delivery.tally import Tally
from skillbook.domain.actor import Actor
from skillbook.domain.skill import Skill
from skillbook.files import FileStamp, file_stamp
from skillbook.recall.reader import Reader
from skillbook.store.locate import QUEUE_MARK, project_of
from skillbook.text.tokens import count_tokens
from skillbook.triggers.index import IndexInMemory, TriggeredLesson

# Looking at every file takes longer than all else that a task needs.
_SECONDS = 1.0
_MOST_DESCRIPTIONS = 100  # A server may have only a few kinds of task.
# A large book is not read again for each batch of votes, which would leave no time for tasks.
_LARGE_BOOK, _SECONDS_IF_LARGE = 300, 5.0


class Briefing:
    def __init__(self, reader: Reader, skills: Sequence[Skill], last: "Briefing | None") -> None:
        self._resources = reader.resources
        self.current = skills
        self.skills = {skill.id: skill for skill in skills}
        self.playbook = playbook_for(reader.catalog(), skills)
        self._playbook_tokens = count_tokens(self.playbook.text)
        same = {s.id for s in skills if last and last.skills.get(s.id) == s}
        kept = [one for one in last.triggered if one.id in same] if last else []
        changed = triggered_lessons(skill for skill in skills if skill.id not in same)
        self.triggered: list[TriggeredLesson] = kept + changed
        self.index = IndexInMemory(self.triggered)
        self.project = project_of(reader.store.root)
        self._found: dict[str, list[Skill]] = {}
        self.tally = Tally(reader.store.root, reader.store.git.repository)

    def lessons_for(self, description: str, upcoming: Sequence[str]) -> list[Skill]:
        """Those that the playbook lacks. If it holds them all, the embedder is never loaded."""
        if len(self.playbook.listed) == len(self.skills) or not description.strip():
            return []

        if description in self._found:
            return self._found[description]

        def search(text: str, limit: int) -> list[Skill]:
            searcher = self._resources.searcher
            searcher.expected = upcoming
            try:
                return searcher.rank(text, self.current, limit, strict=True)
            finally:
                searcher.expected = ()

        found = lessons_for_prompt(description, self.current, search, set(self.playbook.listed))
        if len(self._found) < _MOST_DESCRIPTIONS:
            self._found[description] = found
        return found

    def count(self, task: str, added: str, fired: Sequence[str]) -> None:
        """`added` is what the task was given besides the playbook."""
        with suppress(OSError):  # The queue reports a folder that cannot be written.
            self.tally.add(task, added, fired, self._playbook_tokens)


class _LatestBriefing:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reader: Reader | None = None
        self._briefing: Briefing | None = None
        self._stamps: list[FileStamp] = []
        self._checked_at = 0.0

    def get(self, book: Book, asked_at: float) -> Briefing:
        with self._lock:
            if self._briefing and asked_at < self._checked_at:
                return self._briefing  # One check serves all the tasks that waited for it.
            # A program may open the book for each task, and only the first has loaded it.
            reader = self._reader = self._reader or book._reader
            now, stamps = time.monotonic(), _stamps(reader)
            is_large = bool(self._briefing and len(self._briefing.skills) >= _LARGE_BOOK)
            compared = slice(2 if is_large else 0, None)
            is_recent = now - self._checked_at < (_SECONDS_IF_LARGE if is_large else _SECONDS)
            if not (self._briefing and is_recent and stamps[compared] == self._stamps[compared]):
                skills = tuple(reader.marked(reader.current()))
                if not self._briefing:
                    self._briefing = Briefing(reader, skills, None)
                    with suppress(OSError):
                        self._briefing.tally.trim()
                elif self._briefing.current != skills:
                    self._briefing = Briefing(reader, skills, self._briefing)
                self._stamps, self._checked_at = stamps, now
            return self._briefing


def briefing_for(book: Book, asked_at: float) -> Briefing:
    return _latest(book.path, book._reader.actor, os.getpid()).get(book, asked_at)


@lru_cache(maxsize=64)
def _latest(book: Path, agent: Actor, process: int) -> _LatestBriefing:
    return _LatestBriefing()


def _stamps(reader: Reader) -> list[FileStamp]:
    """The first two change with every write, and the others when a skill comes or goes."""
    store = reader.store
    folders = (f"{store.root}/{folder}" for folder in store.layout.live_roots)
    writes = (f"{store.git.repository.git_dir}/index", f"{store.queue_folder}/{QUEUE_MARK}")
    return [file_stamp(path) if os.path.exists(path) else () for path in (*writes, *folders)]
