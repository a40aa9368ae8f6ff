"""Send a recorded session through the hooks, to see what they would have shown, and when.

The agent in the recording cannot react, so no vote is cast and the book stays as it is.
"""

import json
import os
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from skillbook import Book, Run, Tools
from skillbook.agents.hooks.agent_output import output_text
from skillbook.agents.hooks.event import HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.state import HookState
from skillbook.agents.install.gateway import TEXT
from skillbook.domain.run import map_strings
from skillbook.domain.skill_text import SkillText
from skillbook.learning.traces import read_runs

_STARTS_A_SUBAGENT = ("Task", "Agent", "spawn_agent")
_COMPACTION = re.compile(r'"(?:subtype|type)": ?"(?:compact_boundary|compacted)"')


class Delivered(NamedTuple):
    tokens: dict[str, int]
    """By the hook that added them."""
    before_turns: list[tuple[str, str]]
    """Each text that the person typed, and all that the agent had been given before it."""

    def given_before(self, turn: str) -> str:
        wanted = "".join(turn.split())
        found = (given for text, given in self.before_turns if wanted in "".join(text.split()))
        return next(found, "")


def count_tokens(text: str) -> int:
    """With a real tokenizer, since skillbook's own estimate errs high on purpose."""
    return len(_gpt2().encode(text).ids) if text else 0


@cache
def _gpt2() -> Any:
    return Tokenizer.from_file(hf_hub_download("openai-community/gpt2", "tokenizer.json")).compile()


def deliver(book: Book, session: Path, model: str) -> Delivered:
    """Each subagent and each compaction counts as one more playbook."""
    delivered, given, raw = Delivered({}, []), [], session.read_text("utf-8")
    recorded_in = re.search(r'"cwd": ?"([^"]+)"', raw)

    def moved(text: str) -> str:
        return text.replace(recorded_in[1], str(book.path)) if recorded_in else text

    def send(name: str, **fields: object) -> None:
        sent = {"session_id": session.stem, "cwd": str(book.path), **fields}
        event = HookEvent([name, "--agent", "claude-code"], sent)
        output = json.loads(output_text(event, handle(event, HookState(book.path))) or "{}")
        said = output.get("hookSpecificOutput", {})
        text = said.get("additionalContext", "") + said.get("permissionDecisionReason", "")
        delivered.tokens[name] = delivered.tokens.get(name, 0) + count_tokens(text)
        given.append("" if event.subagent else text)

    book.search("prepare the vectors", 1)  # As the worker does after learning.
    runs = [run for run in read_runs(session) if isinstance(run, Run) and not run.parent]
    with patch.dict(os.environ, SKILLBOOK_MODEL=model):
        send("start")
        for step in (step for run in runs for step in run.steps):
            if step.kind == "user":
                delivered.before_turns.append((step.text, "".join(given)))
                send("prompt", prompt=step.text)
            elif step.kind == "tool":
                call = {"tool_name": step.tool, "tool_input": map_strings(step.arguments, moved)}
                send("tool", **call)
                if step.tool in _STARTS_A_SUBAGENT:
                    send("subagent", agent_id=str(step.number))
                send("result", **call, **{"error" if step.failed else "tool_response": step.result})
        for _ in _COMPACTION.finditer(raw):
            send("start", source="compact")
    return delivered


def fixed_tokens(book: Book) -> tuple[int, int]:
    """What every session gets from `install`, and what the tools' definitions would add to that.

    Claude Code lists a server's tools by name, and loads a definition only when it is needed.
    """
    tools = Tools(book)
    names = " ".join(f"mcp__skillbook__{tool['function']['name']}" for tool in tools.schemas())
    listed = SkillText.parse(TEXT.encode()).front["description"]
    always = count_tokens(f"{tools.instructions}\n{names}\nskillbook: {listed}")
    return always, count_tokens(json.dumps(tools.schemas(), separators=(",", ":")))
