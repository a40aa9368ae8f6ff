"""A project in which a real agent talks to the mock model, with nothing of the user's."""

import os
import shutil
import subprocess
import sysconfig
import time

import filelock
import pytest

from skillbook import Book
from skillbook.agents.hooks.state import HookState
from tests.end_to_end.command_lines import COMMAND_LINES
from tests.end_to_end.mock_model import MockModel

_CHOSEN = os.environ.get("SKILLBOOK_TEST_AGENTS", "").split() or list(COMMAND_LINES)
_LEDGER = """#!/bin/sh
echo "$*" >> ran.log
case "$*" in *--memo*) echo posted ;; *) echo "error: a posting needs a memo" >&2; exit 2 ;; esac
"""


def pytest_generate_tests(metafunc):
    """A test is for every agent, or for those that its `agents` mark names."""
    mark = metafunc.definition.get_closest_marker("agents")
    metafunc.parametrize("agent", mark.args if mark else COMMAND_LINES)


def pytest_collection_modifyitems(items):
    items[:] = [item for item in items if item.callspec.params["agent"] in _CHOSEN]


class Workplace:
    def __init__(self, agent, home, top):
        self.agent, self.calls = agent, COMMAND_LINES[agent]
        self.project, self.worktree = top / "project", top / "worktree"
        self.model = MockModel()
        # Never the user's own copy of an agent, which may be logged in.
        programs = os.environ.get("SKILLBOOK_TEST_AGENT_PATH", "")
        if not shutil.which(self.calls.command[0], path=programs):
            pytest.fail(f"{agent} is not installed for the tests; run `make end-to-end`")
        node = os.path.dirname(shutil.which("node"))
        (top / "tmp").mkdir()
        self.variables = {
            "HOME": str(home),
            "PATH": f"{programs}:{sysconfig.get_path('scripts')}:/usr/bin:/bin:{node}",
            "TMPDIR": str(top / "tmp"),
            "LANG": "C.UTF-8",
            "HF_HOME": os.environ.get("HF_HOME") or f"{os.environ['XDG_CACHE_HOME']}/huggingface",
            "HF_HUB_OFFLINE": "1",
            "DO_NOT_TRACK": "1",
            **self.calls.configure(home, self.model.url, (self.project, self.worktree)),
        }
        self.project.mkdir()
        (self.project / "ledger").write_text(_LEDGER)
        (self.project / "ledger").chmod(0o755)
        self.run("sh", "-c", "git init && git add . && git commit -m Start")
        self.book = Book.init(self.project / ".skillbook")

    def run(self, *words, folder=None):
        done = subprocess.run(
            words,
            cwd=folder or self.project,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def talk(self, prompt, *script, folder=None):
        self.model.script, self.model.requests = [*script, "Done."], []
        self.run(*self.calls.command, prompt, folder=folder)
        assert self.model.script == []

    def session(self, prompt, *script, folder=None):
        """The text of each request that reached the model, once the session has been learned."""
        self.talk(prompt, *script, folder=folder)
        state, deadline = HookState(self.book.path), time.monotonic() + 120
        while state.queued():
            assert time.monotonic() < deadline and not state.failures(), state.failures()
            time.sleep(0.1)
        with filelock.FileLock(state.folder / "queue.lock"):
            return self.model.requests

    def postings(self):
        """The arguments of each `./ledger` that really ran."""
        log = self.project / "ran.log"
        return log.read_text().splitlines() if log.exists() else []


@pytest.fixture
def place(agent, home, tmp_path):
    workplace = Workplace(agent, home, tmp_path)
    with workplace.model:
        yield workplace
        workplace.model.shutdown()
