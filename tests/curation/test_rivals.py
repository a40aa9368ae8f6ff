"""A lesson that may repeat or correct a live one: the hold, the warning, and which one stays."""

import os
import subprocess

import pytest

from skillbook import InvalidError
from skillbook.curation.gate.choices import choose_differently
from skillbook.curation.gate.contradiction import name_different_things

OLD = "Keep uploaded files for thirty days in the staging bucket."
NEW = "Delete uploaded files from the staging bucket after a week."


@pytest.fixture
def agent(book):
    return book.as_agent("coder")


@pytest.fixture
def pair(book, agent):
    return book.add(OLD).id, agent.add(NEW).id


def live(book):
    return sorted(skill.body for skill in book.list())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Use npm", "Use pnpm"),
        ("Use Node 18 for builds.", "Use Node 20 for builds."),
        (OLD, NEW),
        (f"**Handbook for coding agents > Operations > Storage:**\n\n{OLD}", NEW),
        ("Храни загруженные файлы в хранилище месяц.", "Храни загруженные файлы в хранилище год."),
    ],
)
def test_an_agent_is_held_and_a_person_is_warned(book, agent, old, new):
    first = agent.add(old).id
    (held,) = agent.add(new).results
    assert held.outcome == "held" and first in held.reason
    book.dismiss(held.id)
    (added,) = book.add(new).results
    assert added.outcome == "applied" and first in added.reason


def test_one_delta_cannot_bring_both(agent):
    done = agent.apply([{"op": "add", "content": text} for text in ("Use npm", "Use pnpm")])
    assert [result.outcome for result in done.results] == ["applied", "held"]


def test_lessons_that_no_agent_is_shown_together_are_not_compared(book, agent):
    book.add(OLD, valid_until="2998-12-31")
    book.add("Use npm", scope="agent-shared", namespace="web")
    assert agent.add(NEW, valid_from="2999-01-01").outcome == "applied"
    assert book.as_agent("api", "api").add("Use pnpm").outcome == "applied"


def test_an_edit_is_held_only_if_it_brings_the_likeness(book, agent, pair):
    book.approve(pair[1], keep="both")
    assert agent.update(pair[1], f"{NEW} They cost money.").outcome == "applied"
    book.add("Use npm")
    other = agent.add("Commit the lock file.").id
    assert agent.update(other, "Commit the lock file. Use pnpm.").outcome == "held"


@pytest.mark.parametrize(
    ("one", "other", "differ"),
    [
        ("This project uses pnpm.", "Install packages with `npm ci`.", True),
        ("Use uv instead of pip.", "Always use pip.", True),
        ("Use Foo for logging.", "Use Bar for logging.", True),
        ("Use tabs.", "Use spaces.", True),
        ("Never use npm; use pnpm.", "Run `pnpm test` first.", False),
        ("If you use npm, the lock file changes.", "Use pnpm.", False),
        ("Use pnpm.", "Publish to npm on Fridays.", False),
        ("Use npm.", "Use pytest.", False),
        ("Use tabs.", "Quote paths with spaces.", False),
        ("Use npm in web, and use yarn in docs.", "Use yarn.", False),
    ],
)
def test_choices(one, other, differ):
    assert choose_differently(one, other) == choose_differently(other, one) == differ


@pytest.mark.parametrize(
    ("text", "differ"),
    [
        ("Restart service {} nightly.", True),
        ("Lesson {} is on queues.", True),
        ("Empty table_{} first.", True),
        ("Read conf{}.ini first.", True),
        ("Encode it as utf{}.", False),
        ("Wait {} seconds.", False),
        ("Set the retries to {}.", False),
        ("Build on node {}.", False),
        ("We have Java {}.", False),
    ],
)
def test_a_number_may_name_something(text, differ):
    assert name_different_things(text.format(12), text.format(13)) == differ


@pytest.mark.parametrize(
    ("keep", "left"), [("new", [NEW]), ("old", [OLD]), ("both", [NEW, OLD]), (None, [NEW, OLD])]
)
def test_which_one_stays_and_undo(book, pair, keep, left):
    (item,) = book.review()
    assert (item.older.id, item.newer.id) == pair
    done = book.approve(item.id, keep=keep)
    assert done.ok and live(book) == left
    assert book.review() == [] and book.refine().results == ()
    book.undo(done.delta)
    assert live(book) == [OLD]


@pytest.mark.parametrize(
    ("keep", "left"),
    [("new", ["Use pnpm"]), ("old", ["Use npm"]), ("both", ["Use npm", "Use pnpm"])],
)
def test_which_one_stays_when_refine_asks(book, keep, left):
    book.add("Use npm")
    book.add("Use pnpm")
    assert book.approve(book.refine().id, keep=keep).ok
    assert live(book) == left and book.refine().results == ()


def test_keep_is_refused_where_it_would_mislead(book, agent, pair):
    assert agent.approve(pair[1], keep="new").outcome == "invalid"
    assert book.approve(agent.add("Sign tags.", pinned=True).id, keep="old").outcome == "invalid"
    with pytest.raises(InvalidError, match="'new', 'old' or 'both'"):
        book.approve(pair[1], keep="newer")
    assert live(book) == [OLD]


def test_a_script_is_never_asked(book, cli, pair):
    assert "--keep new" in cli("approve", pair[1], "--book", book.path).out
    assert live(book) == [NEW, OLD]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no pseudo-terminals")
@pytest.mark.parametrize(
    ("command", "typed"),
    [("approve {}", "x\nn\n"), ("review", "a\nn\n"), ("review --approve-all", "n\n")],
)
def test_a_terminal_is_asked(book, program, pair, command, typed):
    ours, theirs = os.openpty()
    os.write(ours, typed.encode())
    arguments = [*program, *command.format(pair[1]).split()]
    subprocess.run(arguments, cwd=book.path, stdin=theirs, stdout=theirs, timeout=120, check=True)
    os.close(ours)
    os.close(theirs)
    assert live(book) == [NEW]
