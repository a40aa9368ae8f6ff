import json
import os
import subprocess
import time

import filelock
import pytest

from skillbook import Book
from skillbook.agents.hooks.event import HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.queue import learn_due
from skillbook.agents.hooks.state import HookState
from skillbook.agents.hosts import HOSTS


@pytest.fixture
def project(tmp_path, git):
    """A code repository, at a path that needs quoting, with a book of its own."""
    top = tmp_path / "Ann's café app"
    top.mkdir()
    (top / "main.py").write_text("print()\n")
    git(top, "init")
    git(top, "add", ".")
    git(top, "commit", "-m", "Start")
    return top


@pytest.fixture
def book(project):
    return Book.init(project / ".skillbook")


@pytest.fixture
def files():
    """`files(folder)` is all that it holds outside git's and the book's own folders."""

    def read(top):
        found = {}
        for folder, folders, names in os.walk(top):
            folders[:] = set(folders) - {".git", ".skillbook"}
            for path in (top / folder / name for name in (*folders, *names)):
                found[path.relative_to(top).as_posix()] = path.is_file() and path.read_bytes()
        return found

    return read


@pytest.fixture
def hook(project):
    """Runs the command that `install` wrote, as the agent would, and gives the added context."""

    def call(event, agent="claude-code", **fields):
        host = HOSTS[agent]
        groups = json.loads(host.in_project(project).hooks.read_bytes())["hooks"]
        sent = {"hook_event_name": host.events[event], "cwd": str(project), **fields}
        done = subprocess.run(
            groups[host.events[event]][-1]["hooks"][0]["command"],
            shell=True,
            cwd=project,
            input=json.dumps(sent, default=str).encode(),
            capture_output=True,
        )
        assert done.returncode == 0
        if event in ("stop", "end"):
            assert done.stdout + done.stderr == b""
        if not done.stdout:
            return ""
        output = json.loads(done.stdout)["hookSpecificOutput"]
        assert output["hookEventName"] == host.events[event]
        return output["additionalContext"]

    return call


class HookedSession:
    """One session of an agent, whose hooks run in this process."""

    def __init__(self, book, folder, name, agent, **fields):
        self.book, self.agent = book, agent
        self.sent = {"session_id": name, "cwd": str(folder), **fields}

    def send(self, event, **fields):
        sent = HookEvent([event, "--agent", self.agent], {**self.sent, **fields})
        return handle(sent, HookState(self.book.path))

    def before(self, command, **fields):
        return self.send("tool", tool_name="Bash", tool_input={"command": command}, **fields)

    def run(self, command, error=None, **fields):
        """Gives all that the agent was told about the call. A denied call has no result."""
        before = self.before(command, **fields)
        if before.denial:
            return before.denial
        result = {"error": error} if error else {"tool_response": {"stdout": "done"}}
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return before.context + self.send("result", **call, **result, **fields).context

    def end(self):
        self.send("end")
        learn_due(self.book)
        assert HookState(self.book.path).failures() == []


@pytest.fixture
def session(project, book):
    def begin(name="one", agent="claude-code", folder=project, **fields):
        return HookedSession(book, folder, name, agent, **fields)

    return begin


@pytest.fixture
def until_learned():
    """Waits for the worker that a hook has started to empty the queue."""

    def wait(book):
        hook_state, deadline = HookState(book.path), time.monotonic() + 180
        while hook_state.queued():
            assert time.monotonic() < deadline and not hook_state.failures(), hook_state.failures()
            time.sleep(0.05)
        with filelock.FileLock(hook_state.folder / "queue.lock"):
            pass

    return wait


@pytest.fixture
def transcript(tmp_path):
    """A Claude Code session in which a push fails and is put right."""

    def write(session, outcome="failed", branch="fix-login", shown=""):
        error = (
            f"Exit code 128\nfatal: The current branch {branch} has no upstream branch.\n"
            "To push the current branch and set the remote as upstream, use\n\n"
            f"    git push --set-upstream origin {branch}\n"
        )
        calls = [
            ("Bash", {"command": "git push"}, error),
            ("Bash", {"command": f"git push --set-upstream origin {branch}"}, "* [new branch]"),
        ]
        if outcome:
            calls.append(("mcp__skillbook__finish_task", {"outcome": outcome}, "{}"))
        turns = [("user", f"Publish {branch} and get it merged.\n{shown}")]
        for number, (name, arguments, result) in enumerate(calls):
            use = {"type": "tool_use", "id": f"t{number}", "name": name, "input": arguments}
            answer = {"type": "tool_result", "tool_use_id": f"t{number}", "content": result}
            turns += [("assistant", [use]), ("user", [{**answer, "is_error": result == error}])]
        path = tmp_path / f"{session}.jsonl"
        lines = (
            {"type": role, "sessionId": session, "message": {"role": role, "content": content}}
            for role, content in turns
        )
        path.write_text("".join(json.dumps(line) + "\n" for line in lines))
        return path

    return write
