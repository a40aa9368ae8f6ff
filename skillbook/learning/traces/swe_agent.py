"""SWE-agent `.traj` files: a `trajectory` of actions and observations."""

import re
from pathlib import Path

from skillbook.domain.run import Run
from skillbook.learning.traces.report import instance_named_by, reported_outcome
from skillbook.learning.traces.text import Record, mappings, text_of
from skillbook.learning.traces.transcript import Transcript

# The harness's own commands share the action line with the shell's.
_OWN_COMMAND = re.compile(
    r"(create|edit|insert|open|goto|scroll_up|scroll_down|find_file|search_dir|search_file|submit"
    r"|str_replace_editor(?: view)?)(?:\s+(.*))?",
    re.S,
)
_TASK = re.compile(r"ISSUE:\s(.*?)\sINSTRUCTIONS:|<pr_description>(.*?)</pr_description>", re.S)


def is_run(record: Record) -> bool:
    return any("action" in step for step in mappings(record.get("trajectory")))


def read_run(record: Record, path: Path) -> Run:
    transcript = Transcript(path, "swe-agent", "swe-agent")
    transcript.say("user", _task(record))
    for step in mappings(record["trajectory"]):
        transcript.say("assistant", step.get("thought"))
        action, observation = text_of(step.get("action")).strip(), text_of(step.get("observation"))
        if not action:
            continue
        if own := _OWN_COMMAND.fullmatch(action):
            transcript.call(None, "view" if own[1].endswith("view") else own[1], own[2])
        else:
            transcript.call(None, "bash", {"command": action})
        refused = observation.startswith("Your proposed edit has introduced")
        transcript.answer(None, observation, refused or None)
    instance = instance_named_by(path)
    return transcript.run(instance, reported_outcome(path, instance))


def _task(record: Record) -> str:
    for message in mappings(record.get("history")):
        if message.get("role") == "user" and not message.get("is_demo"):
            text = text_of(message.get("content"))
            return (found[1] or found[2]) if (found := _TASK.search(text)) else text
    return ""
