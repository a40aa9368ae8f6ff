"""What models have cost this user: a line for each reply, in a file for each day."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import date
from pathlib import Path
from typing import NamedTuple

from skillbook.learning.llm.meter import Usage
from skillbook.learning.llm.user_settings import load_user_settings
from skillbook.store.locate import state_folder

_BY_HOOKS = ContextVar("by_hooks", default=False)


class Charge(NamedTuple):
    book: str
    by_hooks: bool
    usage: Usage


@contextmanager
def charged_to_hooks() -> Iterator[None]:
    """Models that are set up inside this block count against the hooks' daily cap."""
    token = _BY_HOOKS.set(True)
    try:
        yield
    finally:
        _BY_HOOKS.reset(token)


class SpendingLog:
    """Each reply is logged as it arrives, so a crash or a failed commit hides no cost."""

    def __init__(self, book: Path) -> None:
        self._book, self._by_hooks = str(book.resolve()), _BY_HOOKS.get()

    def add(self, input_tokens: int, output_tokens: int, cost: float | None) -> None:
        tokens = {"input_tokens": input_tokens, "output_tokens": output_tokens}
        line = json.dumps({"book": self._book, "by_hooks": self._by_hooks, **tokens, "cost": cost})
        try:
            _folder().mkdir(parents=True, exist_ok=True)
            with _todays_file().open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            logging.getLogger("skillbook").warning("A model's cost was not logged: %s", error)

    def today(self) -> Usage:
        return self._total([_todays_file()])

    def in_all(self) -> Usage:
        return self._total(sorted(_folder().glob("*.jsonl")))

    def _total(self, files: list[Path]) -> Usage:
        charges = (charge for file in files for charge in _charges(file))
        return sum((charge.usage for charge in charges if charge.book == self._book), Usage())


def hook_tokens_today() -> int:
    """In all of this user's books, since one account pays for them all."""
    return sum(charge.usage.tokens for charge in _charges(_todays_file()) if charge.by_hooks)


def hook_tokens_left() -> int:
    """Nothing is left if spending cannot be logged, because the cap would then not hold."""
    if unwritable_log():
        return 0
    return max(0, load_user_settings().daily_tokens - hook_tokens_today())


def unwritable_log() -> Path | None:
    """The file or folder that keeps spending from being logged, if any."""
    nearest = next(filter(os.path.exists, (_todays_file(), *_todays_file().parents)))
    return None if os.access(nearest, os.W_OK) else nearest


def _folder() -> Path:
    return state_folder() / "spending"


def _todays_file() -> Path:
    return _folder() / f"{date.today()}.jsonl"


def _charges(file: Path) -> Iterator[Charge]:
    for line in file.read_bytes().splitlines() if file.is_file() else ():
        with suppress(ValueError, KeyError, TypeError):  # A power cut can tear the last line.
            row = json.loads(line)
            usage = Usage(1, 0, int(row["input_tokens"]), int(row["output_tokens"]), row["cost"])
            yield Charge(row["book"], row["by_hooks"], usage)
