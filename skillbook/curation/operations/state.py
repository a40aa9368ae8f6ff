"""The operations `set`, `append` and `increment`, and the checks on every change of progress."""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from skillbook.domain import limits
from skillbook.domain.change import in_force
from skillbook.domain.result import Result
from skillbook.domain.state_tree import MOST_DEPTH, StateTree, split_path
from skillbook.errors import InvalidError
from skillbook.store.change_log import log_of
from skillbook.store.draft import Draft
from skillbook.text.secrets import find_secrets

if TYPE_CHECKING:
    from skillbook.curation.context import WriteContext, WriteRequest
    from skillbook.domain.delta import StateOperation

_trees: WeakKeyDictionary[Draft, dict[str, StateTree]] = WeakKeyDictionary()


def change_state(context: "WriteContext", op: "StateOperation", request: "WriteRequest") -> Result:
    check_storable(op.value)
    if blocked := block_secrets(op.op, {op.path: op.value}):
        return blocked
    keys = split_path(op.path)
    draft, key, path = context.draft, keys[0], ".".join(keys)
    log, trees = log_of(draft, "state"), _trees.setdefault(draft, {})
    if key not in trees:
        trees[key] = StateTree(in_force(log.history(key)))
    new = trees[key].apply(op.op, path, op.value)
    remark = {"reason": op.reason} if op.reason else {}
    log.add(draft, key, op.op, {"path": path, "value": op.value, **remark})
    return Result(op.op, "applied", path, f"now {new}" if op.op == "increment" else None)


def check_storable(value: Any) -> None:
    _check_depth(value, MOST_DEPTH)
    try:
        size = len(json.dumps(value, allow_nan=False, ensure_ascii=False).encode())
    except UnicodeEncodeError:
        raise InvalidError("the text is not valid Unicode; pass it as UTF-8") from None
    except ValueError:
        raise InvalidError("JSON cannot hold NaN, infinity or such a number; use text") from None
    if size > limits.LESSON_BYTES:
        raise InvalidError("the change is over the 64 KB limit; keep it in a file, and note where")


def block_secrets(op: str, value: Any) -> Result | None:
    """The refusal for a change that contains a secret. It names nothing, as a key may be one."""
    text = "\n".join(_spelled_out("", value))
    if secrets := find_secrets(text):
        reason = f"it contains a secret ({secrets[0].kind}); say where the secret is kept instead"
        return Result(op, "blocked", None, reason)
    return None


def _spelled_out(name: str, value: Any) -> Iterator[str]:
    """Each text beside its key, since only `password` may mark a value as one."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield key
            yield from _spelled_out(key, item)
    elif isinstance(value, list):
        for item in value:
            yield from _spelled_out(name, item)
    elif isinstance(value, str):
        yield from (value, f'{name} = "{value}"')


def _check_depth(value: Any, room: int) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise InvalidError(f"the value is nested over {MOST_DEPTH} levels deep; flatten it")
        for item in value.values() if isinstance(value, dict) else value:
            _check_depth(item, room - 1)
