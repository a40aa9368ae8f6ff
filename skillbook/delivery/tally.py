"""This machine's count of what was added to sessions. It is not committed, and holds no text."""

import json
import os
import time

from skillbook.files import write_atomically

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from skillbook.git.repository import Repository

DAYS_KEPT = 90


class Tally:
    def __init__(self, book: str | os.PathLike[str], repository: "Repository") -> None:
        inner = os.path.relpath(book, repository.work_tree).replace(os.sep, "-").strip(".")
        self._path = f"{repository.common_dir}/skillbook/delivered{inner and '-'}{inner}.jsonl"

    def add(self, session: str, text: str, fired: "Sequence[str]" = (), more: int = 0) -> None:
        """The agent was given `text` and `more` tokens, and the lessons `fired` were triggered."""
        from skillbook.text.tokens import count_tokens

        line = json.dumps([int(time.time()), session, count_tokens(text) + more, fired])
        with open(self._path, "ab") as file:
            file.write(f"\n{line}".encode())

    def entries(self) -> "Iterator[tuple[int, str, int, list[str]]]":
        """The time, the session, the tokens and the fired lessons of each, oldest first."""
        if not os.path.isfile(self._path):
            return
        with open(self._path, "rb") as file:
            for line in file:
                try:
                    at, session, tokens, fired = json.loads(line)
                    yield int(at), str(session), int(tokens), list(fired)
                except (ValueError, TypeError):  # A crash can tear a line.
                    continue

    def trim(self) -> None:
        since = time.time() - DAYS_KEPT * 86_400
        if next(self.entries(), (since,))[0] < since:
            kept = (f"\n{json.dumps(entry)}" for entry in self.entries() if entry[0] >= since)
            write_atomically(self._path, "".join(kept).encode())
