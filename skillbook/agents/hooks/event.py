"""What a hook is told, and what it answers."""

import os
from pathlib import Path

from skillbook.store.locate import find_book

EVENTS = ("start", "subagent", "prompt", "tool", "result", "stop", "end")
"""`tool` comes before a tool call and `result` after it. `stop` ends a turn, `end` a session."""
OPTIONS = ("--agent", "--book", "--namespace")


# These are plain classes, because importing dataclasses would slow every hook.
class HookEvent:
    """A hook's command line, and the JSON object that the agent sent."""

    def __init__(self, argv: list[str], sent: dict[str, object]) -> None:
        # Unknown options pass, since a teammate's newer skillbook may have written them.
        words = [w for word in argv for w in word.split("=", 1 if word.startswith("--") else 0)]
        options = {name: words[words.index(name) + 1] for name in OPTIONS if name in words[:-1]}
        self.name = argv[0]
        self.agent = options.get("--agent") or os.environ.get("SKILLBOOK_AGENT") or "agent"
        self.namespace = options.get("--namespace") or os.environ.get("SKILLBOOK_NAMESPACE")
        self.named_book = options.get("--book")
        self.user_wide = "--user" in argv
        self.sent = sent
        self.session = self.text("session_id")
        self.subagent = self.text("agent_id")
        """Empty in the main conversation."""
        self.source = self.text("source")
        """Why a session starts: `startup`, `resume`, `clear` or `compact`."""
        self.prompt = self.text("prompt")
        self.transcript = self.text("transcript_path")
        self.tool = self.text("tool_name")
        self.arguments = given if isinstance(given := sent.get("tool_input"), dict) else {}
        self.output = self.text("error")
        """The text that a tool gave back."""
        self.failed: bool | None = True if self.output else None
        """None if the agent does not say."""
        self.takes_context_before_tool = True
        """False for an agent that ignores added text until the tool has run."""

    def __str__(self) -> str:
        return f"the {self.name} hook of {self.agent}"

    def text(self, key: str) -> str:
        value = self.sent.get(key)
        return value if isinstance(value, str) else ""

    @property
    def folder(self) -> Path:
        return Path(self.text("cwd")) if os.path.isdir(self.text("cwd")) else Path.cwd()

    def find_book(self) -> Path:
        """A relative `--book` starts at the project's top, wherever the agent has moved to."""
        if not self.named_book:
            return find_book(start=self.folder)
        named = Path(self.named_book).expanduser()
        places = (folder / named for folder in (self.folder, *self.folder.parents))
        return find_book(next(filter(os.path.isdir, places), named))


class HookReply:
    def __init__(
        self, context: str = "", job: str | None = None, *, denial: str = "", notice: str = ""
    ) -> None:
        self.context = context
        """Text for the agent."""
        self.job = job
        """What a background worker should do: `learn` or `embed`."""
        self.denial = denial
        """Why the tool call must not run."""
        self.notice = notice
        """One line for the person."""
