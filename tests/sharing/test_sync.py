import subprocess
import sys
import threading

import pytest

from skillbook import Book, GitError
from skillbook.curation.sync.sync import warn_of_what_remains
from skillbook.store.store import Store
from tests.lessons import JITTER, LONG, QUOTING, UTC

VOTE_AND_SYNC = """
import sys
from skillbook import Book
book = Book.open(sys.argv[1])
for _ in range(10):
    book.vote(sys.argv[2], "helpful")
print("ready", flush=True)
sys.stdin.read()
book.sync()
"""


def test_eight_clones_that_sync_at_once_lose_no_vote(book, clone, settled):
    skill = book.add(JITTER).id
    book.sync()
    commands = [[sys.executable, "-c", VOTE_AND_SYNC, clone(f"c{n}").path, skill] for n in range(8)]
    voters = [subprocess.Popen(c, stdin=subprocess.PIPE, stdout=subprocess.PIPE) for c in commands]
    assert [voter.stdout.readline().strip() for voter in voters] == [b"ready"] * 8
    for voter in voters:
        voter.stdin.close()
    assert [voter.wait() for voter in voters] == [0] * 8
    fresh = clone("fresh", "--depth=1")
    assert fresh.get(skill).helpful == 80
    settled(fresh)


def test_the_published_edit_stands_and_the_local_one_waits(book, clone):
    skill = book.add(LONG).id
    book.sync()
    other = clone("other", "--depth=1")
    other.update(skill, LONG.replace("slowly", "in steps"))
    book.update(skill, LONG.replace("slowly", "by region"))
    book.sync()
    assert other.sync().pushed
    assert "by region" in other.get(skill).body
    assert "in steps" in other.review()[0].proposed.body


def test_being_offline_loses_nothing(book, remote, cli, clone):
    skill = book.add(JITTER).id
    away = remote.rename(remote.with_name("away"))
    ran = cli("sync", cwd=book.path)
    assert ran.code == 1
    assert "sync again" in ran.err
    away.rename(remote)
    assert cli("sync", "--json", cwd=book.path).json["pushed"]
    assert not cli("sync", "--json", cwd=book.path).json["pushed"]
    assert clone("other").get(skill).body == JITTER


def test_commits_outside_the_book_are_never_pushed(book, remote, git):
    book.sync()
    before = git(remote, "rev-parse", "main")
    (book.path / "app.py").write_text("unfinished")
    git(book.path, "add", "app.py")
    git(book.path, "commit", "-m", "Code")
    book.add(JITTER)
    with pytest.raises(GitError, match=r"touches app\.py"):
        book.sync()
    assert git(remote, "rev-parse", "main") == before


def test_a_book_in_a_project_syncs_past_other_peoples_code(tmp_path, git):
    git(tmp_path, "init", "--bare", "code.git")
    git(tmp_path, "clone", "code.git", "one")
    one = Book.init(tmp_path / "one", in_tree=True)
    skill = one.add(JITTER).id
    one.sync()
    git(tmp_path, "clone", "code.git", "two")
    two = Book.open(tmp_path / "two")
    (one.path / "app.py").write_text("code")
    git(one.path, "add", "app.py")
    git(one.path, "commit", "-m", "Code")
    one.vote(skill, "helpful")
    git(one.path, "push")
    two.vote(skill, "helpful")
    assert two.sync().pushed
    assert (two.get(skill).helpful, (two.path / "app.py").read_text()) == (2, "code")


