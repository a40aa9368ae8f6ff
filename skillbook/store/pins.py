"""Change and merge the `[include]` tables of `skillbook.toml`, and keep the rest as it is."""

import io
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import tomlkit

from skillbook.errors import InvalidError
from skillbook.store.locate import CONFIG_FILE

Pin = Mapping[str, Any]


def with_pins(settings: bytes, pins: Mapping[str, Pin | None]) -> bytes:
    """None removes a table or a key. The file keeps its comments and its line ends."""
    document = tomlkit.parse(_text(settings))
    tables = document.setdefault("include", tomlkit.table(is_super_table=True))
    if not isinstance(tables, dict):
        raise InvalidError(f"include in {CONFIG_FILE} is not a table; delete it, and try again")
    for name, pin in pins.items():
        values = {key: value for key, value in (pin or {}).items() if value}
        if not values:
            tables.pop(name, None)
        elif isinstance(table := tables.get(name), dict):
            table.update(values)
            for key in {*table} - {*values}:
                del table[key]
        else:
            tables[name] = values
    text = tomlkit.dumps(document).rstrip("\n") + "\n"
    return text.replace("\n", "\r\n" if b"\r\n" in settings else "\n").encode()


def merged_pins(
    base: bytes, ours: bytes, theirs: bytes, moved_at: Callable[[int, str], int]
) -> bytes | None:
    """The settings with both sides' pins. None if both sides also changed the rest.

    Where both moved one pin, the later move wins, since it saw the newer book. `moved_at`
    gives the time at which a side, 1 or 2, last added or removed a commit's ID.
    """
    try:
        (was, old), (mine, our_pins), (other, their_pins) = map(_split, (base, ours, theirs))
    except (ValueError, TypeError, InvalidError):  # A person must mend that file anyway.
        return None
    if our_pins == their_pins or len({was, mine, other}) == 3:
        return None
    pins = {}
    for name in {**our_pins, **their_pins}:
        before, here, there = old.get(name), our_pins.get(name), their_pins.get(name)
        if before in (here, there) or here == there:
            pins[name] = there if here == before else here
        else:
            ids = [str((pin or before or {}).get("commit")) for pin in (here, there)]
            pins[name] = there if moved_at(2, ids[1]) > moved_at(1, ids[0]) else here
    return with_pins(theirs if mine == was else ours, pins)


def _split(settings: bytes) -> tuple[bytes, dict[str, Pin]]:
    """The text without its pins, and the pins."""
    tables = dict(tomllib.loads(_text(settings)).get("include", {}))
    pins: dict[str, Pin] = {name: dict(table) for name, table in tables.items()}
    return with_pins(settings, dict.fromkeys(pins)), pins


def _text(settings: bytes) -> str:
    return io.TextIOWrapper(io.BytesIO(settings), "utf-8-sig").read()
