"""What a hook is told, and what it answers."""

import os
from pathlib import Path

from skillbook.store.locate import find_book

EVENTS = ("start", "prompt", "stop", "end")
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
    def __init__(self, context: str = "", job: str | None = None) -> None:
        self.context = context
        """Text for the agent."""
        self.job = job
        """What a background worker should do: `learn` or `embed`."""
