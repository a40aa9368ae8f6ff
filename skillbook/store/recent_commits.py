"""Note which files the last commits changed, so that a running process need read only those."""

import json
from contextlib import suppress
from pathlib import Path

from skillbook.files import FileStamp

_MOST_BYTES = 32_000


class RecentCommits:
    """A commit is known by the stamps of git's index around it. A lost note only costs time."""

    def __init__(self, folder: Path) -> None:
        self._file = folder / "commits.jsonl"

    def add(self, before: FileStamp | None, after: FileStamp, paths: list[str]) -> None:
        with suppress(OSError):
            self._file.parent.mkdir(exist_ok=True)
            with self._file.open("a", encoding="ascii") as file:
                if file.tell() > _MOST_BYTES:
                    file.truncate(0)
                file.write(f"\n{json.dumps([before or (), after, paths])}")

    def written_between(self, earlier: FileStamp | None, now: FileStamp | None) -> set[str] | None:
        """None if anything else has touched git's index meanwhile."""
        written: set[str] = set()
        if earlier == now:
            return written
        with suppress(OSError):
            for line in self._file.read_bytes().splitlines():
                with suppress(ValueError, TypeError):
                    before, after, paths = json.loads(line)
                    if tuple(before) == earlier:
                        written.update(paths)
                        earlier = tuple(after)
        return written if earlier == now else None
