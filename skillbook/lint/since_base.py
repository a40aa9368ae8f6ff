"""Find what was deleted since a base commit, and the text that came without passing the gate."""

import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillbook.curation.gate.agent_limits import dropped_share
from skillbook.curation.gate.proposal import added_lines
from skillbook.domain.derived_state import derive_state
from skillbook.domain.fields import skill_fields
from skillbook.domain.policy import Policy
from skillbook.domain.record import parse_records
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.errors import GitError
from skillbook.git.runner import Git
from skillbook.lint.data_files import CheckedLedger
from skillbook.lint.discovery import SKILL_FILE_NAMES, below
from skillbook.lint.finding import Finding, finding
from skillbook.lint.skill_file import SkillFile
from skillbook.recall.search.resources import SearchResources
from skillbook.store.layout import Layout, is_within
from skillbook.store.rejected_wording import RejectedWording
from skillbook.store.store import Store


@dataclass(frozen=True, slots=True)
class _BaseCommit:
    name: str
    files: dict[str, bytes]
    """What the files that have changed or gone held at the base."""
    unchanged: set[str]
    caveat: str


def changes_in_book(
    layout: Layout,
    ref: str,
    files: list[SkillFile],
    ledger: CheckedLedger,
    rejected: RejectedWording,
) -> Iterator[Finding]:
    def holds_records(path: str) -> bool:
        folders = map(layout.folder, ("evidence", "unmerged"))
        return path.endswith(".jsonl") and any(is_within(path, folder) for folder in folders)

    root = str(layout.root)
    base = _read_base(root, ref, lambda path: holds_records(path) or bool(layout.state_of(path)))
    present = {record.id for records in ledger.by_file.values() for record in records}
    recorded_before: set[str] = set()
    for path in filter(holds_records, base.files):
        ids = [record.id for record in parse_records(base.files[path])[0]]
        recorded_before.update(ids)
        if lost := [record_id for record_id in ids if record_id not in present]:
            message = (
                f"{len(lost)} of the records that this file has at {base.name} are gone, such as "
                f"{lost[0]}; put them back, and use `skillbook undo` to reverse a change"
            )
            yield finding("lost-record", below(root, path), 1, message + base.caveat)
    since_base = {
        record.id
        for path, records in ledger.by_file.items()
        if path not in base.unchanged
        for record in records
    } - recorded_before
    current = _CurrentFiles(files)
    earlier: dict[str, Skill] = {}
    for inner in (path for path in base.files if not holds_records(path)):
        path = below(root, inner)
        before = _skill(path, base.files[inner])
        after = current.of(before)
        if after:
            earlier[after.path] = before
        if after is None and derive_state(ledger.records(before.id)).withdrawn:
            continue
        if after is None:
            message = (
                f"{before.name} is in {base.name} but is gone with no tombstone; put it back, "
                "or run `skillbook commit` on this branch to reject it"
            )
            yield finding("missing-tombstone", path, 1, message + base.caveat)
        elif share := _large_loss(before, after, layout.config.policy):
            records = (r for r in ledger.records(before.id) if r.id in since_base)
            on_record = any(r.kind == "edit" and "body" in r.get("changes", ()) for r in records)
            yield _dropped(after, share, base, warn=on_record)

    def is_gated(file: SkillFile) -> bool:
        records = [
            r for r in ledger.records(file.skill.id if file.skill else "") if r.id in since_base
        ]
        return any(r.kind in ("origin", "edit", "approve") for r in records)

    same = {below(root, path) for path in base.unchanged}
    changed = (file for file in files if file.state == "live" and file.path not in same)
    ungated = [(earlier.get(file.path), file) for file in changed if not is_gated(file)]
    yield from _near_tombstones(layout, ungated, files, rejected)


def changes_in_folder(
    top: str, ref: str, files: list[SkillFile], books: list[str]
) -> Iterator[Finding]:
    """Outside a book there are no records and no tombstones to look for."""
    root = top if os.path.isdir(top) else os.path.dirname(top) or "."
    base = _read_base(root, ref, lambda path: posixpath.basename(path) in SKILL_FILE_NAMES)
    current = _CurrentFiles(files)
    for inner, data in base.files.items():
        path = below(root, inner)
        in_book = any(path.startswith(book + os.sep) for book in books)
        if in_book or (root != top and path != top):
            continue
        before = _skill(path, data)
        after = current.of(before)
        if after is None:
            message = f"{before.name} is in {base.name} but is gone; put it back unless intended"
            yield finding("missing-tombstone", path, 1, message + base.caveat, warn=True)
        elif share := _large_loss(before, after, Policy()):
            yield _dropped(after, share, base, warn=True)


