"""`book.state`: JSON values under dotted paths, which many agents may change at once."""

import logging
from typing import TYPE_CHECKING, Any

from skillbook.domain.change import in_force
from skillbook.domain.result import DeltaResult
from skillbook.domain.state_tree import StateTree, split_path
from skillbook.errors import NotFoundError
from skillbook.progress import inputs
from skillbook.store.change_log import ChangeLog

if TYPE_CHECKING:
    from skillbook.curation.writer import Writer


_REQUIRED: Any = object()


class State:
    def __init__(self, writer: "Writer") -> None:
        self._writer = writer

    def get(self, path: str | None = None, default: Any = _REQUIRED) -> Any:
        """The value at a path, or the whole state. A number in the path picks from a list."""
        keys = split_path(inputs.line("the path", path)) if path else []
        log = ChangeLog(self._writer.store.catalog().layout, "state")
        histories = [log.history(keys[0])] if keys else log.histories().values()
        tree = StateTree(change for history in histories for change in in_force(history))
        for change, cause in tree.misfits:
            logging.getLogger("skillbook").warning(
                "the %s in %s is not counted, because %s, or undo that delta",
                *(change.op, change.delta, cause),
            )
        try:
            return tree.find(keys)
        except LookupError:
            if default is not _REQUIRED:
                return default
        raise NotFoundError(f"the state has nothing at {path!r}; get it with no path to see it all")

    def set(self, path: str, value: Any) -> DeltaResult:
        """Replace the value, and all that is under it."""
        return self._change("set", path, value)

    def append(self, path: str, value: Any) -> DeltaResult:
        """Add one item to a list, which starts empty."""
        return self._change("append", path, value)

    def increment(self, path: str, by: float = 1) -> DeltaResult:
        """Add to a number, which starts at 0."""
        return self._change("increment", path, by)

    def _change(self, op: str, path: str, value: Any) -> DeltaResult:
        from skillbook.curation.operations.apply import apply_delta

        return apply_delta(self._writer, [{"op": op, "path": path, "value": value}])
