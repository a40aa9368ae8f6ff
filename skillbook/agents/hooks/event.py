"""What a hook is told, and what it answers."""

import os
from functools import cached_property
from pathlib import Path

from skillbook.agents.hooks import agent_input
from skillbook.git.repository import Repository, find_repository
from skillbook.store.locate import find_book, find_book_or_personal

EVENTS = ("start", "subagent", "prompt", "tool", "result", "stop", "end")
"""`tool` comes before a tool call and `result` after it. `stop` ends a turn, `end` a session."""
OPTIONS = ("--agent", "--book", "--namespace")

# Their transcripts are in no format that skillbook reads.
_WITHOUT_TRANSCRIPT = ("copilot", "cursor", "opencode")
_WITHOUT_CONTEXT_BEFORE_TOOL = ("gemini", "cursor", "opencode")


# These are plain classes, because importing dataclasses would slow every hook.
class HookEvent:
    """A hook's command line, and the JSON object that the agent sent."""

    def __init__(self, argv: list[str], sent: dict[str, object]) -> None:
        # Unknown options pass, since a teammate's newer skillbook may have written them.
        words = [w for word in argv for w in word.split("=", 1 if word.startswith("--") else 0)]
        options = {name: words[words.index(name) + 1] for name in OPTIONS if name in words[:-1]}
        self.name = argv[0]
        self.installed_for = options.get("--agent") or os.environ.get("SKILLBOOK_AGENT") or "agent"
        self.agent = agent_input.running_agent(self.installed_for, sent)
        self.namespace = options.get("--namespace") or os.environ.get("SKILLBOOK_NAMESPACE")
        self.named_book = options.get("--book")
        self.user_wide = "--user" in argv
        self.sent = sent
        # To Copilot a subagent is a session of its own.
        parent = self.text("parent_agent_id") if self.agent == "copilot" else ""
        self.session = parent or self.text("conversation_id", "session_id", "sessionId")
        self.subagent = self.text("agent_id")
        """Empty in the main conversation."""
        self.source = "startup" if self.text("source") in ("", "new") else self.text("source")
        """Why a session starts: `startup`, `resume`, `clear` or `compact`."""
        self.prompt = agent_input.typed_prompt(sent)
        self.transcript = "" if self.agent in _WITHOUT_TRANSCRIPT else self.text("transcript_path")
        self.tool = self.text("tool_name")
        self.arguments = agent_input.tool_arguments(sent)
        result = agent_input.tool_result(self.agent, sent) if self.name == "result" else ("", None)
        self.output = result[0]
        """The text that a tool gave back."""
        self.failed = result[1]
        """None if the agent does not say."""
        self.takes_context_before_tool = self.agent not in _WITHOUT_CONTEXT_BEFORE_TOOL
        """False for an agent that ignores added text until the tool has run."""

    def __str__(self) -> str:
        return f"the {self.name} hook of {self.agent}"

    def text(self, *keys: str) -> str:
        return agent_input.text_in(self.sent, *keys)

    @property
    def folder(self) -> Path:
        folder = agent_input.working_folder(self.sent)
        return Path(folder).absolute() if os.path.isdir(folder) else Path.cwd()

    @cached_property
    def project(self) -> Repository | None:
        return find_repository(self.folder)

    def find_book(self) -> Path:
        """A relative `--book` starts at the project's top, wherever the agent has moved to."""
        if not self.named_book:
            return find_book_or_personal(start=self.folder)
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