def _large_loss(before: Skill, after: SkillFile, policy: Policy) -> float:
    if not after.skill or after.state != "live":
        return 0
    share = dropped_share(before.lesson.text, after.skill.lesson.text)
    return share if share > policy.max_drop else 0


def _dropped(file: SkillFile, share: float, base: _BaseCommit, *, warn: bool) -> Finding:
    line = file.source.count("\n", 0, file.text.body_start) + 1 if file.text else 1
    remedy = (
        "check that this is intended" if warn else "undo that, or make it with `skillbook update`"
    )
    message = f"an edit drops {share:.0%} of the words that this has in {base.name}; {remedy}"
    return finding("dropped-text", file.path, line, message + base.caveat, warn=warn)


def _read_base(root: str, ref: str, wanted: Callable[[str], bool]) -> _BaseCommit:
    git = Git(Path(root).resolve())
    commit = git.resolve(ref)
    if commit is None:
        raise GitError(f"--base {ref} names no commit in {git.root}; check it, or fetch it first")
    fork = git.merge_base(commit, "HEAD")
    options = ("-z", "--name-only", "--no-renames", "--relative", "--diff-filter=a")
    paths = list(filter(wanted, git.fields("diff", *options, fork or commit, "--")))
    tree = git.tree(fork or commit)
    blobs = git.blobs(tree[path].sha for path in paths)
    caveat = "" if fork else f" (with no merge base here, {ref} may just be ahead; fetch more)"
    files = {path: blobs.get(tree[path].sha, b"") for path in paths}
    return _BaseCommit(ref, files, tree.keys() - files.keys(), caveat)


def _skill(path: str, data: bytes) -> Skill:
    name = os.path.basename(os.path.dirname(os.path.abspath(path)))
    try:
        return Skill(**skill_fields(SkillText.parse(data), name), path=path)
    except SkillTextError:
        return Skill(id="", name=name, description="", body="", path=path)


class _CurrentFiles:
    """Where a skill is now. One that had no ID is known by its path, its name or its text."""

    def __init__(self, files: list[SkillFile]) -> None:
        self._files: dict[tuple[str, str], SkillFile] = {}
        for file in reversed(files):  # live files come first, and win
            folder = os.path.basename(os.path.dirname(file.path))
            self._files["path", file.path] = self._files["name", folder] = file
            if file.skill:
                for key in ("id", "name", "body"):
                    self._files[key, getattr(file.skill, key)] = file

    def of(self, before: Skill) -> SkillFile | None:
        in_place = self._files.get(("path", before.path))
        if in_place and not in_place.skill:
            return in_place  # unreadable now, which is a finding of its own
        keys = ("id",) if before.id else ("path", "name", "body")
        known = ((key, getattr(before, key)) for key in keys if getattr(before, key))
        return next((self._files[key] for key in known if key in self._files), None)


def _near_tombstones(
    layout: Layout,
    ungated: Sequence[tuple[Skill | None, SkillFile]],
    files: Sequence[SkillFile],
    rejected: RejectedWording,
) -> Iterator[Finding]:
    """`ungated` are the live files whose change has no record, each with what it was before."""
    if not (ungated and rejected):
        return
    from skillbook.curation.gate.similarity import SimilarityCheck

    live = {f.skill.id: f.skill.lesson.text for f in files if f.skill and f.state == "live"}
    check = SimilarityCheck(SearchResources(Store(layout.root)).vectors, live, rejected.texts)
    for before, file in ungated:
        if not (skill := file.skill) or any(f.rule == "live-tombstone" for f in file.findings):
            continue
        old = f"{before.description}\n\n{before.lesson.text}" if before else ""
        new = added_lines(old, f"{skill.description}\n\n{skill.lesson.text}").strip()
        near = check.near_rejected(new, replacing=skill.id) if new else None
        if near and rejected.applies(near.id, skill):
            message = (
                f"text that did not pass the gate is close to the tombstone {near.id}; compare "
                f"them with `skillbook why {near.id}`"
            )
            yield finding("near-tombstone", file.path, 1, message)
