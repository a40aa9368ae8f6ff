"""What an agent is told without asking: where to resume, and the lessons for a prompt."""

from collections.abc import Sequence
from pathlib import Path

from skillbook.agents.hooks.event import HookEvent, HookReply
from skillbook.book import Book
from skillbook.domain.skill import Skill
from skillbook.learning.llm.settings import choose
from skillbook.recall.context import entry_text
from skillbook.text.tokens import count_tokens

_MOST_LESSONS = 3
_MOST_TOKENS = 1_800  # Codex cuts a hook's output at about 2,500, Claude Code at 10,000 characters.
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
_PROPOSE = (
    "This project keeps a skillbook. When the user corrects you or states a rule that will hold "
    "for other tasks, the skillbook tool propose_lesson saves it, so that they need not say it "
    "again. What they mark with `remember:` is saved already."
)


def at_start(event: HookEvent, path: Path) -> str:
    from skillbook.links.folders import refresh_links

    book = Book.open(path, agent=event.agent, namespace=event.namespace)
    refresh_links(book._store)  # A pull or a new day may have changed what is live.
    resume = book.sessions.resume()
    # With a model, the session itself is read when it ends.
    has_model = choose("reflector", {}, book._store.layout.config.models, path)
    return "\n\n".join(["" if has_model else _PROPOSE, resume.text if resume else ""]).strip()


def for_prompt(event: HookEvent, path: Path) -> HookReply:
    """The user is waiting, so what the embedder cannot do at once is left to a worker."""
    from skillbook.recall.search.embedder import OfflineEmbedder

    book = Book.open(path, agent=event.agent, namespace=event.namespace)
    vectors = book._reader.resources.vectors
    embedder = vectors.embedder = OfflineEmbedder(vectors.embedder.model)
    prompt = event.prompt.strip()
    text = lessons_text(book.search(prompt, _MOST_LESSONS, strict=True)) if prompt else ""
    return HookReply(text, "embed" if embedder.was_unready else None)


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
