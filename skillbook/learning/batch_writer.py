"""Write a batch as one delta: its lessons and votes through the gate, and a note of each run."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from skillbook.curation.commit_text import summary
from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.operations.apply import apply_all
from skillbook.curation.operations.judge_decisions import decide_held, with_decided, with_rulings
from skillbook.curation.operations.texts import add_again
from skillbook.curation.operations.unconfirmed import drop_lapsed
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain.actor import Actor
from skillbook.domain.delta import Add, Supersede, operation_dict
from skillbook.domain.delta_parsing import Malformed, parse_operation
from skillbook.domain.ids import now
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.naming import clip
from skillbook.domain.result import DeltaResult, Result
from skillbook.domain.run import PYTHON_TASK, SESSION_FORMATS
from skillbook.learning.batch import (
    CONFIRM,
    LearningBatch,
    Note,
    ProposedOperation,
    RunAnalysis,
    RunSupport,
)
from skillbook.learning.builtin import DrawnLesson, Incident, draw_lessons
from skillbook.learning.judging import ModelJudge
from skillbook.learning.observations import record_observations
from skillbook.learning.report import LearnReport, Unlearned
from skillbook.store.runs import read_run_notes, save_local_note, save_quote, write_run_note
from skillbook.text.plural import count

REFLECTOR = "reflector"
"""The agent that learns, unless the caller is an agent with a name of its own."""

_MOST_TRAILERS = 20
_LONGEST_QUOTE = 500


def as_agent(writer: Writer) -> Writer:
    actor = writer.actor()
    agent = actor if actor.is_agent else Actor(REFLECTOR, True, actor.namespace)
    return replace(writer, actor=lambda: agent)


class BatchWriter:
    def __init__(self, batch: LearningBatch, judge: ModelJudge | None = None) -> None:
        self._batch = batch
        self._judge = judge
        self.notes: list[Note] = []
        self._local_notes: list[Note] = []
        self._proposals: list[ProposedOperation] = []
        self._operations: list[dict[str, Any]] = []

    def write(self, writer: Writer, *, dry_run: bool = False) -> LearnReport:
        observed = any(seen.by_skill or seen.operations for seen in self._batch.observations)
        has_news = self._batch.analyses or observed
        if not (has_news or (self._judge and writer.store.catalog().inbox)):
            return self.report(DeltaResult())
        plan = with_rulings(writer, self.plan, self._judge) if self._judge else self.plan
        written = writer.write("learn", plan, dry_run=dry_run)
        if not dry_run:
            for note in self._local_notes:
                save_local_note(writer.store, note)
            for proposal, result in zip(self._proposals, written.results, strict=False):
                for key, support in proposal.runs.items():
                    if support.quote and result.id:
                        save_quote(
                            writer.store.of_layer(result.layer), result.id, key, support.quote
                        )
        return self.report(written)

    def report(self, written: DeltaResult) -> LearnReport:
        filed = {note["key"] for note in self.notes}
        overtaken = (
            Unlearned("skipped", each.note.get("id"), "it was learned already", "learned-already")
            for each in self._batch.analyses
            if each.note["key"] not in filed
        )
        return LearnReport(
            len(filed),
            (*self._batch.unlearned, *overtaken),
            written.results,
            tuple(self._operations),
            written.commit,
            written.delta,
            tuple(self._batch.discarded),
        )

    def plan(self, context: WriteContext) -> PlanResult:
        earlier = list(read_run_notes(context.draft.catalog).values())
        analyses = _new_in(self._batch.analyses, earlier)
        self.notes = [_noted(analysis) for analysis in analyses]
        keys = {note["key"] for note in self.notes}
        self._proposals = [
            *_built_in_proposals(analyses, self.notes, earlier),
            *(proposal for proposal in self._batch.proposals if keys & proposal.runs.keys()),
        ]
        notes = {note["key"]: note for note in (*self.notes, *earlier)}
        self._operations = []
        results = self._apply(context, self._proposals, notes)
        votes = list(_votes_against(context, self._proposals, results, notes))
        results += self._apply(context, votes, notes)
        self._proposals += votes
        waiting = context.draft.inbox
        decided = decide_held(context, self._for_the_judge(waiting.values()))
        results = with_decided(results, decided)
        self._write_notes(context, results, {note["key"] for note in earlier})
        self._operations += [waiting[entry_id].operation for entry_id in decided]
        results += decided.values()
        for seen in self._batch.observations:
            for operation, result in record_observations(context, seen):
                self._operations.append(operation)
                results.append(result)
        lapsed = drop_lapsed(context)
        lapsed += drop_lapsed(context.opened_personal) if context.opened_personal else ()
        self._operations += [{"op": "dismiss", "skill": result.id} for result in lapsed]
        results += lapsed
        taught = dict.fromkeys(key[:16] for p in self._proposals for key in p.runs if key in keys)
        runs = count(max(len(keys), len(self._batch.observations)), "run")
        shared = [result for result in results if not context.is_private(result.id)]
        subject = f"Learn from {runs}: {summary(shared) or 'no new lesson'}"
        if decided and not (keys or self._batch.observations):
            subject = f"Decide on held lessons: {summary(results)}"
        return PlanResult(results, subject, list(taught)[:_MOST_TRAILERS], independent=True)

    def _for_the_judge(self, entries: Iterable[InboxEntry]) -> list[str]:
        """A person's own lesson waits for a person, unless a judge was asked for by name."""
        judge = self._judge
        return [
            e.id for e in entries if judge and (judge.is_named or Actor.parse(e.actor).is_agent)
        ]

    def _apply(
        self, context: WriteContext, proposals: list[ProposedOperation], notes: Mapping[str, Note]
    ) -> list[Result]:
        request = WriteRequest(context.draft.actor, source="learned")
        keep_quotes = context.draft.policy.keep_task_text
        linked = [_with_links(proposal, notes, keep_quotes) for proposal in proposals]
        linked = [self._in_its_task(context, fields) for fields in linked]
        parsed = [None if op["op"] == CONFIRM else parse_operation(op) for op in linked]
        if texts := [op.lesson.text for op in parsed if isinstance(op, Add)]:
            context.embed_together(texts)
        results = []
        for proposal, fields, op in zip(proposals, linked, parsed, strict=True):
            holder = context.holder(proposal.replaces_entry) if proposal.replaces_entry else context
            entry = holder.draft.waiting(proposal.replaces_entry or "")
            if op is None:
                results.append(_confirm(context.holder(fields["skill"]), fields))
            elif entry and entry.lapses and isinstance(op, Add | Supersede):
                results.append(add_again(holder, entry, op, request))
            else:
                results += apply_all(context, [op], request)
            shown = {} if isinstance(op, Malformed) else operation_dict(op) if op else fields
            self._operations.append(shown)
        return results

    def _in_its_task(self, context: WriteContext, op: dict[str, Any]) -> dict[str, Any]:
        """A vote takes the place of one that the same session has cast over MCP."""
        for seen in self._batch.observations if op["op"] == "vote" else ():
            if seen.task == op["task"] and (cast := seen.tools_vote(context, op["skill"])):
                return {**op, "task": cast.get("task")}
        return op

    def _write_notes(self, context: WriteContext, results: list[Result], noted: set[str]) -> None:
        """More of a known session makes no commit, unless it led to something."""
        led_to: dict[str, list[dict[str, str | None]]] = {}
        for proposal, r in zip(self._proposals, results, strict=True):
            for key in () if context.is_private(r.id) else proposal.runs:
                led_to.setdefault(key, []).append({"op": r.op, "outcome": r.outcome, "id": r.id})
        self._local_notes = []
        for note in self.notes:
            outcomes = led_to.pop(note["key"], [])
            is_first = note["key"] not in noted
            is_quiet = self._batch.captured and note["format"] in (*SESSION_FORMATS, PYTHON_TASK)
            if outcomes or note["mistakes"] or (is_first and not is_quiet):
                write_run_note(context.draft, {**note, "results": outcomes})
                noted.add(note["key"])
            elif note["format"] != PYTHON_TASK:  # A task is never read again.
                self._local_notes.append({**note, "alone": is_first})