def test_a_protected_branch_is_not_retried(book, remote):
    hook = remote / "hooks/pre-receive"
    hook.write_text("#!/bin/sh\necho try >> tries\necho protected >&2\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(GitError, match="pull request"):
        book.sync()
    assert (remote / "tries").read_text() == "try\n"


def test_a_book_can_live_on_a_spare_branch_of_a_projects_remote(book, remote, tmp_path, git):
    git(tmp_path, "clone", remote.name, "code")
    (tmp_path / "code/app.py").write_text("code")
    for command in (["add", "."], ["commit", "-m", "Code"], ["push"]):
        git(tmp_path / "code", *command)
    book.add(JITTER)
    with pytest.raises(GitError, match="holds no book"):
        book.sync()
    book.sync(branch="lessons")
    started_apart = Book.init(tmp_path / "apart")
    started_apart.add(UTC)
    started_apart.sync(str(remote), branch="lessons")
    book.sync(branch="lessons")
    assert {skill.body for skill in book.list()} == {JITTER, UTC}
    assert git(remote, "ls-tree", "--name-only", "main") == "app.py"


def set_up(book, settings):
    with (book.path / "skillbook.toml").open("a") as file:
        file.write(settings)
    book.commit()


@pytest.mark.parametrize("readme", [False, True])
@pytest.mark.parametrize("changed_by", ["founder", "joiner"])
def test_untouched_settings_give_way_on_joining(book, remote, tmp_path, git, readme, changed_by):
    joiner = Book.init(tmp_path / "joiner")
    set_up(book if changed_by == "founder" else joiner, '[sync]\nbranch = "lessons"\n')
    if readme:  # Then git carries out the merge.
        (book.path / "README.md").write_text("Our lessons")
        git(book.path, "add", "README.md")
        git(book.path, "commit", "-m", "Readme")
    book.add(JITTER)
    book.sync(branch="lessons")
    joiner.add(UTC)
    assert joiner.sync(str(remote), branch="lessons").pushed
    assert {skill.body for skill in joiner.list()} == {JITTER, UTC}
    assert 'branch = "lessons"' in (joiner.path / "skillbook.toml").read_text()
    assert git(joiner.path, "status", "--porcelain") == ""


def test_settings_that_both_changed_are_left_to_the_person(book, remote, tmp_path, git, cli):
    joiner = Book.init(tmp_path / "joiner")
    set_up(book, '[lint]\ndisable = ["expired"]\n')
    set_up(joiner, '[lint]\ndisable = ["broken-link"]\n')
    book.add(JITTER)
    book.sync()
    assert "has a merge conflict" in cli("sync", str(remote), cwd=joiner.path).err
    git(joiner.path, "checkout", "--theirs", "skillbook.toml")
    git(joiner.path, "add", "skillbook.toml")
    joiner.merge()
    assert [skill.body for skill in joiner.list()] == [JITTER]


def test_a_clone_of_the_spare_branch_is_on_the_trunk(book, remote, tmp_path, git):
    set_up(book, '[sync]\nbranch = "lessons"\n')
    skill = book.add(JITTER).id
    book.sync()
    git(tmp_path, "init", "project")
    git(tmp_path / "project", "clone", "--branch", "lessons", str(remote), ".skillbook")
    cloned = Book.init(tmp_path / "project")
    cloned.vote(skill, "helpful")
    assert b'helpful: "1"' in cloned.get_file(skill, "SKILL.md")
    assert git(tmp_path / "project", "status", "--porcelain") == ""


def test_another_default_branch_does_not_split_the_book(book, remote, tmp_path, git, caplog):
    book.add(JITTER)
    book.sync()
    git(tmp_path, "init", "--initial-branch=master", "joiner")
    joiner = Book.init(tmp_path / "joiner")
    with pytest.raises(GitError, match="sync --branch main"):
        joiner.sync(str(remote))
    joiner.sync(str(remote), branch="main")
    assert "branch -m master main" in caplog.text
    assert [skill.body for skill in joiner.list()] == [JITTER]


def test_without_a_remote_the_remedy_is_given(book):
    with pytest.raises(GitError, match="remote add origin"):
        book.sync()


@pytest.mark.parametrize("style", ["--no-rebase", "--rebase"])
def test_a_plain_pull_works_through_the_driver(book, clone, git, settled, style):
    skill = book.add(JITTER).id
    book.sync()
    other = clone("other")
    other.apply([{"op": "vote", "skill": skill, "vote": "helpful"}] * 2)
    other.add(QUOTING)
    book.apply([{"op": "vote", "skill": skill, "vote": v} for v in ("helpful", "harmful")])
    book.sync()
    git(other.path, "pull", "--no-edit", style)
    assert (other.get(skill).helpful, other.get(skill).harmful) == (3, 1)
    settled(other)


def test_a_write_that_is_under_way_is_not_called_uncommitted(book, caplog):
    book.add("Add jitter to cache TTLs.", name="jitter")
    checking = threading.Thread(target=warn_of_what_remains, args=[Store(book.path)])
    with Store(book.path).locked():
        (half_written := book.path / "skills/jitter/notes.md").write_text("Soon.")
        checking.start()
        checking.join(0.5)
        half_written.unlink()
    checking.join()
    assert caplog.messages == []
