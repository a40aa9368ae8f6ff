"""The book in figures, and the runs that it learned from, as far as one reader may see them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from skillbook.domain.dates import today
from skillbook.domain.derived_state import counted_votes, in_force
from skillbook.domain.record import Record, in_order, parse_records
from skillbook.domain.skill import Skill
from skillbook.recall.benefit import Benefit, Delivered, benefit_of
from skillbook.recall.context import entry_tokens, heading_tokens
from skillbook.recall.reader import Reader
from skillbook.store.catalog import Catalog
from skillbook.store.parse_cache import ParseCache
from skillbook.store.runs import notes_by_run

# Each period, the longest span in days that it suits, and the first day of the one around a day.
_PERIODS: tuple[tuple[str, int, Callable[[date], date]], ...] = (
    ("day", 31, lambda day: day),
    ("week", 182, lambda day: day - timedelta(day.weekday())),
    ("month", 1096, lambda day: day.replace(day=1)),
    ("year", date.max.toordinal(), lambda day: day.replace(month=1, day=1)),
)
_VOTES = ("helpful", "harmful")
# A folder of its own, because an index keeps one value for each file.
_vote_index = lru_cache(maxsize=4)(ParseCache)


@dataclass(frozen=True, slots=True)
class SectionSize:
    section: str
    skills: int
    tokens: int


@dataclass(frozen=True, slots=True)
class VotesIn:
    start: str
    helpful: int
    harmful: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Stats:
    skills: dict[str, int]
    """The live skills, by status. For a person also `archived`, `rejected` and `inbox`."""
    tokens: int
    budget: int
    sections: tuple[SectionSize, ...]
    """Largest first."""
    votes: dict[str, int]
    """The sums of the counters. `undated` is the part that was imported or set by hand."""
    period: str
    timeline: tuple[VotesIn, ...]
    """Every `period` from the first vote until today."""
    most_effective: tuple[Skill, ...]
    least_effective: tuple[Skill, ...]
    runs: dict[str, int]
    benefit: Benefit = field(default_factory=Benefit)

    def to_dict(self) -> dict[str, Any]:
        ranks = ("most_effective", "least_effective")
        return asdict(self) | {rank: [s.summary() for s in getattr(self, rank)] for rank in ranks}


@dataclass(frozen=True, slots=True, kw_only=True)
class RunNote:
    key: str
    id: str = ""
    at: str = ""
    """When it was learned from."""
    outcome: str = ""
    outcome_source: str = ""
    format: str = ""
    task: str = ""
    results: tuple[dict[str, str], ...] = ()
    """What it led to: `op`, `outcome`, `id`, and that skill's `name` and `state` now."""

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def stats(
    reader: Reader, *, top: int = 5, delivered: Iterable[Delivered] = (), tokens_spent: int = 0
) -> Stats:
    """The figures are of this book alone, but its lessons' benefit is of all that it records."""
    benefit, reader = benefit_of(reader, delivered, tokens_spent), reader.alone
    catalog, live = reader.store.catalog(), reader.skills()
    known = live if reader.actor.is_agent else reader.skills("all")
    statuses, states = Counter(s.status for s in live), Counter(s.state for s in known)
    counts = {"live": len(live), "pinned": sum(skill.pinned for skill in live)}
    counts |= {status: statuses[status] for status in ("verified", "candidate", "disputed")}
    if not reader.actor.is_agent:
        counts |= {state: states[state] for state in ("archived", "rejected")}
        counts["inbox"] = sum(not entry.lapses for entry in catalog.inbox.values())
    # A combined skill's votes are in the counters of the one that took it in.
    absorbed = {other for entry in catalog.entries.values() for other in entry.derived.absorbed}
    voted = [s for s in known if (s.helpful or s.harmful) and s.id not in absorbed]
    dated = _dated_votes(reader, catalog, voted)
    votes = {"helpful": sum(s.helpful for s in voted), "harmful": sum(s.harmful for s in voted)}
    period, timeline = _timeline(dated, reader.known_on or today())
    most, least = _extremes(live, max(top, 0))
    sections, outcomes = _sections(live), Counter(n.outcome for n in _runs(reader, catalog, known))
    return Stats(
        skills=counts,
        tokens=sum(section.tokens for section in sections),
        budget=catalog.layout.config.policy.budget,
        sections=sections,
        votes=votes | {"undated": max(sum(votes.values()) - dated.total(), 0)},
        period=period,
        timeline=timeline,
        most_effective=most,
        least_effective=least,
        runs={"total": outcomes.total(), **{key: outcomes[key] for key in ("success", "failed")}},
        benefit=benefit,
    )


