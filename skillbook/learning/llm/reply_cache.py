"""Answers that were paid for, kept on disk so that a restart does not pay again."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

from skillbook.files import replace_file


def fingerprint(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


class ReplyCache:
    """One file for each answer, so that threads and shards need no lock."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._used: set[str] = set()

    def get(self, key: str) -> Any:
        self._used.add(key)
        try:
            return json.loads((self.folder / f"{key}.json").read_bytes())
        except (FileNotFoundError, ValueError):  # A power cut can leave a renamed file empty.
            return None

    def put(self, key: str, value: Any) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=self.folder, delete=False) as file:
            json.dump(value, file, default=str)
        replace_file(file.name, self.folder / f"{key}.json")

    def forget_used(self) -> None:
        """Once the work is in the book, nothing will ask for these again."""
        for key in self._used:
            (self.folder / f"{key}.json").unlink(missing_ok=True)
