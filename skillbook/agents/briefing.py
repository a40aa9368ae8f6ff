"""What an agent is told without asking: where to resume, and the lessons for a prompt."""

import json
import os
import re
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillbook.agents.hook_state import HookState
from skillbook.agents.hosts import HOSTS
from skillbook.book import Book
from skillbook.model.actor import Actor
from skillbook.model.skill import Skill
from skillbook.model.tokens import count_tokens
from skillbook.recall.context import entry_text
from skillbook.recall.reader import Reader
from skillbook.recall.search.resources import SearchResources
from skillbook.store.store import Store

if TYPE_CHECKING:
    from skillbook.agents.hook import Call

_MOST_LESSONS = 3
_MOST_TOKENS = 1_800  # Codex cuts a hook's output at about 2,500, Claude Code at 10,000 characters.
_MOST_SECONDS = 12  # Under the time-out that `install` sets.
_OWN_TAG = re.compile(r"<(?=\s*/?\s*skillbook)", re.I)
# Stated as facts: agents distrust commands that arrive through a hook.
_PREFACE = (
    "These lessons from earlier work may bear on this request. The skillbook tool finish_task "
    "takes the IDs of those that were really used."
)
_TRUST = {
    "verified": "A verified one was vouched for by a person, or has helped in several tasks.",
    "candidate": "A candidate is unproven.",
    "disputed": "A disputed one has done harm, and waits for review.",
}


def brief(call: "Call", hook_state: HookState) -> None:
    if call.user_wide and _project_hook_runs_too(call, hook_state):
        return
    watchdog = threading.Timer(_MOST_SECONDS, _give_up, (call, hook_state))
    watchdog.daemon = True
    watchdog.start()
    try:
        resources = SearchResources(Store(hook_state.book))
        book = Book(Reader(resources, Actor(call.agent, True, call.namespace)))
        if call.event == "start":
            _start(call, hook_state, book, resources.store)
        else:
            _prompt(call, hook_state, book, resources)
    finally:
        watchdog.cancel()


def lessons_text(skills: Sequence[Skill]) -> str:
    """Each lesson is whole, or else only named."""
    entries, room = [], _MOST_TOKENS
    for skill in skills:
        text = entry_text(skill)
        if count_tokens(text) > room:
            head = text.partition(" :: ")[0]
            text = f"{head} :: {skill.description} (It is long; get_skill has its text.)\n\n"
        if (cost := count_tokens(text)) <= room:
            entries.append(text)
            room -= cost
    legend = " ".join(dict.fromkeys(_TRUST[skill.status] for skill in skills))
    return f"{_PREFACE} {legend}\n\n{''.join(entries)}" if entries else ""


def _start(call: "Call", hook_state: HookState, book: Book, store: Store) -> None:
    from skillbook.links.folders import refresh_links

    refresh_links(store)  # A pull or a new day may have changed what is live.
    if any(session.is_due for session in hook_state.queued()):
        hook_state.start_worker("learn")
    if resume := book.sessions.resume():
        _tell(call, resume.text)


def _prompt(call: "Call", hook_state: HookState, book: Book, resources: SearchResources) -> None:
    from skillbook.agents.offline_embedder import OfflineEmbedder

    environment = dict(os.environ)
    embedder = resources.vectors.embedder = OfflineEmbedder(resources.vectors.embedder.model)
    if prompt := call.text("prompt").strip():
        _tell(call, lessons_text(book.search(prompt, _MOST_LESSONS, strict=True)))
    if embedder.was_unready:
        hook_state.start_worker("embed", environment)


def _tell(call: "Call", text: str) -> None:
    """The trace readers strip this tag, so that no lesson is learned from itself."""
    if text:
        host = HOSTS.get(call.agent)
        events = host.events if host and host.events else HOSTS["claude-code"].events
        context = f"<skillbook>\n{_OWN_TAG.sub('&lt;', text.strip())}\n</skillbook>"
        event = call.text("hook_event_name") or events[call.event]
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
        print(json.dumps(output), flush=True)


def _project_hook_runs_too(call: "Call", hook_state: HookState) -> bool:
    from skillbook.agents.install_target import InstallTarget

    installed = InstallTarget.project(call.folder).manifest().agents.get(call.agent)
    return installed is not None and installed.book == hook_state.book


def _give_up(call: "Call", hook_state: HookState) -> None:
    try:
        cause = f"it took over {_MOST_SECONDS} seconds; run `skillbook search x` to fill the caches"
        hook_state.note_failure(call.step, cause)
    finally:
        os._exit(0)
