"""Check each imported entry with the gate, write those that pass, and give each an outcome.

The gate is not told of the entries that it admits here. So each is judged against the book as it
stood, and none is held because of its neighbours in the same playbook.
"""

import posixpath
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Verdict
from skillbook.curation.operations.admit import admit, not_admitted
from skillbook.curation.operations.apply import without_secrets
from skillbook.domain.derived_state import in_force
from skillbook.domain.result import Result, joined_reasons
from skillbook.domain.wording import wording_key
from skillbook.errors import InvalidError
from skillbook.exchange.import_changes import RuleChanges
from skillbook.exchange.import_entry import Counters, ImportEntry, ImportResult
from skillbook.exchange.import_history import (
    ImportHistory,
    answer_repeat,
    archive_if_imported,
    files_digest,
    key_of,
)
from skillbook.exchange.import_origin import ImportOrigin
from skillbook.exchange.import_proposal import ImportProposal, ProposalBuilder
from skillbook.git.changes import Blob

Progress = Callable[[int, int], None]


@dataclass(slots=True)
class _EntriesOfSkill:
    """The entries of this import that came to one skill."""

    is_new: bool = False
    active: bool = False
    new_keys: dict[str, None] = field(default_factory=dict)
    counters: dict[str | None, Counters] = field(default_factory=dict)

    @property
    def total(self) -> Counters:
        """Bullets with separate IDs earned separate votes; one that is listed twice did not."""
        return Counters(*map(sum, zip(*self.counters.values(), strict=True)))


