"""Whether the book is helping: what its lessons did in sessions, and what that cost."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from skillbook.domain.derived_state import counted_votes, in_force
from skillbook.domain.ids import is_usable_id
from skillbook.domain.record import Record, parse_records
from skillbook.domain.skill import PERSONAL, Skill
from skillbook.store.parse_cache import ParseCache
from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.recall.reader import Reader

Delivered = tuple[int, str, int, list[str]]
"""A time, a session, the tokens that a hook added to it, and the lessons that fired."""

# A folder of its own, because an index keeps one value for each file.
_count_index = lru_cache(maxsize=4)(ParseCache)


@dataclass(frozen=True, slots=True, kw_only=True)
class Benefit:
    """The first four come from the book's records, and the others from this machine."""

    stopped: int = 0
    """Calls that were denied and not sent again."""
    followed: int = 0
    """Times that a task followed a lesson and it helped."""
    ignored: int = 0
    """Times that a session was shown a lesson and made its mistake anyway."""
    repeated: int = 0
    """Times that a person had to say a rule again."""
    never_fired: tuple[str, ...] = ()
    """The names of the live skills with triggers for calls that none of `sessions` fired."""
    sessions: int = 0
    """Those that hooks have served in the last 90 days."""
    tokens_added: int = 0
    """What hooks added to those sessions."""
    tokens_spent: int = 0
    """What models were sent and wrote, to learn for this book."""


def benefit_of(reader: "Reader", delivered: Iterable[Delivered], tokens_spent: int) -> Benefit:
    """With what is queued, and with what the project has recorded of included lessons."""
    store = reader.store.with_queue() if reader.layered else reader.store
    known = reader.skills("live" if reader.actor.is_agent else "all")
    skills = [s for s in known if s.layer != PERSONAL or s.layer == store.layer]
    counts, delivered = _counts_by_skill(store, skills), list(delivered)
    total = sum(map(Counter, counts.values()), Counter[str]())
    fired = {skill_id for *_, ids in delivered for skill_id in ids}
    fired |= {skill_id for skill_id, own in counts.items() if own.keys() - {"repeated"}}
    unfired = (s for s in skills if delivered and s.state == "live" and s.id not in fired)
    return Benefit(
        stopped=total["stopped"],
        followed=total["followed"],
        ignored=total["ignored"],
        repeated=total["repeated"],
        never_fired=tuple(sorted(skill.name for skill in unfired if comes_at_calls(skill))),
        sessions=len({session for _, session, _, _ in delivered}),
        tokens_added=sum(tokens for _, _, tokens, _ in delivered),
        tokens_spent=tokens_spent,
    )


def comes_at_calls(skill: Skill) -> bool:
    return any(trigger.keys() & {"command", "edit", "error"} for trigger in skill.when)


def _counts_by_skill(store: Store, skills: Sequence[Skill]) -> dict[str, dict[str, int]]:
    catalog = store.catalog()
    index = _count_index(store.local_folder / "benefit") if store.repository else ParseCache(None)
    ids = {catalog.layout.evidence(s.id): s.id for s in skills if is_usable_id(s.id)}

    def parse(path: str) -> dict[str, int]:
        return _counts(parse_records(catalog.layout.read(path) or b"")[0])

    filed = {
        ids[path]: counts for path, counts in index.parsed(store.layout.place, ids, parse).items()
    }
    unmerged = catalog.ledger.unmerged.keys() & ids.values()
    return filed | {skill_id: _counts(catalog.ledger.records(skill_id)) for skill_id in unmerged}


def _counts(records: Iterable[Record]) -> dict[str, int]:
    counted = in_force(records)
    votes = counted_votes(counted)
    counts = {
        "stopped": sum(record.get("times", 1) for record in counted if record.kind == "stopped"),
        "followed": sum(vote.get("vote") == "helpful" and bool(vote.get("task")) for vote in votes),
        "ignored": sum(record.kind == "ignored" for record in counted),
        "repeated": len(set(_repeats(counted))),
    }
    return {name: number for name, number in counts.items() if number}


def _repeats(records: Iterable[Record]) -> Iterator[str]:
    """The sessions in which the person taught it, but for the one that it was learned from."""
    for record in records:
        runs = (run for run in record.get("runs", ()) if isinstance(run, dict))
        said = [str(run.get("key")) for run in runs if run.get("basis") in ("stated", "implied")]
        yield from {"origin": said[1:], "recurrence": said}.get(record.kind, ())
