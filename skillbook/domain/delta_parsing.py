"""Turn what callers send, ACE's curator output included, into operations."""

from collections.abc import Mapping
from typing import Any, NamedTuple, get_args

from pydantic import ValidationError

from skillbook.domain import limits
from skillbook.domain.delta import Operation
from skillbook.errors import InvalidError

_KINDS: dict[str, type[Operation]] = {
    kind.model_fields["op"].default: kind for kind in get_args(Operation)
}
_ACE_KINDS = {"merge": "combine", "delete": "archive", "remove": "archive"}
_ACE_FIELDS = {"bullet_id": "skill", "skill_id": "skill", "source_ids": "skills"}


class Malformed(NamedTuple):
    op: str
    reason: str


def parse_delta(delta: object) -> list[Operation | Malformed]:
    """Accepts `{"operations": [...]}`, the bare list, or one operation."""
    if isinstance(delta, Mapping):
        delta = [delta] if "op" in delta or "type" in delta else delta.get("operations")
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
        return Malformed(op, describe_errors(error))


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
