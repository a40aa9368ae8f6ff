"""`skillbook hook EVENT --agent NAME [--book DIR] [--namespace NAME] [--user]`.

Agents' config files hold this command line, so it may grow but never change. It exits with 0
whatever happens, because 2 would block the user's prompt. `stop` and `end` have about a second,
so this module and those that it imports at the top use the standard library alone.
"""

import json
import os
import sys
from pathlib import Path

from skillbook.agents.hook_state import HookState, hooks_are_off
from skillbook.errors import InvalidError, NotFoundError
from skillbook.store.locate import find_book

EVENTS = ("start", "prompt", "stop", "end")
OPTIONS = ("--agent", "--book", "--namespace")
_USAGE = (
    f"usage: skillbook hook {'|'.join(EVENTS)} --agent NAME [--book DIR] [--namespace NAME]\n"
    "An agent runs this with its event as JSON on stdin. `skillbook install` sets it up."
)


class Call:
    """One run of a hook: its command line, and what the agent sent."""

    def __init__(self, argv: list[str]) -> None:
        # Unknown options pass, since a teammate's newer skillbook may have written them.
        words = [w for word in argv for w in word.split("=", 1 if word.startswith("--") else 0)]
        options = {name: words[words.index(name) + 1] for name in OPTIONS if name in words[:-1]}
        self.event = argv[0]
        self.agent = options.get("--agent") or os.environ.get("SKILLBOOK_AGENT") or "agent"
        self.namespace = options.get("--namespace") or os.environ.get("SKILLBOOK_NAMESPACE")
        self.named_book = options.get("--book")
        self.user_wide = "--user" in argv
        self.step = f"the {self.event} hook of {self.agent}"
        self.sent: dict[str, object] = {}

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


def run_hook(argv: list[str]) -> None:
    try:
        if not argv or argv[0] not in EVENTS or sys.stdin.isatty():
            print(_USAGE, file=sys.stderr, flush=True)
        else:
            _run(Call(argv), sys.stdin.buffer.read())
    finally:
        # Whatever was raised or could not be flushed. It also spares the model's slow teardown.
        os._exit(0)


def _run(call: Call, data: bytes) -> None:
    if hooks_are_off():
        return
    sent = _event_in(data)
    call.sent = sent or {}
    if "cursor_version" in call.sent:  # Cursor runs Claude Code's hooks, and is not that agent.
        return
    try:
        hook_state = HookState(call.find_book())
    except NotFoundError:
        return  # Most folders have no book.
    try:
        if sent is None:
            raise InvalidError("it was not sent a JSON object; run `skillbook install` again")
        hook_state.note_hook(call.agent)
        _handle(call, hook_state)
        hook_state.clear_failure(call.step)
    except Exception as error:
        hook_state.note_failure(call.step, error)


def _handle(call: Call, hook_state: HookState) -> None:
    if call.event in ("start", "prompt"):
        from skillbook.agents.briefing import brief

        brief(call, hook_state)
    elif transcript := call.text("transcript_path"):  # A session may keep none.
        path = call.folder / os.path.expanduser(transcript)
        hook_state.add(path, call.agent, call.namespace, ended=call.event == "end")
        if call.event == "end":
            hook_state.start_worker("learn")


def _event_in(data: bytes) -> dict[str, object] | None:
    try:
        sent = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return sent if isinstance(sent, dict) else None
