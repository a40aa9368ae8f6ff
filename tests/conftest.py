"""Every test gets a home and a git identity of its own, and keeps the user's model caches."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from skillbook import Book
from skillbook.cli.app import run

_CACHE = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")
_NAMED_DATA = os.environ.get("SKILLBOOK_TEST_DATA")
_DATA = Path(_NAMED_DATA or Path(__file__).parents[2] / "shared" / "data").resolve()


@pytest.fixture(autouse=True, scope="session")
def _isolated_session(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("SKILLBOOK_", "GIT_")) and not name.startswith("SKILLBOOK_TEST_"):
                patch.delenv(name)
        for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            patch.delenv(name, raising=False)
        patch.delenv("XDG_DATA_HOME", raising=False)
        patch.setenv("XDG_CACHE_HOME", _CACHE)
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        _move_home(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    return _move_home(monkeypatch, tmp_path_factory.mktemp("home"))


def _move_home(patch, folder):
    (folder / ".gitconfig").write_text(
        "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n"
        "[gc]\nautoDetach = false\n"  # Else git may pack while a test copies or checks the files.
    )
    patch.setenv("HOME", str(folder))
    patch.setenv("USERPROFILE", str(folder))
    return folder


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public skills, playbooks and runs. If it was named, it must be there."""
    if not _DATA.is_dir():
        if _NAMED_DATA:
            pytest.fail(f"SKILLBOOK_TEST_DATA names {_DATA}, which is not a folder")
        pytest.skip("the public test data is absent; SKILLBOOK_TEST_DATA names its folder")
    return _DATA


@pytest.fixture(scope="session")
def _new_book(tmp_path_factory, _isolated_session):
    return Book.init(tmp_path_factory.mktemp("new") / "book").path


@pytest.fixture
def book(tmp_path, _new_book):
    """A copy, which takes a fraction of the time of `Book.init`."""
    samples = shutil.ignore_patterns("*.sample")
    return Book.open(shutil.copytree(_new_book, tmp_path / "book", ignore=samples))


@pytest.fixture(scope="session")
def git():
    """`git(folder, *arguments)` gives the output, and fails the test if git fails."""

    def call(folder, *arguments, check=True):
        done = subprocess.run(["git", *arguments], cwd=folder, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done.stdout.strip()

    return call


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch, tmp_path):
    """`cli(*arguments, cwd=)` runs the command line in this process."""
    import logging

    logger = logging.getLogger("skillbook")

    def call(*arguments, cwd=None):
        with monkeypatch.context() as patch:
            patch.chdir(cwd or tmp_path)
            patch.setattr(logger, "handlers", [])
            patch.setattr(logger, "propagate", True)
            capsys.readouterr()
            code = run([str(argument) for argument in arguments])
        return Ran(code, *capsys.readouterr())

    return call


@pytest.fixture(scope="session")
def program():
    """The command line as a process of its own: `[*program, "list"]`."""
    return [sys.executable, "-m", "skillbook"]
