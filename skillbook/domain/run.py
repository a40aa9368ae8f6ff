"""One attempt by an agent at a task: its steps and its outcome."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

RunStatus = Literal["success", "failed", "unknown", "running", "pending"]
Via = Literal["prompt", "queued", "rejection", "interrupt"]

LOGGED_SESSION = "hooks"
"""What hooks saw of a session whose agent keeps no transcript that can be read."""
SESSION_FORMATS = (
    *("claude-code", "codex", "gemini", "openclaw", "copilot", "pi", "opencode"),
    LOGGED_SESSION,
)
"""Transcripts of a person's work with an agent. They state no outcome, and grow when resumed."""

PYTHON_TASK = "task"
"""A run of `Book.task`. Its user may be anyone, so it is no session."""

# A harness that refuses a badly formed reply is recorded as a failed call of this tool.
REPLY_TOOL = "(reply)"


@dataclass(frozen=True, slots=True)
class Step:
    """A message, or a tool call paired with its result.

    In a session, a `user` step holds only what the person typed.
    """

    kind: Literal["user", "assistant", "tool"]
    text: str = ""
    tool: str = ""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    result: str | None = None  # None: the trace holds no result for this call
    failed: bool | None = None  # None: the trace does not say
    via: Via = "prompt"
    """How the person's words reached the agent. An answer to its question counts as a rejection."""
    number: int = field(default=0, compare=False)
    """Its place in the transcript, from 1, which stays the same as that grows. 0 if not known."""
    at: str = field(default="", compare=False)
    """The transcript's time stamp on the person's words, which a forked session copies."""

    def map_text(self, fn: Callable[[str], str]) -> "Step":
        mapped = replace(
            self,
            text=self.text and fn(self.text),
            tool=self.tool and fn(self.tool),
            arguments=map_strings(self.arguments, fn),
            result=self.result and fn(self.result),
        )
        return self if mapped == self else mapped  # A long run is then not held twice.


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    task: str
    status: RunStatus | None = None
    outcome_source: str | None = None
    format: str = "plain"
    agent: str | None = None
    steps: tuple[Step, ...] = ()
    parent: str | None = None
    """For a subagent's run, the ID of the session that started it."""

    @property
    def is_session(self) -> bool:
        return self.format in SESSION_FORMATS

    @property
    def key(self) -> str:
        """A hash of what happened, so a renamed, re-saved or relabelled run keeps its key."""
        digest = hashlib.sha256(json.dumps(_normalised(self.task)).encode())
        for step in self.steps:
            parts = [step.kind, step.text, step.tool, step.arguments, step.result or ""]
            line = json.dumps(map_strings(parts, _normalised), sort_keys=True, default=str)
            digest.update(line.encode())
        return digest.hexdigest()

    def map_text(self, fn: Callable[[str], str]) -> "Run":
        """The same run with `fn` applied to every text in it, tool arguments included."""
        return replace(
            self,
            id=fn(self.id),
            task=fn(self.task),
            agent=self.agent and fn(self.agent),
            parent=self.parent and fn(self.parent),
            steps=tuple(step.map_text(fn) for step in self.steps),
        )


def map_strings(value: Any, fn: Callable[[str], str]) -> Any:
    """Apply `fn` to every string in a JSON-like value, keys included."""
    if isinstance(value, str):
        return fn(value)
    if isinstance(value, Mapping):
        return {fn(str(key)): map_strings(item, fn) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [map_strings(item, fn) for item in value]
    return value


def _normalised(text: str) -> str:
    return text.replace("\r\n", "\n").strip()
