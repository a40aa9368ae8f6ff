"""Each hook as a function from an event to a reply. None prints, exits or starts a process."""

import os

from skillbook.agents.hooks.event import HookEvent, HookReply
from skillbook.agents.hooks.state import HookState
from skillbook.text.remember import remembered_rules


def handle(event: HookEvent, state: HookState) -> HookReply:
    if event.name in ("stop", "end"):
        return _queue_session(event, state)
    if event.name not in ("start", "prompt"):
        return HookReply()
    from skillbook.agents.hooks import briefing  # It opens the book, which takes time to load.

    if event.name == "start":
        due = any(session.is_due for session in state.queued())
        return HookReply(briefing.at_start(event, state.book), "learn" if due else None)
    if remembered_rules(event.prompt):
        state.hurry(event.session)
    return briefing.for_prompt(event, state.book)


def _queue_session(event: HookEvent, state: HookState) -> HookReply:
    if not (transcript := event.transcript):  # A session may keep none.
        return HookReply()
    due = state.take_hurry(event.session) or event.name == "end"
    state.add(
        event.folder / os.path.expanduser(transcript), event.agent, event.namespace, ended=due
    )
    return HookReply(job="learn" if due else None)
