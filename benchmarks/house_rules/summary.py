"""The baseline that ACE argues against: one summary, which the model rewrites after each task."""

from collections.abc import Iterable
from typing import Any

from agent import Agent

from skillbook.learning.llm.interface import BadReplyError, Message
from skillbook.learning.llm.model import Model
from skillbook.learning.roles.excerpt import excerpt_of
from skillbook.learning.traces import parse_run

INSTRUCTIONS = """\
You keep the notes of an AI agent. Rewrite them after each task: keep what they say, and add what \
the task taught about the tool. Reply with the new notes and nothing else."""

# The model Reflector is shown this run as an example too.
EXAMPLE = (
    Message(
        "user",
        "Notes:\n- Use `python3`, not `python`.\n\nTask:\n"
        '1. user: "Add the requests package."\n'
        '2. shell "pip install requests" FAILED "error: no permission to write to /usr/lib"\n'
        '3. shell "pip install requests --user" gave "Installed requests"',
    ),
    Message(
        "assistant",
        "- Use `python3`, not `python`.\n- To add a package, run `pip install NAME --user`.",
    ),
)


def rewritten_summary(agent: Agent, writer: Model, tasks: Iterable[dict[str, Any]]) -> str:
    summary = ""
    for task in tasks:
        trace = excerpt_of(parse_run(agent(task, summary)), 4000).text
        request = Message("user", f"Notes:\n{summary or '(none yet)'}\n\nTask:\n{trace}")
        try:
            summary = writer.write(INSTRUCTIONS, [*EXAMPLE, request])
        except BadReplyError:
            continue  # The old summary stands.
    return summary