def _votes_against(
    context: WriteContext,
    proposals: Sequence[ProposedOperation],
    results: Sequence[Result],
    notes: Mapping[str, Note],
) -> Iterator[ProposedOperation]:
    """A lesson that the person has contradicted in so many words was a harmful one."""
    for proposal, result in zip(proposals, results, strict=True):
        op, held = proposal.operation, context.draft.waiting(result.id or "")
        if op["op"] == "supersede" and result.outcome in ("applied", "held"):
            wrong = op["skill"]
        elif held and "contradiction" in held.hold_codes and held.near:
            wrong = held.near
        else:
            continue
        if context.is_private(wrong) and not context.is_private(result.id):
            continue  # It may still hold in every other project.
        for key, support in proposal.runs.items():
            if support.basis == "stated" and context.draft.exists(wrong):
                vote = {"skill": wrong, "vote": "harmful", "task": notes[key].get("id")}
                reason = "the person contradicted it"
                yield ProposedOperation(
                    {"op": "vote", **vote, "reason": reason}, {key: RunSupport()}
                )


def _new_in(analyses: Sequence[RunAnalysis], earlier: Sequence[Note]) -> list[RunAnalysis]:
    """Another process may have learned a run meanwhile, or an earlier part of its session."""
    counted = {
        (note["key"], mistake, field)
        for note in earlier
        for field in ("mistakes", "cured")
        for mistake in note.get(field, ())
    }

    def is_new(incident: Incident) -> bool:
        # A cure can come a turn after its error was counted.
        field = "cured" if incident.fixes else "mistakes"
        return (incident.run_key, incident.signature, field) not in counted

    def identity(note: Note) -> str:
        read = note.get("read")
        return repr((note["key"], read and (read, note.get("reflector"))))

    known = set(map(identity, earlier))
    return [
        replace(analysis, incidents=tuple(filter(is_new, analysis.incidents)))
        for analysis in analyses
        if identity(analysis.note) not in known
    ]


