"""Where a skill came from: its records, the runs that showed it, and its commits."""

import posixpath
from dataclasses import dataclass
from typing import Any

from skillbook.domain.actor import Actor
from skillbook.domain.derived_state import EVIDENCE_KINDS, counted_votes, in_force
from skillbook.domain.record import Record, in_order
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.errors import InvalidError
from skillbook.recall.reader import Reader
from skillbook.store.catalog import Catalog
from skillbook.store.history import LogEntry, read_log
from skillbook.store.layout import is_safe_path
from skillbook.store.runs import read_run_notes

# The other kinds and fields can quote text that was held, rejected or edited out.
_KINDS_FOR_AGENTS = EVIDENCE_KINDS | {"edit", "approve", "combine", "restore", "ignored", "stopped"}
_FIELDS_FOR_PEOPLE = ("held_because", "entry", "path")

_MOST_UNMERGED = 200


@dataclass(frozen=True, slots=True)
class Provenance:
    skill: Skill
    runs: tuple[dict[str, Any], ...]
    """The runs that showed the lesson, each with its outcome."""
    votes: tuple[dict[str, Any], ...]
    """`counts` is false for a vote that was replaced or undone."""
    history: tuple[dict[str, Any], ...]
    """Every other record, oldest first. `counts` is false for one that was undone."""

    def to_dict(self) -> dict[str, Any]:
        parts = {"runs": self.runs, "votes": self.votes, "history": self.history}
        return {"skill": self.skill.to_dict(), **{key: list(part) for key, part in parts.items()}}


def provenance_of(catalog: Catalog, skill: Skill, reader: Actor) -> Provenance:
    own = catalog.ledger.records(skill.id)
    inherited = [r for r in catalog.ledger.inherited(skill.id) if r.kind in EVIDENCE_KINDS]
    active = in_order([*in_force(own), *inherited])
    counting = {r.id for r in (*counted_votes(active), *(r for r in active if r.kind != "vote"))}
    # The edit by which `undo` puts a text back is retracted at once, yet was not undone.
    counting |= {r.id for r in own if r.kind == "edit" and r.made_by_undo}
    records = in_order([*own, *inherited])
    if reader.is_agent:
        records = [record for record in records if record.kind in _KINDS_FOR_AGENTS]
    shown = [{**_shown(record, reader), "counts": record.id in counting} for record in records]
    return Provenance(
        skill,
        _runs(catalog, [record for record in records if record.id in counting], reader),
        tuple(record for record in shown if record["kind"] == "vote"),
        tuple(record for record in shown if record["kind"] != "vote"),
    )


def unreviewed(reader: Reader) -> list[Skill]:
    catalog, arrivals = reader.catalog(), []
    for skill in reader.skills():
        if skill.layer in (PROJECT, PERSONAL) and skill.id and skill.status != "disputed":
            derived = catalog.entries[skill.id].derived
            records = () if derived.vouched_for else in_force(catalog.ledger.records(skill.id))
            origin = next((record for record in records if record.kind == "origin"), None)
            if origin and origin.get("source") not in ("imported", "adopted"):
                arrivals.append((origin.at, skill))
    return [skill for _, skill in sorted(arrivals, key=lambda pair: pair[0], reverse=True)]


def _shown(record: Record, reader: Actor) -> dict[str, Any]:
    fields = record.to_dict()
    if reader.is_agent:
        fields = {key: value for key, value in fields.items() if key not in _FIELDS_FOR_PEOPLE}
        if "changes" in fields:
            fields["changes"] = dict.fromkeys(fields["changes"])
    return fields


def _runs(catalog: Catalog, records: list[Record], reader: Actor) -> tuple[dict[str, Any], ...]:
    links = {
        str(link.get("key")): link
        for record in records
        for link in record.get("runs", ())
        if isinstance(link, dict)
    }
    notes = {note["key"]: note for note in read_run_notes(catalog).values()} if links else {}
    # A run's task may belong to another agent or namespace.
    wanted = ("outcome_source", "format", "at", *(() if reader.is_agent else ("task",)))
    return tuple(
        {**link, **{field: notes[key][field] for field in wanted if field in notes.get(key, ())}}
        for key, link in links.items()
    )


def read_history(reader: Reader, ref: str | None, limit: int) -> list[LogEntry]:
    store = reader.store
    if reader.actor.is_agent:
        raise InvalidError("the log names skills of every scope and state; an agent can use `why`")
    if ref is None:
        return read_log(store.git, store.layout.own_paths, max(limit, 0))
    skill = reader.one(ref, any_state=True)[1]
    store = store.of_layer(skill.layer)
    layout, ledger = store.layout, store.catalog().ledger
    folders = (record.get("path", "") for record in ledger.records(skill.id))
    waiting = ledger.unmerged.get(skill.id, [])[-_MOST_UNMERGED:]
    paths = {posixpath.dirname(skill.path), layout.evidence(skill.id), layout.inbox(skill.id)}
    paths |= {*folders, *(layout.unmerged(record.get("delta", "")) for record in waiting)}
    return read_log(store.git, sorted(filter(is_safe_path, paths)), max(limit, 0))
