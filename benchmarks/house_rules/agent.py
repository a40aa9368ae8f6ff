"""The agent under test: a model that types depot commands and reads what comes back."""

import os
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from depot import USAGE
from tasks import TEST_NAMES, TRAINING_NAMES

from skillbook.learning.llm.interface import BadReplyError, Message
from skillbook.learning.llm.model import Model

NAMES = sorted([*TRAINING_NAMES, *TEST_NAMES, "coupons", "photos", "cache"])

INSTRUCTIONS = f"""\
You operate the command-line tool depot. Usage:
{USAGE}

The services and databases: {", ".join(NAMES)}.

Reply with one shell command and nothing else."""

# A small model has to be shown a reply, a retry and the use of a note. No task uses `probe`.
EXAMPLES = (
    Message("user", "Task: Probe port 80 of the coupons service."),
    Message("assistant", "depot probe coupons --port 80"),
    Message(
        "user",
        "Task: Probe cache on 6379.\n\n`depot probe 6379 cache` failed:\n"
        "depot: error: unrecognized arguments: cache\nusage: depot probe SERVICE --port PORT\n"
        "Write the corrected command.",
    ),
    Message("assistant", "depot probe cache --port 6379"),
    Message(
        "user",
        "Notes:\n## pitfalls\n[pit-7k2m9x4qwe] helpful=0 harmful=0 candidate :: Pass `--wait 5` to "
        "`depot probe`. The command that worked: `depot probe <value> --port <port> --wait 5`."
        "\n\nTask: We need photos probed on 53.",
    ),
    Message("assistant", "depot probe photos --port 53 --wait 5"),
)


@dataclass(frozen=True)
class Agent:
    model: Model
    tries: int

    def __call__(self, task: dict[str, Any], playbook: str) -> dict[str, Any]:
        """The answer is what depot printed, and the status is its exit status: no label is used."""
        notes = f"Notes:\n{playbook.strip()}\n\n" if playbook.strip() else ""
        request = f"{notes}Task: {task['task']}"
        trace: list[dict[str, Any]] = [{"role": "user", "content": task["task"]}]
        for turn in range(self.tries):
            command = self._next_command(request)
            code, output = run_depot(command)
            call = {"id": str(turn), "name": "shell", "arguments": {"command": command}}
            trace += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": str(turn), "content": output, "exit_code": code},
            ]
            if code == 0:
                break
            # Shown its refused command as a turn of the chat, a small model says it again.
            request += f"\n\n`{command}` failed:\n{output}\nWrite the corrected command."
        return {"answer": output, "messages": trace, "status": "failed" if code else "success"}

    def _next_command(self, request: str) -> str:
        try:
            reply = self.model.write(INSTRUCTIONS, [*EXAMPLES, Message("user", request)])
        except BadReplyError:
            return "(no command)"
        found = re.search(r"(?:\w+=\S+ +)*depot [^`\n]*", reply)
        return (found[0] if found else reply.splitlines()[0]).strip()


def run_depot(command: str) -> tuple[int, str]:
    """A model wrote the command, so no shell sees it and only depot can be started."""
    try:
        words = shlex.split(command)
    except ValueError as error:
        return 2, f"sh: syntax error: {error}"
    env = dict(os.environ)
    while words and (setting := re.fullmatch(r"(\w+)=(.*)", words[0])):
        env |= {setting[1]: setting[2]} if setting[1].startswith("DEPOT_") else {}
        del words[0]
    if words[:1] != ["depot"]:
        return 127, f"sh: {words[0] if words else ''}: command not found"
    tool = [sys.executable, "-S", Path(__file__).with_name("depot.py"), *words[1:]]
    done = subprocess.run(tool, env=env, capture_output=True, text=True)
    return done.returncode, (done.stdout + done.stderr).strip()
