import os

import pytest

from skillbook import Book
from skillbook.links import files, folders
from skillbook.links.selection import LISTING_CHARACTERS

THEIRS = "---\nname: {}\ndescription: My own.\n---\nMine.\n"


def linked(project, folder=".claude/skills"):
    return set(os.listdir(project / folder)) - {"skillbook"}


def lesson(name, **fields):
    return {"op": "add", "content": f"Prefer the {name} tool.", "name": name, **fields}


@pytest.fixture
def no_symlinks(monkeypatch):
    def refuse(*arguments, **options):
        raise OSError("A required privilege is not held by the client")

    monkeypatch.setattr(os, "symlink", refuse)


def test_the_best_skills_fill_the_listing_and_votes_reorder_it(cli, git, project, book):
    words = "ant bee cat dog eel fox gnu hen".split()  # noqa: SIM905
    book.apply([lesson(word, description=f"{word} " * 250) for word in words])
    cli("install", "claude-code", cwd=project)
    first = linked(project)
    listing = sum(len(name) + len(book.get(name).description) for name in first)
    assert LISTING_CHARACTERS - 2000 < listing < LISTING_CHARACTERS
    helped, pinned, *_ = set(words) - first
    book.vote(helped, "helpful")
    book.update(pinned, pinned=True)
    assert {helped, pinned} < linked(project)
    book.vote(helped, "harmful")
    book.vote(helped, "harmful")
    assert helped not in linked(project) and len(linked(project)) == len(first)
    assert git(project, "status", "--porcelain") == ""


def test_only_what_every_sharing_agent_may_follow_is_linked(cli, project, book):
    book.apply(
        [
            lesson("open"),
            lesson("web", namespace="web", scope="agent-shared"),
            lesson("private", scope="agent-private", owner="codex"),
            lesson("expiring", valid_until="2999-01-01"),
            lesson("future", valid_from="2999-01-01"),
        ]
    )
    cli("install", "codex", "--namespace", "web", cwd=project)
    assert linked(project, ".agents/skills") == {"open", "web"}
    cli("install", "cursor", cwd=project)
    assert linked(project, ".agents/skills") == {"open"}
    cli("uninstall", "cursor", cwd=project)
    assert set(os.listdir(project / ".agents/skills")) == {"open", "web", "skillbook"}
    book.update("open", scope="agent-private", owner="codex")
    assert linked(project, ".agents/skills") == {"web"}


def test_a_disputed_skill_goes_even_if_it_is_pinned_and_a_restored_one_returns(cli, project, book):
    cli("install", "claude-code", cwd=project)
    book.apply([lesson("ant", pinned=True), lesson("bee")])
    book.apply([{"op": "vote", "skill": "ant", "vote": "harmful", "agent": a} for a in "abc"])
    book.reject("bee")
    assert linked(project) == set()
    book.restore("bee")
    assert linked(project) == {"bee"}


def test_a_users_own_skill_is_never_touched(cli, project, book):
    book.apply([lesson("ant"), lesson("bee")])
    skills = project / ".claude/skills"

    def make_own(name):
        (skills / name).mkdir(parents=True)
        (skills / name / "SKILL.md").write_text(THEIRS.format(name))

    make_own("ant")
    make_own("skillbook")
    cli("install", "claude-code", cwd=project)
    (skills / "bee").unlink()
    make_own("bee")
    book.reject("bee")
    cli("uninstall", "claude-code", cwd=project)
    for name in ("ant", "bee", "skillbook"):
        assert (skills / name / "SKILL.md").read_text() == THEIRS.format(name)


def test_copies_stand_in_where_links_are_forbidden(cli, git, project, book, no_symlinks):
    book.apply([lesson("ant"), lesson("bee"), lesson("cat")])
    cli("install", "claude-code", cwd=project)
    skills = project / ".claude/skills"
    book.update("ant", "Prefer the ant tool, with care.")
    assert "with care" in (skills / "ant/SKILL.md").read_text()
    assert git(project, "status", "--porcelain") == ""
    book.reject("bee")
    (skills / "cat/notes.md").write_text("Mine now.")
    cli("uninstall", "claude-code", cwd=project)
    assert os.listdir(skills) == ["cat"]


def test_a_book_that_is_the_native_folder_gains_no_skill(cli, git, project):
    (project / ".claude/skills/ant").mkdir(parents=True)
    (project / ".claude/skills/ant/SKILL.md").write_text(THEIRS.format("ant"))
    book = Book.init(project, in_tree=True)
    for agent in ("claude-code", "codex"):
        assert cli("install", agent, cwd=project).code == 0
    assert (project / ".claude/skills/skillbook/SKILL.md").exists()
    assert linked(project, ".agents/skills") == {"ant"}
    assert book.commit().commit is None and [skill.name for skill in book.list()] == ["ant"]
    assert git(project, "status", "--porcelain") == ""
    assert cli("doctor", cwd=project).code == cli("lint", cwd=project).code == 0
    cli("uninstall", "claude-code", cwd=project)
    assert os.listdir(project / ".claude/skills") == ["ant"]


def test_a_fault_in_the_links_fails_no_write(cli, monkeypatch, project, book):
    cli("install", "claude-code", cwd=project)
    monkeypatch.setattr(files, "put", lambda *a, **k: 1 / 0)
    ran = cli("add", "Prefer the ant tool.", cwd=project)
    assert ran.code == 0 and "skillbook doctor" in ran.err and len(book.list()) == 1


def test_a_helpful_vote_does_not_read_the_whole_book(cli, monkeypatch, project, book):
    book.apply([lesson("ant"), lesson("bee")])
    cli("install", "claude-code", cwd=project)
    scans, choose = [], folders.choose
    monkeypatch.setattr(folders, "choose", lambda *a: scans.append(a) or choose(*a))
    book.vote("ant", "helpful")
    book.state.set("phase", 1)
    assert scans == []
    book.vote("bee", "harmful")
    assert len(scans) == 1 and linked(project) == {"ant"}
