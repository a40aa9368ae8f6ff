"""The hooks that open the book: the playbook at a start, and the lessons for a prompt."""

from skillbook.agents.hooks.book_index import book_stamp, compile_index, open_book, skills_file
from skillbook.agents.hooks.event import HookEvent, HookReply
from skillbook.agents.hooks.news import news_line
from skillbook.agents.hooks.saved_skills import load_skills, read_and_save_skills
from skillbook.agents.hooks.session_log import SessionLog
from skillbook.agents.hooks.state import HookState
from skillbook.book import Book
from skillbook.delivery.lessons import lessons_for_prompt, prompt_text
from skillbook.delivery.playbook import MOST_TOKENS, playbook_for
from skillbook.delivery.rules_files import rules_of
from skillbook.delivery.session import Conversation
from skillbook.domain.skill import PROJECT
from skillbook.exchange.known_rules import KnownRules
from skillbook.text.tokens import count_tokens

_PROPOSE = (
    "This project keeps a skillbook. When the user corrects you or states a rule that will hold "
    "for other tasks, the skillbook tool propose_lesson saves it, so that they need not say it "
    "again. What they mark with `remember:` is saved already."
)
_ONLY_PERSONAL = (
    "This folder has no skillbook, only the user's personal one. Give propose_lesson a lesson here "
    "only if it is about the person or the machine. `remember for me:` saves a rule; for a plain "
    "`remember:`, the user must first run `skillbook init`."
)


def at_start(event: HookEvent, state: HookState) -> HookReply:
    """Also after compaction, and for a subagent. A resumed session gets only what it lacks."""
    book, stamp = open_book(event, state), book_stamp(state)
    catalog, skills = book._reader.catalog(), book._reader.marked(book._reader.current())
    is_main = event.name == "start" and not event.subagent
    log = SessionLog(state.log_file(event.session) if is_main or event.subagent else None)
    with log as events:
        conversation = Conversation(events, event.subagent)
        goes_on = event.source == "resume" and bool(events)
        if not goes_on:
            conversation.start()
        had = conversation.had()
        notes = _notes(event, book) if is_main and not goes_on else ""
        new, room = [s for s in skills if s.id not in had], MOST_TOKENS - count_tokens(notes)
        playbook = playbook_for(catalog, new, _rules(event), room, for_subagent=not is_main)
        conversation.note_shown("start", playbook.listed)
        conversation.note_shown("rules", playbook.known)
    reply = HookReply(f"{playbook.text}\n\n{notes}".strip())
    if is_main:
        from skillbook.links.folders import note_playbook

        compile_index(event, state, stamp, skills, book)  # A hand edit changes no stamp.
        note_playbook(book._store, event.agent)
        if event.source != "compact":
            reply.notice = news_line(catalog, skills, state.folder / "told.txt")
    return reply


def for_prompt(event: HookEvent, state: HookState, had: set[str]) -> HookReply:
    """The user is waiting, so what the embedder cannot do at once is left to a worker."""
    from skillbook.recall.search.embedder import OfflineEmbedder

    book = open_book(event, state)
    vectors = book._reader.resources.vectors
    embedder = vectors.embedder = OfflineEmbedder(vectors.embedder.model)
    searcher = book._reader.resources.searcher
    searcher.load_model_for(event.prompt)
    file, stamp = skills_file(event, state), book_stamp(state)
    current = load_skills(file, stamp) or read_and_save_skills(file, stamp, book._reader)
    found = lessons_for_prompt(
        event.prompt.strip(),
        current,
        lambda prompt, limit: searcher.rank(prompt, current, limit, strict=True),
        had,
        _rules(event),
    )
    skills = book._reader.marked(found)
    with SessionLog(state.log_file(event.session), reads=False) as events:
        Conversation(events, event.subagent).note_shown("prompt", (skill.id for skill in skills))
    return HookReply(prompt_text(skills), "embed" if embedder.was_unready else None)


def _notes(event: HookEvent, book: Book) -> str:
    from skillbook.learning.llm.settings import choose

    resume = book.sessions.resume(folder=event.folder)
    # With a model, the session itself is read when it ends.
    has_model = choose("reflector", {}, book._store.layout.config.models, book.path)
    propose = _PROPOSE if book._store.layer == PROJECT else _ONLY_PERSONAL
    return "\n\n".join(["" if has_model else propose, resume.text if resume else ""]).strip()


def _rules(event: HookEvent) -> KnownRules:
    from skillbook.git.repository import find_repository

    folder = event.folder.resolve()
    repository = find_repository(folder)
    return rules_of(event.agent, folder, repository.work_tree if repository else folder)
