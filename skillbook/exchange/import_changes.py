"""Bring the book in line with rules files that have changed since they were imported."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from skillbook.curation.context import WriteContext, WriteRequest
from skillbook.curation.gate.proposal import Verdict
from skillbook.curation.operations import inbox, lifecycle, texts
from skillbook.domain.delta import Archive, Restore, Update
from skillbook.domain.delta_parsing import parse_operation
from skillbook.domain.derived_state import in_force
from skillbook.domain.holds import HoldReason
from skillbook.domain.lesson import without_shared_context
from skillbook.domain.record import Record
from skillbook.domain.result import Result, joined_reasons
from skillbook.exchange.import_entry import ImportEntry, ImportResult
from skillbook.exchange.import_history import ImportHistory, answer_repeat, key_of
from skillbook.exchange.import_origin import ImportOrigin
from skillbook.exchange.known_rules import KnownRules

_SAME_WORDS, _SAME_LETTERS = 0.6, 0.75


class RuleChanges:
    """An `import` record ties a skill to a rules file. For each file and skill the last counts."""

    def __init__(
        self,
        context: WriteContext,
        history: ImportHistory,
        origin: ImportOrigin,
        entries: Sequence[ImportEntry],
    ) -> None:
        self._context, self._draft = context, context.draft
        self._history, self._origin = history, origin
        self._request = WriteRequest(context.draft.actor, "imported")
        self._rules = {self._key(entry): entry for entry in entries if entry.rules_file}
        self._files = {origin.name_of(e.rules_file) for e in entries if e.rules_file}
        self._was_all_read = not any(entry.fault for entry in entries)
        self._now: dict[tuple[str, str], list[str]] = {}
        self._shown: dict[tuple[str, str], str] = {}
        self._stated = {history.skill_by_key.get(self._key(entry)) for entry in entries}
        self._gone = self._no_longer_stated() | self._from_first_release()
        fresh = {key: e for key, e in self._rules.items() if key not in history.skill_by_key}
        self._edits = dict(self._paired(fresh))
        # Outside the project, another download may have been saved under the same name.
        shares_rules = any(tie.skill in self._stated for tie in self._ties_in_scope())
        if not (origin.is_lasting or self._edits or shares_rules):
            self._gone = {}

    def remove_gone(self) -> Iterator[ImportResult]:
        """Before anything is added, so that no new rule is held against one that has left."""
        for skill_id, last in self._gone.items():
            if skill_id not in self._edits.values():
                file, shown = last.get("rules_file", self._origin.name), last.get("file", "")
                keys = last.get("keys", [])
                self._history.tie(skill_id, file, keys, self._origin.name, shown, removed=True)
                yield from self._removed(skill_id, shown)

    def follow(self, entry: ImportEntry) -> Result | None:
        """The result for a rule that is an edit of an earlier one, or that has come back."""
        if not entry.rules_file:
            return None
        key = self._key(entry)
        if skill_id := self._edits.pop(key, None):
            return self._edit(skill_id, entry)
        skill_id = self._history.skill_by_key.get(key)
        if not skill_id and (tombstone := self._rejected_list(entry)):
            return answer_repeat(self._draft, tombstone)
        if not (skill_id and self._draft.exists(skill_id)) or self._draft.actor.is_agent:
            return None
        derived = self._draft.entry(skill_id).derived
        causes = {r.get("cause") for r in self._records(skill_id) if r.id in derived.archivals}
        if causes != {"inactive"} or derived.rejections:
            return None
        reason = "it is back in its file"
        back = lifecycle.restore(
            self._context, Restore(skill=skill_id, reason=reason), self._request
        )
        return Result("restore", back.outcome, back.id, reason, back.name)

    def note(self, entry: ImportEntry, result: Result) -> None:
        skill_id = self._history.skill_by_key.get(self._key(entry), result.id)
        if entry.rules_file and skill_id and result.outcome not in ("blocked", "invalid"):
            file = self._origin.name_of(entry.rules_file)
            self._now.setdefault((file, skill_id), []).append(self._key(entry))
            self._shown[file, skill_id] = entry.source.rpartition(":")[0]

    def write_ties(self) -> None:
        for (file, skill_id), keys in self._now.items():
            tie = self._history.ties.get((file, skill_id))
            is_new = not tie or tie.get("removed") or set(tie.get("keys", ())) != set(keys)
            if is_new and (self._draft.waiting(skill_id) or self._is_imported(skill_id)):
                shown = self._shown[file, skill_id]
                self._history.tie(skill_id, file, keys, self._origin.name, shown)

    def _ties_in_scope(self) -> list[Record]:
        """Also of a file that this path led to before, and that is now deleted or not included."""
        return [
            tie
            for (file, _), tie in self._history.ties.items()
            if not tie.get("removed")
            and (
                file in self._files or (self._was_all_read and tie.get("via") == self._origin.name)
            )
        ]

    def _no_longer_stated(self) -> dict[str, Record]:
        in_scope = {tie.id: tie for tie in self._ties_in_scope()}
        stated = set(self._stated)
        for (file, skill_id), tie in self._history.ties.items():
            if tie.id not in in_scope and not tie.get("removed") and self._origin.may_exist(file):
                stated.add(skill_id)
        return {tie.skill: tie for tie in in_scope.values() if tie.skill not in stated}

    def _paired(self, fresh: dict[str, ImportEntry]) -> Iterator[tuple[str, str]]:
        """The key of each new rule that is an edit, and its skill. The closest pairs go first."""
        old = {id: self._draft.entry(id).skill.body for id in self._gone if self._is_live(id)}
        scored = (
            (_likeness(body, entry.fields["content"]), key, skill_id)
            for key, entry in fresh.items()
            for skill_id, body in old.items()
        )
        taken: set[str] = set()
        for _, key, skill_id in sorted((pair for pair in scored if pair[0]), reverse=True):
            if taken.isdisjoint((key, skill_id)):
                taken |= {key, skill_id}
                yield key, skill_id

    def _edit(self, skill_id: str, entry: ImportEntry) -> Result:
        skill, fields = self._draft.entry(skill_id).skill, entry.fields
        reason = f"it was edited in {entry.source}"
        # Triggers that came from the file's globs go with them. Those set in the book stay.
        kept = [t for t in skill.when if f"`{t.get('edit')}`" not in skill.body.split("\n")[-1]]
        when = fields["when"] or (kept if kept != skill.when else None)
        given = {"body": fields["content"], "section": fields["section"], "when": when}
        op = parse_operation({"op": "update", "skill": skill_id, "reason": reason, **given})
        if not isinstance(op, Update):
            return Result("update", "invalid", skill_id, op.reason, skill.name)
        held = [self._conflict(reason)] if self._was_changed_here(skill_id) else []
        result = texts.update(self._context, op, self._request, held)
        if result.outcome == "duplicate" and result.id != skill_id and not held:
            lifecycle.remove(self._context, Archive(skill=skill_id, reason=reason), self._request)
        elif result.outcome != "blocked":
            self._history.skill_by_key[self._key(entry)] = skill_id
        why = joined_reasons(reason * (result.outcome == "applied"), result.reason)
        return Result("update", result.outcome, result.id, why, result.name)

    def _removed(self, skill_id: str, file: str) -> Iterator[ImportResult]:
        reason = f"it is no longer a rule of {file}"
        if waiting := self._draft.waiting(skill_id):
            if not self._draft.actor.is_agent:
                self._context.release(waiting)
                self._draft.record(skill_id, "review", entry=skill_id, verdict="withdrawn")
                yield ImportResult("dismiss", "applied", skill_id, reason, source=file)
        elif self._is_live(skill_id):
            found, op = self._draft.entry(skill_id), Archive(skill=skill_id, reason=reason)
            if self._draft.actor.is_agent:
                result = lifecycle.remove(self._context, op, self._request)
            elif found.skill.pinned or self._was_changed_here(skill_id):
                verdict = Verdict.held(self._conflict(reason))
                result = inbox.hold(self._context, op, self._request, verdict, skill_id)
            else:
                self._draft.record(
                    skill_id, "archive", cause="inactive", reason=reason, path=found.folder
                )
                self._context.reindex(skill_id)
                result = Result(
                    "archive", "applied", skill_id, f"{reason}, so it goes to the archive"
                )
            yield ImportResult(
                "archive", result.outcome, result.id, result.reason, found.skill.name, file
            )

    def _from_first_release(self) -> dict[str, Record]:
        """Its records give only a file's name. If most of one import is here, it was this file."""
        tied = {skill_id for _, skill_id in self._history.ties}
        untied = self._history.untied.get(self._origin.file, []) if self._rules else []
        live = [r for r in untied if r.skill not in tied and self._is_live(r.skill)]
        known = KnownRules(entry.fields["content"] for entry in self._rules.values() if live)
        is_here = {r.skill: self._draft.entry(r.skill).skill in known for r in live}
        lead = Counter[str]()
        for record in live:
            lead[record.get("delta")] += 1 if is_here[record.skill] else -1
        ours = (r for r in live if is_here[r.skill] or lead[r.get("delta")] > 0)
        return {record.skill: record for record in ours if record.skill not in self._stated}

    def _rejected_list(self, entry: ImportEntry) -> str | None:
        """A list that was rejected as one lesson stays out, rule by rule."""
        untied = self._history.untied.get(self._origin.file, ())
        for skill_id in filter(self._draft.exists, (record.skill for record in untied)):
            skill = self._draft.entry(skill_id).skill
            if skill.state == "rejected" and KnownRules([skill.body]).states(
                entry.fields["content"]
            ):
                return skill_id
        return None

    def _conflict(self, reason: str) -> HoldReason:
        return HoldReason("import", f"{reason}, but the book has changed or pinned it since")

    def _was_changed_here(self, skill_id: str) -> bool:
        """Since an import last wrote it, and not to the very text that a file then stated."""
        as_rule = ImportEntry(source="", fields={"content": self._draft.entry(skill_id).skill.body})
        if self._history.skill_by_key.get(self._key(as_rule)) == skill_id:
            return False
        records = (r for r in self._records(skill_id) if not r.made_by_undo)
        edits = [r for r in records if r.kind == "combine" or "body" in r.get("changes", ())]
        return bool(edits) and edits[-1].get("source") != "imported"

    def _is_imported(self, skill_id: str) -> bool:
        """A lesson that the book had by itself does not follow a file which only repeats it."""
        return any(
            r.kind == "origin" and r.get("source") == "imported" for r in self._records(skill_id)
        )

    def _is_live(self, skill_id: str) -> bool:
        is_live = self._draft.exists(skill_id) and self._draft.entry(skill_id).skill.state == "live"
        return is_live and self._is_imported(skill_id)

    def _records(self, skill_id: str) -> list[Record]:
        return in_force(self._draft.ledger.records(skill_id))

    def _key(self, entry: ImportEntry) -> str:
        return key_of(entry, self._draft.actor.namespace)


def _likeness(old: str, new: str) -> float:
    """Of the rules themselves, without the context that they share. 0 if they are not alike."""
    before, after = (re.findall(r"\w+", t.casefold()) for t in without_shared_context(old, new))
    shared, fewer = len({*before} & {*after}), min(len({*before}), len({*after}))
    if not shared or shared * 2 < fewer:
        return 0
    words = SequenceMatcher(None, before, after, autojunk=False).ratio()
    is_extended = shared == fewer > 1
    is_alike = is_extended or words >= _SAME_WORDS
    if (
        is_alike
        or SequenceMatcher(None, " ".join(before), " ".join(after)).ratio() >= _SAME_LETTERS
    ):
        return words + SequenceMatcher(None, old.split(), new.split()).ratio() / 10
    return 0
