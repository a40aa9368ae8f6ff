"""The state as one JSON object, and what `set`, `append` and `increment` do to it."""

import math
import unicodedata
from collections.abc import Iterable
from copy import deepcopy
from decimal import Decimal
from typing import Any

from skillbook.domain.change import Change
from skillbook.errors import InvalidError

MOST_DEPTH = 32

_OPERATIONS = ("set", "append", "increment")
_KINDS = {dict: "an object", list: "a list", str: "text", bool: "true or false"}


def split_path(path: str) -> list[str]:
    keys = [" ".join(key.split()) for key in unicodedata.normalize("NFC", path).split(".")]
    if not all(keys):
        raise InvalidError("the path has an empty key; join keys with single dots, as in a.b.c")
    if len(keys) > MOST_DEPTH:
        raise InvalidError(f"the path is over the limit of {MOST_DEPTH} keys; shorten it")
    return keys


class StateTree:
    def __init__(self, changes: Iterable[Change] = ()) -> None:
        self.root: dict[str, Any] = {}
        self.misfits: list[tuple[Change, str]] = []
        """Changes that fitted where they were made, but not after a merge; and why not."""
        for change in changes:
            if change.op in _OPERATIONS:
                try:
                    self.apply(change.op, change.get("path", change.key), change.get("value"))
                except InvalidError as error:
                    self.misfits.append((change, str(error)))

    def apply(self, op: str, path: str, value: Any) -> Any:
        """Returns the new value. If the operation does not fit, nothing changes."""
        keys = split_path(path)
        old = self._writable(keys)
        if op == "set":
            new = deepcopy(value)
            # A `set` would have replaced them anyway.
            self.misfits = [m for m in self.misfits if not _is_under(m[0].get("path", ""), path)]
        elif op == "append":
            new = _appended(path, old, deepcopy(value))
        else:
            new = _sum(path, 0 if old is None else old, value)
        parent = self.root
        for key in keys[:-1]:
            if parent.get(key) is None:
                parent[key] = {}
            parent = parent[key]
        parent[keys[-1]] = new
        return new

    def find(self, keys: list[str]) -> Any:
        """A number picks from a list. Raises LookupError."""
        value: Any = self.root
        for key in keys:
            if isinstance(value, list) and key.removeprefix("-").isdecimal():
                value = value[int(key)]
            elif isinstance(value, dict):
                value = value[key]
            else:
                raise KeyError(key)
        return value

    def _writable(self, keys: list[str]) -> Any:
        """The value at a path, or None. Every value on the way must be an object."""
        value: Any = self.root
        for depth, key in enumerate(keys):
            if value is None:
                break
            if not isinstance(value, dict):
                above = ".".join(keys[:depth])
                raise InvalidError(
                    f"{above} is {_kind(value)}, so it has no key {key!r}; "
                    f"use another path, or set {above} to {{}} first"
                )
            value = value.get(key)
        return value


def _appended(path: str, old: Any, item: Any) -> list[Any]:
    if old is None:
        return [item]
    if not isinstance(old, list):
        raise InvalidError(f"{path} is {_kind(old)}, not a list; set it to a list first")
    old.append(item)
    return old


def _sum(path: str, old: Any, amount: Any) -> int | float:
    if type(old) not in (int, float):
        raise InvalidError(f"{path} is {_kind(old)}, not a number; set it to a number first")
    if type(amount) not in (int, float):
        raise InvalidError(f"{path} cannot grow by {_kind(amount)}; give a number")
    if isinstance(old, int) and isinstance(amount, int):
        return old + amount
    # In decimal, so that 0.1 and 0.2 make 0.3.
    total = float(Decimal(str(old)) + Decimal(str(amount)))
    if not math.isfinite(total):
        raise InvalidError(f"{path} would grow beyond what JSON can hold; set it lower first")
    return total


def _kind(value: Any) -> str:
    return "nothing" if value is None else _KINDS.get(type(value), "a number")


def _is_under(path: str, top: str) -> bool:
    return f"{path}.".startswith(f"{top}.")
