import subprocess
from pathlib import Path

import pytest

from skillbook.domain.ids import new_id, now
from skillbook.domain.record import Record, format_records
from skillbook.domain.splice import render
from skillbook.lint import lint
from skillbook.store.config import Config
from skillbook.store.layout import Layout


class Folder:
    """Writes skills and records by hand, as a person or a bad merge would."""

    def __init__(self, root: Path):
        self.root = root

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def skill(self, name, body="Add jitter to cache TTLs.", at=None, **metadata):
        metadata = {"section": "pitfalls", **{k.replace("_", "-"): v for k, v in metadata.items()}}
        text = render(name, "Use it with caches.", metadata, body)
        return self.write(at or f"skills/{name}/SKILL.md", text.data)

    def evidence(self, skill_id):
        return self.root / Layout(self.root, Config()).evidence(skill_id)

    def record(self, skill_id, kind, into=None, **details):
        record = Record(new_id("r"), skill_id, kind, now(), "person:ada", details)
        file = self.root / into if into else self.evidence(skill_id)
        self.write(file, (file.read_bytes() if file.exists() else b"") + format_records([record]))
        return record.id

    def git(self, *args):
        identity = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"]
        command = ["git", *identity, "-c", "commit.gpgsign=false", *map(str, args)]
        return subprocess.run(command, cwd=self.root, check=True, capture_output=True).stdout

    def commit(self):
        if not (self.root / ".git").exists():
            self.git("init", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-m", "Change")

    def rules(self, path=".", **options):
        return [finding.rule for finding in lint(self.root / path, **options)]

    def places(self, path=".", **options):
        return [
            (found.rule, Path(found.path).relative_to(self.root).as_posix(), found.line)
            for found in lint(self.root / path, **options)
        ]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "top")


@pytest.fixture
def shelf(folder):
    """A book with one skill, `jitter`, that has one helpful vote."""
    folder.write("skillbook.toml", "format = 1\n")
    folder.skill("jitter", id="pit-1", helpful="1", harmful="0")
    folder.record("pit-1", "origin")
    folder.record("pit-1", "vote", vote="helpful")
    return folder
