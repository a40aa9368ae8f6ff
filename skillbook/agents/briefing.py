"""What an agent is told without asking: where to resume, and the lessons for a prompt."""

import json
import os
import re
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

from skillbook.agents.hosts import HOSTS
from skillbook.agents.spool import Spool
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


def brief(call: "Call", spool: Spool) -> None:
    if call.user_wide and _project_hook_runs_too(call, spool):
        return
    watchdog = threading.Timer(_MOST_SECONDS, _give_up, (call, spool))
    watchdog.daemon = True
    watchdog.start()
    try:
        resources = SearchResources(Store(spool.book))
        book = Book(Reader(resources, Actor(call.agent, True, call.namespace)))
        if call.event == "start":
            _start(call, spool, book, resources.store)
        else:
            _prompt(call, spool, book, resources)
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


def _start(call: "Call", spool: Spool, book: Book, store: Store) -> None:
    from skillbook.links.folders import refresh_links

    refresh_links(store)  # A pull or a new day may have changed what is live.
    if any(session.is_due for session in spool.queued()):
        spool.start_worker("learn")
    if resume := book.sessions.resume():
        _tell(call, resume.text)


def _prompt(call: "Call", spool: Spool, book: Book, resources: SearchResources) -> None:
    from skillbook.agents.hurried import HurriedEmbedder

    environment = dict(os.environ)
    embedder = resources.vectors.embedder = HurriedEmbedder(resources.vectors.embedder.model)
    if prompt := call.text("prompt").strip():
        _tell(call, lessons_text(book.search(prompt, _MOST_LESSONS, strict=True)))
    if embedder.was_unready:
        spool.start_worker("embed", environment)


def _tell(call: "Call", text: str) -> None:
    """The trace readers strip this tag, so that no lesson is learned from itself."""
    if text:
        host = HOSTS.get(call.agent)
        events = host.events if host and host.events else HOSTS["claude-code"].events
        context = f"<skillbook>\n{_OWN_TAG.sub('&lt;', text.strip())}\n</skillbook>"
        event = call.text("hook_event_name") or events[call.event]
        output = {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}
        print(json.dumps(output), flush=True)


def _project_hook_runs_too(call: "Call", spool: Spool) -> bool:
    from skillbook.agents.site import Site

    installed = Site.project(call.folder).receipt().agents.get(call.agent)
    return installed is not None and installed.book == spool.book


def _give_up(call: "Call", spool: Spool) -> None:
    try:
        cause = f"it took over {_MOST_SECONDS} seconds; run `skillbook search x` to fill the caches"
        spool.note_failure(call.step, cause)
    finally:
        os._exit(0)
