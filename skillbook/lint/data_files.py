"""Check that a book's records, inbox entries and other data files parse."""

import json
from collections.abc import Iterator

from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import Record, parse_records
from skillbook.errors import InvalidError
from skillbook.lint.content import check_content, read_file, unreadable
from skillbook.lint.discovery import below
from skillbook.lint.finding import Finding, finding
from skillbook.store.layout import Layout
from skillbook.store.ledger import Ledger
from skillbook.store.parse_cache import ParseCache


class CheckedLedger(Ledger):
    """Reads every record once, and keeps what is wrong with them as findings, not as log lines."""

    def __init__(self, layout: Layout) -> None:
        super().__init__(layout, ParseCache(None))
        self.findings: list[Finding] = []
        self.by_file: dict[str, list[Record]] = {}
        for folder in ("evidence", "unmerged"):
            for path in _files(layout, folder, ".jsonl", self.findings):
                self.by_file[path] = self._checked(layout, path, is_evidence=folder == "evidence")

    def _read(self, path: str) -> list[Record]:
        return self.by_file.get(path, [])

    def _checked(self, layout: Layout, path: str, is_evidence: bool) -> list[Record]:
        shown = below(str(layout.root), path)
        try:
            data = layout.read(path) or b""
        except OSError as error:
            self.findings.append(unreadable(shown, error))
            return []
        records, faults = parse_records(data)
        lines = data.split(b"\n") if faults else []
        for line, cause in faults:
            if lines[line - 1].startswith((b"<<<<<<<", b"=======", b">>>>>>>", b"|||||||")):
                message = "a merge left a conflict marker here; delete it and keep both sides"
                self.findings.append(finding("conflict-marker", shown, line, message))
            else:
                message = f"this record is not counted, because {cause}; fix or delete the line"
                self.findings.append(finding("invalid-record", shown, line, message))
        for skill_id in {record.skill for record in records} if is_evidence else ():
            if (home := layout.evidence(skill_id)) != path:
                message = f"records of {skill_id} are in the wrong file; move them to {home}"
                self.findings.append(finding("invalid-record", shown, 1, message))
        return records


def check_data_files(layout: Layout) -> list[Finding]:
    findings: list[Finding] = []
    for path, data in _contents(layout, "inbox", ".yaml", findings):
        findings += check_content(path, data.decode(errors="replace"))
        try:
            InboxEntry.from_yaml(data)
        except InvalidError as error:
            findings.append(finding("invalid-inbox", path, 1, f"this file {error}"))
    for folder in ("runs", "sessions", "features", "state"):
        for path, data in _contents(layout, folder, ".json", findings):
            try:
                json.loads(data)
            except (ValueError, RecursionError) as error:
                message = "this file is not JSON; restore it from git history, or delete it"
                line = getattr(error, "lineno", 1)
                findings.append(finding("invalid-record", path, line, message))
    return findings


def _contents(
    layout: Layout, folder: str, suffix: str, findings: list[Finding]
) -> Iterator[tuple[str, bytes]]:
    for path in _files(layout, folder, suffix, findings):
        shown = below(str(layout.root), path)
        data = read_file(shown)
        if isinstance(data, Finding):
            findings.append(data)
        else:
            yield shown, data


def _files(layout: Layout, folder: str, suffix: str, findings: list[Finding]) -> list[str]:
    try:
        return [path for path in layout.files_in(layout.folder(folder)) if path.endswith(suffix)]
    except OSError as error:
        findings.append(unreadable(str(error.filename), error))
        return []
