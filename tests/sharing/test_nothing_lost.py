"""What plain git does to a checkout loses nothing, or else skillbook says so."""

import os

import pytest

from skillbook import Book, GitError, SkillbookError
from skillbook.git import transaction
from tests.lessons import JITTER, QUOTING, UTC


@pytest.fixture
def behind(book, clone):
    """A clone that lacks a rename and a new skill."""
    book.add(JITTER, name="jitter")
    book.sync()
    other = clone("other")
    book.update("jitter", name="spread")
    book.add(UTC, name="utc")
    book.sync()
    return other


def names(book):
    return sorted((skill.name, skill.state) for skill in book.list(state="all"))


@pytest.mark.parametrize("diverged", [False, True])
def test_a_sync_that_runs_out_of_space_changes_nothing(book, behind, git, monkeypatch, diverged):
    (book.path / "README.md").write_text("Ours.\n")
    git(book.path, "add", "README.md")
    git(book.path, "commit", "-m", "Add a README")
    book.sync()
    if diverged:
        behind.vote("jitter", "helpful")
    write_blob = transaction.write_blob

    def fail_at_the_last_new_file(root, path, blob):
        if path == "skills/utc/SKILL.md":
            raise OSError(28, os.strerror(28))
        write_blob(root, path, blob)

    with monkeypatch.context() as patch:
        patch.setattr(transaction, "write_blob", fail_at_the_last_new_file)
        with pytest.raises(SkillbookError, match="No space left"):
            behind.sync()
    assert git(behind.path, "status", "--porcelain") == ""
    behind.sync()
    assert names(behind) == [("spread", "live"), ("utc", "live")]
    assert (behind.path / "README.md").read_text() == "Ours.\n"
    assert git(behind.path, "status", "--porcelain") == ""


def test_what_a_failed_git_pull_left_is_no_deletion_and_sync_mends_it(behind, git, settled, caplog):
    git(behind.path, "fetch")
    git(behind.path, "update-ref", "ORIG_HEAD", "HEAD")
    git(behind.path, "rm", "-r", "skills/jitter")
    git(behind.path, "restore", "--staged", ".")
    (behind.path / "skills/spread").mkdir()
    (behind.path / "skills/spread/SKILL.md").touch()
    behind.add(QUOTING, name="quote")
    assert "a git pull or merge that changes it has failed" in caplog.text
    behind.sync()
    assert names(behind) == [("quote", "live"), ("spread", "live"), ("utc", "live")]
    settled(behind)


def test_a_fast_forward_keeps_a_hand_edit_and_honours_a_deletion(behind):
    file = behind.path / "skills/jitter/SKILL.md"
    file.write_text(edited := file.read_text() + "More.\n")
    with pytest.raises(GitError, match="uncommitted edits"):
        behind.sync()
    assert file.read_text() == edited
    file.unlink()
    behind.sync()
    assert [skill.name for skill in behind.list()] == ["utc"]


@pytest.mark.skipif(os.name == "nt", reason="needs links and permissions")
@pytest.mark.parametrize("diverged", [False, True])
def test_a_projects_files_arrive_as_git_would_write_them(tmp_path, git, diverged):
    git(tmp_path, "init", "project")
    book = Book.init((top := tmp_path / "project") / "docs/book", in_tree=True)
    for name, text in {".gitattributes": "*.bat eol=crlf\n", "old": "x\n", "mine": "x\n"}.items():
        (top / name).write_text(text)
    git(top, "add", ".")
    git(top, "commit", "-m", "Start")
    git(top, "switch", "-c", "work")
    book.state.increment("runs")
    (top / "run.bat").write_bytes(b"one\r\n")
    (top / "run.bat").chmod(0o755)
    (top / "link").symlink_to("run.bat")
    (top / "old").unlink()
    git(top, "add", ".")
    git(top, "commit", "-m", "Change")
    git(top, "switch", "main")
    if diverged:
        book.state.increment("runs")
    (top / "mine").write_text("staged\n")
    git(top, "add", "mine")
    book.merge("work")
    assert git(top, "status", "--porcelain") == "M  mine"
    assert git(top, "diff", "work", "HEAD", "--", ":!docs") == ""
    assert (top / "link").read_bytes() == b"one\r\n"
    assert book.state.get("runs") == 1 + diverged


