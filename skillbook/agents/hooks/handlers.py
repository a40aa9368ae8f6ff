"""Each hook as a function from an event to a reply. None prints, exits or starts a process.

Each imports only what it needs, because an agent waits for two of them at every tool call.
"""

import os

from skillbook.agents.hooks.book_index import open_index
from skillbook.agents.hooks.event import HookEvent, HookReply
from skillbook.agents.hooks.session_log import SessionLog
from skillbook.agents.hooks.state import HookState
from skillbook.delivery.session import Conversation
from skillbook.delivery.tally import Tally
from skillbook.triggers.call import ToolCall


def handle(event: HookEvent, state: HookState) -> HookReply:
    if event.name in ("tool", "result"):
        return _at_call(event, state)
    if event.name in ("stop", "end"):
        return _queue_session(event, state)
    reply = _at_prompt(event, state) if event.name == "prompt" else _at_start(event, state)
    if reply.context or event.name == "start":
        _tally(state).add(event.session, reply.context)
    return reply


def _at_start(event: HookEvent, state: HookState) -> HookReply:
    from skillbook.agents.hooks.briefing import at_start

    reply = at_start(event, state)
    if event.name == "start":
        state.clean_up()
        _tally(state).trim()
        reply.job = "learn" if any(session.is_due for session in state.queued()) else None
    return reply


def _at_prompt(event: HookEvent, state: HookState) -> HookReply:
    if not event.prompt.strip():
        return HookReply()
    with SessionLog(state.log_file(event.session)) as events:
        conversation = Conversation(events, event.subagent)
        conversation.note_prompt(event.prompt)
        had = conversation.had()
    if "remember" in event.prompt.lower():
        from skillbook.text.remember import remembered_rules

        if remembered_rules(event.prompt):
            state.mark_learn_early(event.session)
    with open_index(event, state) as index:
        if had.issuperset(index.ids):
            return HookReply()
    from skillbook.agents.hooks.briefing import for_prompt

    return for_prompt(event, state, had)


def _at_call(event: HookEvent, state: HookState) -> HookReply:
    top = event.project.work_tree if event.project else state.book.parent
    call = ToolCall(event.tool, event.arguments, event.output, event.failed, top, event.folder)
    with open_index(event, state) as index:
        lessons = index.lessons_near(call)
    if any(lesson.is_outdated() for lesson in lessons):
        with open_index(event, state, anew=True) as index:
            lessons = index.lessons_near(call)
    log_file = state.log_file(event.session)
    with SessionLog(log_file, reads=bool(lessons)) as events:
        conversation = Conversation(events, event.subagent)
        if event.name == "result":
            answer = conversation.after_call(call, lessons)
        else:
            # With no log, the same call sent again would be denied again.
            answer = conversation.before_call(
                call, lessons, can_show=event.takes_context_before_tool, can_stop=bool(log_file)
            )
    if answer.context or answer.denial:
        _tally(state).add(event.session, answer.context + answer.denial, answer.fired)
    return HookReply(answer.context, denial=answer.denial)


def _queue_session(event: HookEvent, state: HookState) -> HookReply:
    transcript = event.folder / os.path.expanduser(event.transcript) if event.transcript else None
    if not (transcript or os.path.exists(state.log_file(event.session) or "")):
        return HookReply()
    due = state.take_learn_early(event.session) or event.name == "end"
    state.add(transcript, event.agent, event.namespace, ended=due, session=event.session)
    return HookReply(job="learn" if due else None)


def _tally(state: HookState) -> Tally:
    return Tally(state.book, state.repository)