def runs(reader: Reader) -> list[RunNote]:
    """Newest first. An agent gets those behind the skills that it may read, without their tasks."""
    known = reader.skills("live" if reader.actor.is_agent else "all")
    notes = _runs(reader, reader.store.catalog(), known)
    return sorted(notes, key=lambda note: (note.at, note.key), reverse=True)


def _runs(reader: Reader, catalog: Catalog, known: Iterable[Skill]) -> Iterator[RunNote]:
    is_agent = reader.actor.is_agent
    places = {} if is_agent else dict.fromkeys(catalog.inbox, ("", "inbox"))
    places |= {skill.id: (skill.name, skill.state) for skill in known}
    fields = ("key", "id", "at", "outcome", "outcome_source", "format", *["task"] * (not is_agent))
    for note in notes_by_run(catalog).values():
        results = []
        for result in note["results"]:
            shown = _texts(result if isinstance(result, dict) else {}, ("op", "outcome", "id"))
            if shown["id"] in places or not (is_agent or shown["id"] in catalog.entries):
                name, state = places.get(shown["id"], ("", ""))
                results.append({**shown, "name": name, "state": state})
        if results or not is_agent:
            yield RunNote(**_texts(note, fields), results=tuple(results))


def _texts(fields: dict[str, Any], keys: Iterable[str]) -> dict[str, str]:
    return {key: str(fields.get(key) or "") for key in keys}


def _sections(skills: Sequence[Skill]) -> tuple[SectionSize, ...]:
    counts = Counter(skill.section for skill in skills)
    tokens = {section: heading_tokens(section) for section in counts}
    for skill in skills:
        tokens[skill.section] += entry_tokens(skill)
    sizes = (SectionSize(section, counts[section], tokens[section]) for section in counts)
    return tuple(sorted(sizes, key=lambda size: (-size.tokens, size.section)))


def _extremes(skills: Iterable[Skill], top: int) -> tuple[tuple[Skill, ...], tuple[Skill, ...]]:
    """The best have done more good than harm, and the worst some harm. None is in both lists."""
    voted = (skill for skill in skills if skill.helpful or skill.harmful)
    ranked = sorted(voted, key=lambda s: (-s.effectiveness, s.harmful - s.helpful, s.name))
    most = tuple(skill for skill in ranked[:top] if skill.effectiveness > 0)
    return most, tuple(skill for skill in ranked[len(most) :][::-1] if skill.harmful)[:top]


def _dated_votes(reader: Reader, catalog: Catalog, skills: list[Skill]) -> Counter[tuple[str, str]]:
    """The votes that count, by day and kind."""
    store, ledger = reader.store, catalog.ledger
    index = _vote_index(store.local_folder / "votes") if store.repository else ParseCache(None)
    ids = {catalog.layout.evidence(s.id): s.id for s in skills if s.id in catalog.entries}

    def parse(path: str) -> list[tuple[str, str]]:
        return _days(in_force(parse_records(catalog.layout.read(path) or b"")[0]))

    filed = index.parsed(store.layout.place, ids, parse)
    votes: Counter[tuple[str, str]] = Counter()
    for path, skill_id in ids.items():
        days = filed.get(path, [])
        if skill_id in ledger.unmerged or catalog.entries[skill_id].derived.absorbed:
            records = [*in_force(ledger.records(skill_id)), *ledger.inherited(skill_id)]
            days = _days(in_order(records))
        votes.update((day, vote) for day, vote in days)
    return votes


def _days(records: Iterable[Record]) -> list[tuple[str, str]]:
    days = []
    for vote in counted_votes(records):
        # One with no readable time stays in the totals, as undated.
        with suppress(ValueError):
            days.append((date.fromisoformat(vote.at[:10]).isoformat(), vote.get("vote")))
    return [(day, kind) for day, kind in days if kind in _VOTES]


def _timeline(votes: Counter[tuple[str, str]], until: date) -> tuple[str, tuple[VotesIn, ...]]:
    if not votes:
        return "day", ()
    first, last = date.fromisoformat(min(votes)[0]), max(date.fromisoformat(max(votes)[0]), until)
    span = (last - first).days
    period, start_of = next((name, start) for name, longest, start in _PERIODS if span < longest)
    sums: dict[date, Counter[str]] = {
        start: Counter() for start in {start_of(first + timedelta(n)) for n in range(span + 1)}
    }
    for (day, kind), number in votes.items():
        sums[start_of(date.fromisoformat(day))][kind] += number
    return period, tuple(
        VotesIn(start.isoformat(), sums[start]["helpful"], sums[start]["harmful"])
        for start in sorted(sums)
    )
