"""Run a command to its end, or stop it and its children."""

import atexit
import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.learning.llm.interface import SetupError

NO_HOOKS = {"SKILLBOOK_HOOKS": "off"}


class FinishedProcess(NamedTuple):
    code: int | None
    """None if it ran out of time."""
    stdout: str
    stderr: str

    @property
    def last_words(self) -> str:
        return " ".join((self.stderr.strip() or self.stdout).split())[-300:]


def run_command(
    command: str | Sequence[str],
    stdin: str,
    timeout: float,
    env: Mapping[str, str] | None = None,
    cwd: str | None = None,
) -> FinishedProcess:
    """A string is a line for the shell, as the user typed it. No task's text is ever put in it."""
    try:
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={**os.environ, **(env or {})},
            cwd=cwd,
            start_new_session=True,
        )
    except OSError as error:
        raise SetupError(f"cannot run {command!r}: {error.strerror}; check the command") from None
    # Ctrl-C reaches neither another session nor the thread that waits for it.
    atexit.register(stop := partial(_stop, process))
    with process:
        try:
            stdout, stderr = process.communicate(stdin, timeout)
        except subprocess.TimeoutExpired:
            _stop(process)
            return FinishedProcess(None, "", f"no answer in {timeout:g} seconds")
        except BaseException:
            _stop(process)
            raise
        finally:
            atexit.unregister(stop)
    return FinishedProcess(process.returncode, stdout, stderr)


def run_with_task(
    command: str, stdin: str, task: Mapping[str, Any], timeout: float
) -> FinishedProcess:
    """The task goes in a file, because it can be too long for the environment."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "task.json")
        path.write_text(json.dumps(task, default=str), encoding="utf-8")
        # An agent's hooks would show it the live book, also on the side that is to have none.
        env = {"SKILLBOOK_TASK_FILE": str(path), **NO_HOOKS}
        return run_command(command, stdin, timeout, env)


def refuse_if_missing(command: str, finished: FinishedProcess) -> None:
    """The shells' exit codes for a program that is absent or cannot be run."""
    if finished.code in (126, 127, 9009):
        raise SetupError(f"cannot run {command!r}: {finished.last_words}; check the command")


def _stop(process: "subprocess.Popen[str]") -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    else:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
