"""Describe a delta's outcomes for the subject and body of its commit."""

from collections import Counter
from collections.abc import Sequence

from skillbook.domain.result import Result
from skillbook.store.draft import Draft
from skillbook.store.history import safe_name

_MOST_LINES = 50
_VERBS = {"vote": "cast", "held": "hold", "blocked": "block", "duplicate": "confirm"}
_NOUNS = {"cast": "vote", **dict.fromkeys(("set", "append", "increment"), "value")}


def subject_of(draft: Draft, results: Sequence[Result]) -> str:
    results = _valid(results)
    moved = [r for own in draft.ledger.added.values() for r in own if r.get("cause") == "moved"]
    if len(moved) == 1 and not results:  # The result belongs to the book that it went to.
        return f"Move {safe_name(draft.entry(moved[0].skill).skill.name)} to another layer"
    if len(results) != 1:
        return summary(results).capitalize()
    result = results[0]
    name = safe_name(result.name or result.id or "")
    if result.outcome == "applied" and result.op == "vote":
        vote = next(r for r in draft.ledger.added[result.id or ""] if r.kind == "vote")
        return f"Vote {vote.get('vote')} on {name}"
    return {
        "held": f"Hold {name} for review ({result.op})",
        "blocked": f"Block a repeat of {name}",
        "duplicate": f"Record more evidence for {name}",
    }.get(result.outcome) or _applied(draft, result, name)


def _applied(draft: Draft, result: Result, name: str) -> str:
    verb = result.op.capitalize()
    for record in (record for records in draft.ledger.added.values() for record in records):
        changes = record.get("changes", {})
        if result.op == "update" and changes.keys() == {"pinned"}:
            return f"{'Pin' if changes['pinned'][1] else 'Unpin'} {name}"
        if result.op == "update" and changes.keys() == {"stop"}:
            return f"Turn stop {'on' if changes['stop'][1] else 'off'} for {name}"
        if result.op == "approve" and record.kind in ("reject", "archive", "restore"):
            verb = verb if record.get("cause") else record.kind.capitalize()
        if record.get("cause") == "superseded":
            return f"Supersede {safe_name(draft.entry(record.skill).skill.name)} with {name}"
        if record.get("entry", record.skill) != record.skill and verb == result.op.capitalize():
            return f"{verb} a change to {name}"
    return f"{verb} {name}"


def summary(results: Sequence[Result]) -> str:
    """Such as `add 3 skills, cast 12 votes`."""
    counts = Counter(_VERBS.get(r.outcome) or _VERBS.get(r.op, r.op) for r in _valid(results))
    phrases = (f"{v} {n} {_NOUNS.get(v, 'skill')}{'s' * (n > 1)}" for v, n in counts.items())
    return ", ".join(phrases)


def body_lines(results: Sequence[Result]) -> list[str]:
    lines = [f"- {r.op} {safe_name(r.name or r.id or '')}: {r.outcome}" for r in _valid(results)]
    more = [f"- and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return [*lines[:_MOST_LINES], *more] if len(lines) > 1 else []


def _valid(results: Sequence[Result]) -> Sequence[Result]:
    return [result for result in results if result.outcome != "invalid"]
