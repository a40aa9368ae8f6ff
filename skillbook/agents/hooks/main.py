"""The process behind `skillbook hook EVENT --agent NAME [--book DIR] [--namespace NAME] [--user]`.

Agents' config files hold this command line, so it may grow but never change. It exits with 0
whatever happens, because 2 would block the user's prompt. `stop` and `end` have about a second,
so this module and those that it imports at the top use the standard library alone.
"""

import _thread  # Importing `threading` would slow every hook.
import gc
import json
import os
import sys
import time

from skillbook.agents.hooks.agent_output import output_text
from skillbook.agents.hooks.duplicates import another_hook_answers
from skillbook.agents.hooks.event import EVENTS, HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.state import HookState, hooks_are_off
from skillbook.errors import InvalidError, NotFoundError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pathlib import Path

# Under the time-outs that `install` sets.
_MOST_SECONDS = {"start": 12, "subagent": 12, "prompt": 12, "tool": 4, "result": 4}
_USAGE = (
    f"usage: skillbook hook {'|'.join(EVENTS)} --agent NAME [--book DIR] [--namespace NAME]\n"
    "An agent runs this with its event as JSON on stdin. `skillbook install` sets it up."
)


def run_hook(argv: list[str]) -> None:
    gc.disable()  # The process is too short to gain from collecting.
    try:
        if not argv or argv[0] not in EVENTS or sys.stdin.isatty():
            print(_USAGE, file=sys.stderr, flush=True)
        else:
            _run(argv, _object_in(sys.stdin.buffer.read()))
    finally:
        # Whatever was raised or could not be flushed. It also spares the model's slow teardown.
        os._exit(0)


def _run(argv: list[str], sent: dict[str, object] | None) -> None:
    event = HookEvent(argv, sent or {})
    # Copilot reports a subagent's brief and its last words as it does the person's turn.
    is_subagents_turn = event.subagent and event.name in ("prompt", "stop")
    if hooks_are_off() or is_subagents_turn or another_hook_answers(event):
        return
    try:
        state = HookState(_book_for(event))
    except NotFoundError:
        return  # Most folders have no book.
    try:
        if sent is None:
            raise InvalidError("it was not sent a JSON object; run `skillbook install` again")
        state.note_hook(event.agent)
        if event.name in _MOST_SECONDS:
            _limit_time(event, state)
        reply = handle(event, state)
        print(output_text(event, reply), end="", flush=True)
        if reply.job:
            state.start_worker(reply.job)
        state.clear_failure(str(event))
    except Exception as error:
        state.note_failure(str(event), error)


def _book_for(event: HookEvent) -> "Path":
    """A rule that is marked as the user's own needs no project, so it makes the personal book."""
    try:
        return event.find_book()
    except NotFoundError:
        if event.named_book or event.name != "prompt" or "remember" not in event.prompt.lower():
            raise
        from skillbook.text.remember import remembered_rules

        if not any(remembered_rules(event.prompt).values()):
            raise
    from skillbook.curation.personal import create_personal_book

    return create_personal_book()


def _limit_time(event: HookEvent, state: HookState) -> None:
    def give_up(seconds: int) -> None:
        time.sleep(seconds)
        cause = f"it took over {seconds} seconds; run `skillbook search x` to fill the caches"
        try:
            state.note_failure(str(event), cause)
        finally:
            os._exit(0)

    _thread.start_new_thread(give_up, (_MOST_SECONDS[event.name],))


def _object_in(data: bytes) -> dict[str, object] | None:
    try:
        sent = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        return None
    return sent if isinstance(sent, dict) else None
