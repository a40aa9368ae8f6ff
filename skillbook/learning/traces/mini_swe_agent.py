"""mini-swe-agent trajectories, with commands in code fences or as tool calls."""

import re
from pathlib import Path

from skillbook.domain.run import REPLY_TOOL, Run
from skillbook.learning.traces.messages import add_message
from skillbook.learning.traces.outcome import Outcome
from skillbook.learning.traces.report import instance_named_by, reported_outcome
from skillbook.learning.traces.text import Record, label, mapping, mappings, text_of
from skillbook.learning.traces.transcript import Transcript

_ACTION = re.compile(
    r"```(?:bash|mswea_bash_command)[ \t\r]*\n(.*?)\n```|<(?:mswea_)?bash_\w+>(.*?)</\w*bash_", re.S
)
_TASK = re.compile(r"<pr_description>(?:\s*Consider the following.*?:)?(.*?)</pr_desc", re.S)
_FORMAT_ERROR = re.compile(r"(?i)Please always provide|Format error|Tool call error")


def is_run(record: Record) -> bool:
    named = str(record.get("trajectory_format")).startswith("mini-swe-agent")
    return named or ("messages" in record and "exit_status" in mapping(record.get("info")))


def read_run(record: Record, path: Path) -> Run:
    transcript = Transcript(path, "mini-swe-agent", "mini-swe-agent")
    commands: list[str] = []
    for message in mappings(record.get("messages")):
        role, text = label(message.get("role")), text_of(message.get("content"))
        extra = mapping(message.get("extra"))
        if role == "user" and (
            extra.get("interrupt_type") == "FormatError" or _FORMAT_ERROR.match(text)
        ):
            transcript.call(None, REPLY_TOOL, {})
            transcript.answer(None, text, True)
        elif role in ("user", "exit") and commands:
            transcript.call(None, "bash", {"command": commands[0]})
            transcript.answer(None, text, text.startswith("The last command") or None)
        elif role == "user":
            transcript.say("user", task[1] if (task := _TASK.search(text)) else text)
        elif role == "exit":
            transcript.answer(None, text)
        else:
            add_message(transcript, message)
            for item in mappings(message.get("output")):  # A whole Responses API reply.
                add_message(transcript, item)
        writes_commands = role == "assistant" and not message.get("tool_calls")
        commands = _commands(text, extra) if writes_commands else []
    instance = str(record.get("instance_id") or instance_named_by(path))
    # "Submitted" only means that the agent stopped, and its own tests are not the benchmark's.
    return transcript.run(instance, reported_outcome(path, instance) or Outcome())


def _commands(text: str, extra: Record) -> list[str]:
    parsed = [str(action.get("command", "")) for action in mappings(extra.get("actions"))]
    return parsed or [fenced or tagged for fenced, tagged in _ACTION.findall(text)]