class ImportPlan:
    def __init__(
        self, context: WriteContext, origin: ImportOrigin, entries: Sequence[ImportEntry]
    ) -> None:
        self._context, self._draft, self._file = context, context.draft, origin.file
        self._origin, self._entries = origin, entries
        self._history = ImportHistory(context.draft)
        self._changes = RuleChanges(context, self._history, origin, entries)
        self._proposer = ProposalBuilder(context.draft)
        self._by_skill: dict[str, _EntriesOfSkill] = {}
        self._firsts: dict[Hashable, tuple[Result, ImportEntry]] = {}

    def import_all(self, progress: Progress) -> list[ImportResult]:
        entries, removals = self._entries, list(self._changes.remove_gone())
        self._embed_together(entries)
        results: dict[int, ImportResult] = {}
        # Of an active and an inactive entry with one text, the active one decides.
        for number, entry in sorted(enumerate(entries), key=lambda pair: pair[1].inactive):
            results[number] = self._result(entry)
            progress(len(results), len(entries))
        raised = self._write_counters_and_history()
        self._changes.write_ties()
        return [*(self._with_counters(results[n], raised) for n in range(len(entries))), *removals]

    def _embed_together(self, entries: Sequence[ImportEntry]) -> None:
        seen, namespace = self._history.skill_by_key, self._draft.actor.namespace
        fresh = (entry for entry in entries if key_of(entry, namespace) not in seen)
        texts = (entry.fields.get("content") for entry in fresh)
        if lessons := [text for text in texts if isinstance(text, str)]:
            self._context.embed_together(lessons)

    def _result(self, entry: ImportEntry) -> ImportResult:
        try:
            if entry.fault:
                raise InvalidError(entry.fault)
            result = self._changes.follow(entry) or self._import(entry)
        except InvalidError as error:
            result = Result("add", "invalid", reason=str(error))
        self._changes.note(entry, result)
        if result.id and not self._draft.actor.is_agent and self._origin.is_own(entry):
            self._vouch_for(result.id)
        notes = entry.notes if result.outcome in ("applied", "held") else ()
        reason = without_secrets(joined_reasons(result.reason, *notes))
        source_id = entry.source_id if result.id else without_secrets(entry.source_id)
        return ImportResult(
            result.op, result.outcome, result.id, reason, result.name, entry.source, source_id
        )

    def _vouch_for(self, skill_id: str) -> None:
        """A project's own rules need no proof. What an agent has made of one since does."""
        found = self._draft.entry(skill_id) if self._draft.exists(skill_id) else None
        if found and found.skill.state == "live" and not found.derived.vouched_for:
            records = in_force(self._draft.ledger.records(skill_id))
            texts = [r for r in records if r.kind == "origin" or "body" in r.get("changes", ())]
            if texts and texts[-1].get("source") == "imported":
                self._draft.record(skill_id, "approve", reason="it is from the project's own files")

    def _import(self, entry: ImportEntry) -> Result:
        key = key_of(entry, self._draft.actor.namespace)
        if earlier := self._history.skill_by_key.get(key):
            self._count(earlier, entry)
            return answer_repeat(self._draft, earlier)
        candidate = self._proposer.propose(entry)
        skill = candidate.proposal.skill
        wording = wording_key(skill.lesson.text or skill.description)
        identity = (wording, candidate.proposal.audience, files_digest(entry))
        if identity in self._firsts:
            result, first = self._firsts[identity]
            reason = f"it repeats {first.source_id or first.source}"
            result = replace(result, outcome="duplicate", reason=reason)
        else:
            result = self._judge(entry, candidate)
        if result.id and result.outcome != "blocked":
            self._firsts.setdefault(identity, (result, entry))
            entries = self._count(result.id, entry)
            if not entry.rules_file:  # `RuleChanges` keeps the keys of rules.
                entries.new_keys[key] = None
            entries.is_new |= result.id == skill.id
        return result

    def _judge(self, entry: ImportEntry, candidate: ImportProposal) -> Result:
        proposal, skill = candidate.proposal, candidate.proposal.skill
        request = WriteRequest(self._draft.actor, "imported")
        if entry.text:
            files: dict[str, Blob | None] = {"SKILL.md": Blob(proposal.text.data), **entry.files}
            request = replace(request, folder=posixpath.dirname(skill.path), files=files)
        proposal = replace(proposal, reason=candidate.op.reason)
        verdict = admit(self._context, proposal, request, inactive=entry.inactive, reindex=False)
        if verdict.outcome == "applied":
            return self._admitted(entry, candidate, verdict)
        if entry.inactive and verdict.outcome == "duplicate" and (near := verdict.near):
            active_here = self._by_skill.get(near, _EntriesOfSkill()).active
            follows = not active_here and near in self._history.counters and self._takes_votes(near)
            if follows and (archived := archive_if_imported(self._draft, near, entry)):
                return archived
        if verdict.outcome == "held":
            self._proposer.reserve(skill.name)
        result = not_admitted(self._context, candidate.op, request, proposal, verdict)
        if result.outcome == "duplicate" and entry.files:
            return replace(
                result, reason=f"{result.reason}; its bundled files are left as they are"
            )
        return result

    def _admitted(self, entry: ImportEntry, candidate: ImportProposal, verdict: Verdict) -> Result:
        skill, notes = candidate.proposal.skill, candidate.notes
        self._proposer.reserve(skill.name)
        if verdict.reason and not entry.inactive:
            notes = (*notes, verdict.reason)
        if entry.inactive:
            # The gate's reasons to hold it stay on record for whoever thinks of restoring it.
            reason = joined_reasons("it is inactive in its source", verdict.reason)
            folder = posixpath.dirname(skill.path)
            self._draft.record(skill.id, "archive", cause="inactive", reason=reason, path=folder)
            notes = (*notes, "it is inactive in its source, so it goes to the archive")
        return Result("add", "applied", skill.id, joined_reasons(*notes), skill.name)

    def _count(self, skill_id: str, entry: ImportEntry) -> _EntriesOfSkill:
        entries = self._by_skill.setdefault(skill_id, _EntriesOfSkill())
        entries.active |= not entry.inactive
        known = entries.counters.get(entry.source_id, Counters())
        entries.counters[entry.source_id] = known.highest(entry.counters)
        return entries

    def _write_counters_and_history(self) -> dict[str, Counters]:
        """Returns the earlier skills whose counters have risen."""
        raised = {}
        for skill_id, entries in self._by_skill.items():
            if self._raise_counters(skill_id, entries) and not entries.is_new:
                raised[skill_id] = entries.total
        # An import that only repeats the book leaves no trace, so it makes no commit.
        if self._draft.touched or self._draft.changes.files:
            for skill_id, entries in self._by_skill.items():
                is_rule = entries.is_new and not entries.new_keys
                has_news = (entries.is_new and not is_rule) or skill_id in raised
                counters = entries.total if has_news else None
                if counters or entries.new_keys:
                    self._history.write(skill_id, list(entries.new_keys), self._file, counters)
        return raised

    def _raise_counters(self, skill_id: str, entries: _EntriesOfSkill) -> bool:
        """Up to what the source states, so that a playbook's round trip counts no vote twice."""
        floor = Counters()
        if not entries.is_new:
            floor = self._history.counters.get(skill_id, entries.total)
            if floor.highest(entries.total) == floor or not self._takes_votes(skill_id):
                return False
            derived = self._draft.ledger.derived_state(skill_id)
            floor = floor.highest(Counters(derived.helpful, derived.harmful))
        rise = Counters(*(max(new - old, 0) for new, old in zip(entries.total, floor, strict=True)))
        if any(rise):
            reason = f"the counters that {self._file} states"
            self._draft.record(
                skill_id, "adjust", reason=reason, helpful=rise.helpful, harmful=rise.harmful
            )
        return any(rise)

    def _takes_votes(self, skill_id: str) -> bool:
        if self._draft.exists(skill_id):
            return self._draft.entry(skill_id).skill.state == "live"
        return self._draft.waiting(skill_id) is not None

    def _with_counters(self, result: ImportResult, raised: dict[str, Counters]) -> ImportResult:
        """Say what the counters did, where that is news."""
        notes = [result.reason]
        if risen := raised.get(result.id or ""):
            notes.append(f"its counters rise to helpful={risen.helpful} harmful={risen.harmful}")
        if result.id and (risen or result.outcome == "applied") and self._draft.exists(result.id):
            found = self._draft.entry(result.id)
            if found.skill.state == "archived" and not found.derived.archivals:
                notes.append("its counters dispute it, so it waits in the archive for review")
        return replace(result, reason=joined_reasons(*notes))