def test_the_locks_of_a_killed_fetch_and_config_do_not_last(behind, git):
    for name in ("refs/remotes/origin/main.lock", "config.lock"):
        (lock := behind.path / ".git" / name).touch()
        os.utime(lock, (1, 1))
    behind.sync()
    assert len(behind.list()) == 2
    assert git(behind.path, "config", "merge.skillbook.driver")


@pytest.mark.parametrize("how", ["--mixed", "--soft"])
def test_commit_takes_in_all_that_a_reset_left(book, clone, git, settled, caplog, how):
    book.add(JITTER, name="jitter")
    book.add(UTC, name="utc")
    book.reject(book.add(QUOTING, name="quote").id)
    book.sync()
    book.vote("jitter", "helpful")
    book.reject("utc", "Wrong")
    book.restore("quote")
    assert book.as_agent("bot").update("jitter", "Keep each entry for a day.").outcome == "held"
    book.state.increment("runs")
    git(book.path, "reset", how, "origin/main")
    book.sync()
    assert "which no other clone gets; run `skillbook commit`" in caplog.text
    assert book.commit().ok
    book.sync()
    settled(book)
    other = clone("other")
    assert names(other) == [("jitter", "live"), ("quote", "live"), ("utc", "rejected")]
    assert (other.get("jitter").helpful, len(other.review()), other.state.get("runs")) == (1, 1, 1)


def test_commit_takes_no_lost_record_no_secret_and_no_agents_records(book, git):
    book.vote(book.add(JITTER).id, "helpful")
    evidence, head = next(book.path.glob("evidence/*/*")), git(book.path, "rev-parse", "HEAD")
    origin, vote = evidence.read_text().splitlines(keepends=True)
    evidence.write_text(origin)
    assert "has lost 1 record" in book.commit().results[0].reason
    evidence.write_text(origin + vote + '{"note": "mysql -uroot -pXk29fjQ7zLp04w"}\n')
    assert "has a secret" in book.commit().results[0].reason
    evidence.write_text(origin + vote + vote.replace('"rec-', '"rec-x'))
    book.as_agent("bot").commit()
    assert git(book.path, "rev-parse", "HEAD") == head


def test_a_write_on_a_detached_head_is_named_until_it_is_merged(book, remote, git, cli):
    git(book.path, "switch", "--detach")
    book.state.increment("runs")
    assert "detached HEAD" in cli("add", JITTER, cwd=book.path).err
    commit = git(book.path, "rev-parse", "HEAD")[:10]
    git(book.path, "switch", "main")
    assert f"skillbook merge {commit}" in cli("sync", cwd=book.path).err
    assert cli("doctor", cwd=book.path).out.count("detached HEAD") == 1
    book.merge(commit)
    assert len(book.list()) == 1
    assert "detached" not in cli("sync", cwd=book.path).err


@pytest.mark.parametrize("command", ["merge", "cherry-pick"])
def test_a_skill_in_conflict_is_read_as_it_was(book, git, plain, cli, command):
    book.add("Oil the chain monthly.", name="oil")
    git(book.path, "switch", "-c", "other")
    book.update("oil", "Oil the chain weekly.")
    git(book.path, "switch", "main")
    book.update("oil", "Oil the chain daily.")
    plain(book, command, "other", check=False)
    for read in (["context"], ["get", "oil"]):
        ran = cli(*read, cwd=book.path)
        assert "daily" in ran.out
        assert "<<<" not in ran.out
        assert "`skillbook merge`" in ran.err
        assert "lint --fix" not in ran.err
        assert "delete that line" not in ran.err


def test_a_lesson_about_conflicts_is_no_conflict(book, caplog):
    text = "Resolve these:\n\n```\n<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n```"
    assert Book.open(book.path).get(book.add(text).id).body == text
    assert "conflict" not in caplog.text
