"""Turn what callers send, ACE's curator output included, into operations."""

import logging
from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from skillbook.domain import limits
from skillbook.domain.delta import Operation
from skillbook.errors import InvalidError

_KINDS: dict[str, type[Operation]] = {
    kind.model_fields["op"].default: kind for kind in get_args(Operation)
}
_DELTA_KEYS = ("operations", "reasoning")
_ACE_KINDS = {"merge": "combine", "delete": "archive", "remove": "archive"}
_ACE_FIELDS = {"bullet_id": "skill", "skill_id": "skill", "source_ids": "skills"}


class Malformed(NamedTuple):
    op: str
    reason: str
    codes: tuple[str, ...] = ()
    """Pydantic's name for each fault."""


def parse_delta(delta: object) -> list[Operation | Malformed]:
    """Accepts `{"operations": [...]}`, the bare list, or one operation."""
    if isinstance(delta, Mapping):
        delta = [delta] if "op" in delta or "type" in delta else _operations_of(delta)
    if not isinstance(delta, list | tuple):
        raise InvalidError('a delta needs a list of operations: {"operations": [{"op": ...}]}')
    if len(delta) > limits.DELTA_OPERATIONS:
        raise InvalidError(
            f"the delta has {len(delta):,} operations, over the limit of "
            f"{limits.DELTA_OPERATIONS:,}; split it"
        )
    return [parse_operation(item) for item in delta]


def parse_operation(item: object) -> Operation | Malformed:
    if isinstance(item, Operation):
        return item
    if not isinstance(item, Mapping):
        return Malformed("unknown", 'an operation is an object, such as {"op": "add", ...}')
    fields = dict(item) if "op" in item else _from_ace(item)
    fields["op"] = op = str(fields["op"]).strip().lower()
    if op not in _KINDS:
        return Malformed("unknown", f"{op[:40]!r} is not an operation; use {', '.join(_KINDS)}")
    try:
        return _KINDS[op].model_validate({k: v for k, v in fields.items() if v is not None})
    except ValidationError as error:
        return Malformed(op, describe_errors(error), tuple(e["type"] for e in error.errors()))


def describe_errors(error: ValidationError) -> str:
    """Without the offending values, which may be huge or secret."""
    problems = []
    for problem in error.errors(include_input=False):
        field = ".".join(map(str, problem["loc"]))
        cause = {
            "extra_forbidden": "is not a field of this operation; check its spelling",
            "missing": "is required",
        }.get(problem["type"], problem["msg"].removeprefix("Value error, "))
        problems.append(f"{field}: {cause}" if field else cause)
    return "; ".join(problems)


def without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An `object_pairs_hook` for JSON, where the last of two equal keys would silently win."""
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) != value:
            raise InvalidError(f"one object has the key {key[:40]!r} twice; join the two")
    return fields


def _operations_of(delta: Mapping[Any, Any]) -> object:
    others = [key for key, value in delta.items() if value and key not in _DELTA_KEYS]
    for key in others:
        name = repr(str(key)[:40])
        if _holds_operation(delta[key]):
            raise InvalidError(
                f'the delta has operations under {name}; move them into the list "operations"'
            )
        if "operations" in delta:
            logging.getLogger("skillbook").warning(
                'the key %s of the delta is ignored; only "operations" is applied', name
            )
    return delta.get("operations")


def _holds_operation(value: object) -> bool:
    queue = [value]
    for item in queue:
        if isinstance(item, Mapping):
            kind = str(item.get("type")).lower()
            if "op" in item or kind in _KINDS or kind in _ACE_KINDS:
                return True
            queue += item.values()
        elif isinstance(item, list | tuple):
            queue += item
        elif isinstance(item, Operation):
            return True
    return False


def _from_ace(item: Mapping[str, Any]) -> dict[str, Any]:
    fields = {_ACE_FIELDS.get(key, key): value for key, value in item.items()}
    kind = str(fields.pop("type", "")).lower()
    # A curator may echo starting counters and an ID. Here records and chance decide both.
    fields.pop("metadata", None)
    if kind == "add":
        fields["source_id"] = fields.pop("skill", None) or fields.pop("id", None)
    if reasoning := fields.pop("reasoning", None) or fields.pop("justification", None):
        fields.setdefault("reason", reasoning)
    return {**fields, "op": _ACE_KINDS.get(kind, kind)}
