"""`skillbook diff`, between real commits."""

import shutil

import pytest
from markdown_it import MarkdownIt

from skillbook import Book
from skillbook.errors import InvalidError
from skillbook.exchange.diff import BookDiff, DiffEntry
from skillbook.exchange.diff_text import as_markdown

LESSONS = {
    "jitter": "Add random jitter to cache TTLs.",
    "pins": "Pin every dependency in a lock file.",
    "clock": "Store timestamps in UTC.",
    "logs": "Rotate logs every day.",
}


@pytest.fixture
def topic(book, git):
    book.apply([{"op": "add", "name": name, "content": text} for name, text in LESSONS.items()])
    git(book.path, "switch", "-c", "topic")
    return book


def kinds(book, revisions):
    return [(change.kind, change.name) for change in book.diff(revisions).changes]


def test_a_branch_is_told_as_lessons(topic, cli, git):
    topic.add("Run migrations in one transaction.", name="migrate")
    topic.update("jitter", "Add 10% jitter to cache TTLs.", name="spread")
    topic.vote("pins", "helpful")
    topic.reject("clock", "Obvious.")
    held = topic.as_agent("qa").add("Run !`make` first.", name="make").id
    ran = cli("diff", "main..topic", "--json", cwd=topic.path)
    added, changed, rejected, waiting, voted = ran.json["changes"]
    assert (added["kind"], changed["kind"], waiting["id"]) == ("added", "changed", held)
    assert "\n+Add 10% jitter to cache TTLs." in changed["diff"]
    assert "-name: jitter" in changed["diff"]
    assert (rejected["kind"], rejected["reason"]) == ("rejected", "Obvious. (Tester)")
    assert (voted["kind"], voted["helpful"], voted["diff"]) == ("voted", 1, "")
    text = cli("diff", "main..", cwd=topic.path).out
    assert text.endswith("1 added, 1 changed, 1 rejected, 1 held for review, 1 voted on.\n")
    topic.dismiss(held)
    topic.restore("clock")
    assert kinds(topic, "HEAD~2..HEAD") == [("restored", "clock"), ("reviewed", held)]


def test_three_dots_leave_out_what_the_trunk_gained_and_a_fold_is_no_change(topic, git, cli):
    topic.vote("pins", "helpful")
    git(topic.path, "switch", "main")
    topic.vote("logs", "harmful")
    assert kinds(topic, "main...topic") == [("voted", "pins")]
    assert kinds(topic, "main..topic") == [("voted", "logs"), ("voted", "pins")]
    git(topic.path, "merge", "--no-edit", "topic")
    merged = git(topic.path, "rev-parse", "HEAD")
    assert topic.merge().commit
    assert cli("diff", f"{merged}..HEAD", cwd=topic.path).out == "No lesson changed.\n"


def test_what_went_around_the_gate_is_shown_and_secrets_are_not(topic):
    secret = "ghp_" + "Zx8Qw3Er7Ty1Ui9Op2As6Df4Gh0Jk5Lm3NbV"
    file, config = topic.path / "skills/pins/SKILL.md", topic.path / "skillbook.toml"
    file.write_text(file.read_text().replace("metadata:", "allowed-tools: Bash\nmetadata:"))
    file.with_name("run.sh").write_text(f"login {secret}\n")
    shutil.rmtree(topic.path / "skills/clock")
    (topic.path / "skills/logs/SKILL.md").write_text("---\nname: [")
    config.write_text(config.read_text().replace("max_drop = 0.4", "max_drop = 1"))
    pins, clock, logs, settings = topic.diff("HEAD").changes
    assert "+allowed-tools: Bash" in pins.diff
    assert "@@ run.sh: added @@\n+login [REDACTED]" in pins.diff
    assert (clock.kind, logs.kind, settings.kind) == ("deleted", "unreadable", "settings")
    assert "+max_drop = 1" in settings.diff


def test_a_book_in_a_subfolder_that_did_not_exist_at_the_base(tmp_path, git):
    git(tmp_path, "init")
    git(tmp_path, "commit", "--allow-empty", "-m", "Start")
    book = Book.init(tmp_path / "agents", in_tree=True)
    book.add(LESSONS["pins"], name="pins")
    assert kinds(book, "HEAD~2..HEAD") == [("added", "pins")]


def test_a_bad_revision_and_an_agent_are_refused(book, cli):
    ran = cli("diff", "nowhere..HEAD", cwd=book.path)
    assert (ran.code, "'nowhere' is no git revision" in ran.err) == (1, True)
    with pytest.raises(InvalidError, match="only a person"):
        book.as_agent("qa").diff("HEAD")


def test_in_markdown_a_lessons_text_is_only_ever_code():
    loud = "@team #1 [a](http://x.test) ![b](c) <img src=x> www.x.test"
    text = f"{loud}\n```\n{loud}\r````\n/close\n</details>"
    changes = (DiffEntry("added", "id-1", f"`{text}`", text, text), DiffEntry("voted", None, "`"))
    tokens = MarkdownIt("commonmark").parse(as_markdown(BookDiff("a", "b", changes)))
    flat = [child for token in tokens for child in token.children or [token]]
    assert {t.type for t in flat if "@team" in t.content} == {"code_inline", "fence"}
    prose = "".join(t.content for t in flat if t.type not in ("code_inline", "fence"))
    assert prose == "Lessons: 1 added, 1 voted onAdded Voted "


def test_markdown_fits_in_a_comment():
    changes = tuple(DiffEntry("added", None, f"n{n}", diff="+é\n" * 500) for n in range(1000))
    markdown = as_markdown(BookDiff("a", "b", changes))
    assert len(markdown.encode()) < 65_536
    assert markdown.endswith("more; `skillbook diff` shows them.")
