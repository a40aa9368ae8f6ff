"""Look up a session or a feature by its ID, and commit a change to it."""

from collections.abc import Callable
from dataclasses import dataclass
from difflib import get_close_matches
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar

from skillbook.domain.actor import Audience
from skillbook.domain.change import Change, Topic, in_force
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError, NotFoundError
from skillbook.progress import inputs
from skillbook.store.change_log import ChangeLog, log_of
from skillbook.store.history import safe_name

if TYPE_CHECKING:
    from skillbook.curation.context import WriteContext
    from skillbook.curation.writer import PlanResult, Writer


class CollectionItem(Protocol):
    @property
    def id(self) -> str: ...
    @property
    def namespace(self) -> str | None: ...
    def to_dict(self) -> dict[str, Any]: ...


T = TypeVar("T", bound=CollectionItem)
Details = dict[str, Any]


@dataclass(frozen=True, slots=True)
class EventCollection(Generic[T]):
    writer: "Writer"
    topic: Topic
    noun: str
    replay: Callable[[list[Change]], T | None]
    latest: Callable[[], str] = str
    """A time that a new change must follow, whatever this machine's clock says."""

    def all(self) -> list[T]:
        found = (self.replay(in_force(history)) for history in self._log().histories().values())
        return [item for item in found if item and self._is_visible(item)]

    def get(self, ref: str) -> T:
        key = inputs.identifier(self.noun, ref)
        item = self.replay(in_force(self._log().history(key)))
        if item and self._is_visible(item):
            return item
        raise self.missing(key)

    def missing(self, key: str) -> NotFoundError:
        known = {item.id.casefold(): item.id for item in self.all()}
        near = get_close_matches(key.casefold(), known, 1)
        hint = f"did you mean {known[near[0]]!r}?" if near else f"list the {self.topic} to find it"
        return NotFoundError(f"no {self.noun} has the ID {key!r}; {hint}")

    def write(
        self,
        op: str,
        ref: str,
        given: Callable[[], Details],
        check: Callable[[T | None, Details], str],
    ) -> DeltaResult:
        """`check` compares the details with the stored item, and names the operation to record."""
        from skillbook.curation.operations.state import block_secrets, check_storable
        from skillbook.curation.writer import PlanResult

        def plan(context: "WriteContext") -> PlanResult:
            key, details = inputs.identifier(self.noun, ref), given()
            check_storable([key, details])
            if blocked := block_secrets(op, [key, details]):
                return PlanResult([blocked])
            return self._record(context, key, details, check)

        return self.writer.write(op, plan, judges_text=False)

    def _record(
        self,
        context: "WriteContext",
        key: str,
        details: Details,
        check: Callable[[T | None, Details], str],
    ) -> "PlanResult":
        from skillbook.curation.writer import PlanResult

        draft, log = context.draft, log_of(context.draft, self.topic)
        history = in_force(log.history(key))
        old = self.replay(history)
        if old and not self._is_visible(old):
            check(None, details)
            raise InvalidError(f"the ID {key!r} is taken outside this namespace; choose another")
        op = check(old, details)
        if namespace := old.namespace if old else draft.actor.namespace:
            details["namespace"] = namespace
        trial = Change("", key, op, str(draft.actor), "", draft.id, details)
        new = self.replay([*history, trial])
        # Who verified a step, and when, is worth recording even if the outcome is the same.
        if old and new and op != "verify" and _content(old) == _content(new):
            return PlanResult([Result(op, "duplicate", key, "this would change nothing")])
        log.add(draft, key, op, details, self.latest())
        subject = f"{op.capitalize()} {self.noun} {safe_name(key).strip('-')}".rstrip()
        return PlanResult([Result(op, "applied", key)], subject)

    def _log(self) -> ChangeLog:
        return ChangeLog(self.writer.store.catalog().layout, self.topic)

    def _is_visible(self, item: T) -> bool:
        if item.namespace is None:
            return True
        return self.writer.actor().sees(Audience("agent-shared", item.namespace))


def _content(item: CollectionItem) -> Details:
    return {name: value for name, value in item.to_dict().items() if not name.startswith("updated")}
