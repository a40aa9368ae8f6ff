"""Write a harvest as one delta: its lessons and votes through the gate, and a note of each run."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillbook.curation.desk import Desk, Request
from skillbook.curation.operations import apply_all
from skillbook.curation.subjects import summary
from skillbook.curation.writer import Planned, Writer
from skillbook.learning.builtin import Finding, Incident, draw_lessons
from skillbook.learning.report import LearnReport, Unlearned
from skillbook.learning.study import CONFIRM, SESSION_FORMATS, Harvest, Note, Proposal, Study
from skillbook.model.actor import Actor
from skillbook.model.delta import operation_dict
from skillbook.model.delta_parsing import Malformed, parse_operation
from skillbook.model.ids import now
from skillbook.model.result import DeltaResult, Result
from skillbook.store.runs import read_run_notes, write_run_note

REFLECTOR = "reflector"
"""The agent that learns, unless the caller is an agent with a name of its own."""

_MOST_TRAILERS = 20


def as_agent(writer: Writer) -> Writer:
    actor = writer.actor()
    agent = actor if actor.is_agent else Actor(REFLECTOR, True, actor.namespace)
    return replace(writer, actor=lambda: agent)


def learned_keys(writer: Writer) -> set[str]:
    return {note["key"] for note in read_run_notes(writer.store.catalog()).values()}


class Filing:
    def __init__(self, harvest: Harvest) -> None:
        self._harvest = harvest
        self.notes: list[Note] = []
        self.operations: list[dict[str, Any]] = []

    def write(self, writer: Writer, *, dry_run: bool = False) -> LearnReport:
        if not self._harvest.studies:
            return self.report(DeltaResult())
        return self.report(writer.write("learn", self.plan, dry_run=dry_run))

    def report(self, written: DeltaResult) -> LearnReport:
        filed = {note["key"] for note in self.notes}
        overtaken = (
            Unlearned("skipped", study.note.get("id"), "it was learned already", "learned-already")
            for study in self._harvest.studies
            if study.note["key"] not in filed
        )
        return LearnReport(
            len(filed),
            (*self._harvest.unlearned, *overtaken),
            written.results,
            tuple(self.operations),
            written.commit,
            written.delta,
            tuple(self._harvest.discarded),
        )

    def plan(self, desk: Desk) -> Planned:
        earlier = {note["key"]: note for note in read_run_notes(desk.draft.catalog).values()}
        studies = _new_in(self._harvest.studies, earlier)
        self.notes = [_noted(study) for study in studies]
        notes = {note["key"]: note for note in self.notes} | earlier
        proposals = [
            *_built_in_proposals(studies, notes, earlier),
            *(p for p in self._harvest.proposals if not earlier.keys() >= set(p.runs)),
        ]
        results = self._apply(desk, proposals, notes)
        for note in self.notes:
            led_to = [r for p, r in zip(proposals, results, strict=True) if note["key"] in p.runs]
            outcomes = [{"op": r.op, "outcome": r.outcome, "id": r.id} for r in led_to]
            write_run_note(desk.draft, {**note, "results": outcomes})
        taught = dict.fromkeys(key[:16] for p in proposals for key in p.runs if key not in earlier)
        runs = f"{len(studies)} run{'s' * (len(studies) != 1)}"
        subject = f"Learn from {runs}: {summary(results) or 'no new lesson'}"
        return Planned(results, subject, list(taught)[:_MOST_TRAILERS], independent=True)

    def _apply(
        self, desk: Desk, proposals: list[Proposal], notes: Mapping[str, Note]
    ) -> list[Result]:
        linked = [_with_links(proposal, notes) for proposal in proposals]
        parsed = [parse_operation(op) for op in linked if op["op"] != CONFIRM]
        shown = iter({} if isinstance(op, Malformed) else operation_dict(op) for op in parsed)
        self.operations = [op if op["op"] == CONFIRM else next(shown) for op in linked]
        applied = iter(apply_all(desk, parsed, Request(desk.draft.actor, source="learned")))
        return [_confirm(desk, op) if op["op"] == CONFIRM else next(applied) for op in linked]


def _new_in(studies: Sequence[Study], earlier: Mapping[str, Note]) -> list[Study]:
    """Another process may have learned a run meanwhile, or an earlier part of its session."""
    counted = {
        (note.get("id"), mistake, field)
        for note in earlier.values()
        if note.get("format") in SESSION_FORMATS
        for field in ("mistakes", "cured")
        for mistake in note.get(field, ())
    }

    def is_new(incident: Incident, session: str | None) -> bool:
        # A cure can come a turn after its error was counted.
        field = "cured" if incident.fixes else "mistakes"
        return (session, incident.signature, field) not in counted

    return [
        Study(study.note, tuple(i for i in study.incidents if is_new(i, study.note.get("id"))))
        for study in studies
        if study.note["key"] not in earlier
    ]


def _noted(study: Study) -> Note:
    note = {**study.note, "at": now(), "mistakes": sorted({i.signature for i in study.incidents})}
    cured = sorted({incident.signature for incident in study.incidents if incident.fixes})
    return {**note, "cured": cured} if cured and note["format"] in SESSION_FORMATS else note


def _built_in_proposals(
    studies: list[Study], notes: Mapping[str, Note], earlier: Mapping[str, Note]
) -> list[Proposal]:
    seen = Counter(mistake for note in earlier.values() for mistake in note.get("mistakes", ()))
    findings = draw_lessons([incident for study in studies for incident in study.incidents], seen)
    return [_addition(finding, notes) for finding in findings]


def _addition(finding: Finding, notes: Mapping[str, Note]) -> Proposal:
    lesson, signatures = finding.lesson, set(finding.signatures)
    operation = {
        "op": "add",
        "content": lesson.content,
        "error_pattern": lesson.error_pattern,
        "correct_approach": lesson.correct_approach,
        "title": finding.name.replace("-", " "),
        "description": finding.description,
        "section": finding.section,
        "tags": list(finding.tags),
        "mistakes": list(finding.signatures),
    }
    runs = [key for key, note in notes.items() if signatures & {*note.get("mistakes", ())}]
    return Proposal(operation, runs)


def _with_links(proposal: Proposal, notes: Mapping[str, Note]) -> dict[str, Any]:
    if proposal.operation["op"] not in ("add", "supersede", CONFIRM):
        return proposal.operation
    links = [{f: notes[key].get(f, "") for f in ("key", "id", "outcome")} for key in proposal.runs]
    return {**proposal.operation, "runs": links}


def _confirm(desk: Desk, op: dict[str, Any]) -> Result:
    if not desk.draft.exists(op["skill"]):
        return Result("add", "invalid", reason=f"the skill {op['skill']} is gone")
    skill = desk.draft.entry(op["skill"]).skill
    desk.draft.record(skill.id, "recurrence", runs=op["runs"])
    reason = f"the Curator finds that the book has it already, as {skill.id}"
    return Result("add", "duplicate", skill.id, reason, skill.name)