def _noted(analysis: RunAnalysis) -> Note:
    incidents = analysis.incidents
    note = {**analysis.note, "at": now(), "mistakes": sorted({i.signature for i in incidents})}
    cured = sorted({incident.signature for incident in incidents if incident.fixes})
    return {**note, "cured": cured} if cured and note["format"] in SESSION_FORMATS else note


def _built_in_proposals(
    analyses: list[RunAnalysis], notes: Sequence[Note], earlier: Sequence[Note]
) -> list[ProposedOperation]:
    incidents = [incident for analysis in analyses for incident in analysis.incidents]
    before = {(note["key"], mistake) for note in earlier for mistake in note.get("mistakes", ())}
    before -= {(incident.run_key, incident.signature) for incident in incidents}
    findings = draw_lessons(incidents, Counter(mistake for _, mistake in before))
    return [_addition(finding, (*notes, *earlier)) for finding in findings]


def _addition(finding: DrawnLesson, notes: Sequence[Note]) -> ProposedOperation:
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
        "when": list(finding.when) or None,
    }
    if finding.waits:
        return ProposedOperation(operation, {finding.run_keys[0]: RunSupport("observed")})
    keys = (note["key"] for note in notes if signatures & {*note.get("mistakes", ())})
    return ProposedOperation(operation, dict.fromkeys(keys, RunSupport()))


def _with_links(
    proposal: ProposedOperation, notes: Mapping[str, Note], keep_quotes: bool
) -> dict[str, Any]:
    if proposal.operation["op"] not in ("add", "supersede", CONFIRM):
        return proposal.operation
    links = []
    for key, (basis, quote) in proposal.runs.items():
        link = {field: notes[key].get(field, "") for field in ("key", "id", "outcome")}
        details = {"basis": basis, "quote": keep_quotes and clip(quote, _LONGEST_QUOTE)}
        links.append(link | {field: text for field, text in details.items() if text})
    return {**proposal.operation, "runs": links}


def _confirm(context: WriteContext, op: dict[str, Any]) -> Result:
    if not context.draft.exists(op["skill"]):
        return Result("add", "invalid", reason=f"the skill {op['skill']} is gone")
    skill = context.draft.entry(op["skill"]).skill
    records = context.draft.ledger.records(skill.id)
    seen = {run.get("key") for record in records for run in record.get("runs", ())}
    if runs := [run for run in op["runs"] if run["key"] not in seen]:
        context.draft.record(skill.id, "recurrence", runs=runs)
    reason = f"the Curator finds that the book has it already, as {skill.id}"
    return Result("add", "duplicate", skill.id, reason, skill.name)
