import json

import pytest

from skillbook import Book


class Project:
    def __init__(self, top, git):
        self.top, self._git = top, git

    def git(self, *arguments):
        return self._git(self.top, *arguments)

    def write(self, files):
        """None deletes a file, and a dict is the scripts of a package.json."""
        for name, text in files.items():
            path = self.top / name
            path.parent.mkdir(parents=True, exist_ok=True)
            if text is None:
                self.git("rm", "-rq", name)
            else:
                data = json.dumps({"scripts": text}) if isinstance(text, dict) else text
                path.write_bytes(data.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-qm", "Change")

    def rename(self, old, new):
        (self.top / new).parent.mkdir(parents=True, exist_ok=True)
        self.git("mv", old, new)
        self.commit()


@pytest.fixture
def project(tmp_path, git, monkeypatch):
    made = Project(tmp_path / "café app", git)
    made.top.mkdir()
    made.git("init")
    made.commit({"scripts/test.sh": "pytest\n", "package.json": {"check": "eslint src"}})
    monkeypatch.chdir(made.top)
    return made


@pytest.fixture
def book(project):
    return Book.init(project.top / ".skillbook")
