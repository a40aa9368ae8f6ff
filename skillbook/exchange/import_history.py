"""Remember what earlier imports brought in, and answer for an entry that is imported again."""

import hashlib
import json
from collections.abc import Iterator

from skillbook.curation.facts import why_rejected
from skillbook.domain.actor import Audience
from skillbook.domain.derived_state import in_force
from skillbook.domain.record import Record, RecordKind, parse_records
from skillbook.domain.result import Result
from skillbook.exchange.import_entry import Counters, ImportEntry
from skillbook.store.draft import Draft

KIND: RecordKind = "import"


def key_of(entry: ImportEntry, namespace: str | None) -> str:
    """Of what the entry says, to whom, and whether it is active; not of its ID or its counters."""
    fields = entry.text.metadata if entry.text else entry.fields
    parts = [
        entry.text.body or entry.text.front.get("description") if entry.text else None,
        *(fields.get(part) for part in ("content", "error_pattern", "correct_approach")),
        *(fields.get(part) for part in ("scope", "namespace", "owner")),
        None if fields.get("scope") else namespace,
        entry.inactive,
        files_digest(entry),
    ]
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:20]


def files_digest(entry: ImportEntry) -> tuple[tuple[str, str], ...]:
    files = sorted(entry.files.items())
    return tuple((name, hashlib.sha256(blob.data).hexdigest()) for name, blob in files)


class ImportHistory:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        self.skill_by_key: dict[str, str] = {}
        self.counters: dict[str, Counters] = {}
        """For each skill that an import made, the highest counters that a source has stated."""
        self.ties: dict[tuple[str, str], Record] = {}
        """For each rules file and skill, the last record that ties the two."""
        self.untied: dict[str, list[Record]] = {}
        """By a file's name, the records that tie nothing, as all did in the first release."""
        for skill_id in dict.fromkeys(record.skill for record in self._on_disk()):
            records = in_force(draft.ledger.records(skill_id))
            for record in () if _taken_back(records) else records:
                if record.kind == KIND:
                    self._note(record)

    def write(self, skill_id: str, keys: list[str], file: str, counters: Counters | None) -> None:
        stated = counters._asdict() if counters else {}
        self._note(self._draft.record(skill_id, KIND, keys=keys, file=file, **stated))

    def tie(
        self,
        skill_id: str,
        rules_file: str,
        keys: list[str],
        via: str,
        file: str,
        *,
        removed: bool = False,
    ) -> None:
        """`via` is the path that was imported, which may be a folder or include the file."""
        self._note(
            self._draft.record(
                skill_id,
                KIND,
                keys=keys,
                file=file,
                rules_file=rules_file,
                via=via,
                removed=removed or None,
            )
        )

    def _note(self, record: Record) -> None:
        keys = record.get("keys")
        if rules_file := record.get("rules_file"):
            earlier = self.ties.get((rules_file, record.skill))
            for key in earlier.get("keys", ()) if earlier else ():
                if self.skill_by_key.get(key) == record.skill:
                    del self.skill_by_key[key]  # So that taking an edit back is an edit too.
            self.ties[rules_file, record.skill] = record
        else:
            self.untied.setdefault(str(record.get("file")), []).append(record)
        for key in keys if isinstance(keys, list) else ():
            self.skill_by_key[str(key)] = record.skill
        if record.get("helpful") is not None:
            stated = Counters(record.get("helpful"), record.get("harmful", 0))
            self.counters[record.skill] = stated.highest(self.counters.get(record.skill, stated))

    def _on_disk(self) -> Iterator[Record]:
        layout = self._draft.layout
        for folder in ("evidence", "unmerged"):
            for path in layout.files_in(layout.folder(folder)):
                data = layout.read(path) or b""
                if f'"{KIND}"'.encode() in data:
                    yield from (r for r in parse_records(data)[0] if r.kind == KIND)


def _taken_back(records: list[Record]) -> bool:
    """After an import is undone, the same file can be imported afresh."""
    lifted = {lift for r in records if r.kind == "restore" for lift in r.get("lifts", ())}
    return any(
        r.kind == "archive" and r.get("cause") in ("undo", "revert") and r.id not in lifted
        for r in records
    )


def answer_repeat(draft: Draft, skill_id: str) -> Result:
    """What has become of an entry since it was imported. Whatever people decided stands."""
    if draft.waiting(skill_id):
        return Result("add", "duplicate", skill_id, "it was imported before, and waits for review")
    if not draft.exists(skill_id):
        return Result("add", "duplicate", skill_id, "it was imported before, and dropped in review")
    skill = draft.entry(skill_id).skill
    if not draft.actor.sees(Audience.of(skill)):
        return Result("add", "duplicate", None, "it was imported before")
    if skill.state == "rejected":
        why = why_rejected(draft, skill_id)
        reason = f"it repeats the tombstone {skill_id}" + (why and f" (rejected because: {why})")
        return Result("add", "blocked", skill_id, reason, skill.name)
    since = ", and is in the archive" if skill.state == "archived" else ""
    return Result("add", "duplicate", skill_id, f"it was imported before{since}", skill.name)


def archive_if_imported(draft: Draft, skill_id: str, entry: ImportEntry) -> Result | None:
    """Follow a source that has switched a lesson off, unless a person vouches for it."""
    if draft.actor.is_agent or not draft.exists(skill_id):
        return None
    found = draft.entry(skill_id)
    skill = found.skill
    if skill.source_id != entry.source_id or found.derived.vouched_for or skill.pinned:
        return None
    reason = "it has become inactive in its source"
    draft.record(skill_id, "archive", cause="inactive", reason=reason, path=found.folder)
    return Result("add", "applied", skill_id, f"{reason}, so it goes to the archive", skill.name)
