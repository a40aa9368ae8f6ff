"""Stop every step of every kind of write, and see that the next command carries on."""

import errno
import itertools
import json
import os
import shutil
import signal
import subprocess
import sys
import threading

import filelock
import pytest

from skillbook import Book, GitError, SkillbookError
from skillbook.git.runner import Git
from skillbook.git.transaction import Transaction
from tests.lessons import JITTER, LONG, QUOTING, UTC

pytestmark = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX permissions")

WRITES = {
    "add": lambda book: book.add(QUOTING),
    "vote": lambda book: book.vote("jitter", "helpful"),
    "update": lambda book: book.update("jitter", LONG, name="renamed"),
    "reject": lambda book: book.reject("jitter", "Wrong"),
    "state": lambda book: book.state.increment("runs"),
    "merge": lambda book: book.merge("work"),
}


@pytest.fixture
def template(book, git):
    book.add(JITTER, name="jitter")
    git(book.path, "switch", "-c", "work")
    book.vote("jitter", "helpful")
    book.add(UTC)
    git(book.path, "switch", "main")
    book.vote("jitter", "helpful")
    (book.path / "notes.txt").write_text("staged")
    git(book.path, "add", "notes.txt")
    return book.path


def contents(book):
    skills = sorted((s.body, s.state, s.helpful) for s in book.list(state="all"))
    return skills, book.state.get()


def at_step(patch, number, fault):
    """Call `fault` in place of the nth rename, link, deletion or git command."""
    steps = itertools.count(1)

    def interrupt(owner, name):
        real = getattr(owner, name)

        def step(*arguments, **options):
            if next(steps) == number:
                fault()
            return real(*arguments, **options)

        patch.setattr(owner, name, step)

    for owner, name in ((os, "replace"), (os, "link"), (os, "unlink"), (Git, "attempt")):
        interrupt(owner, name)
    return steps


def killed(write, path, number):
    if (child := os.fork()) == 0:
        try:
            at_step(pytest.MonkeyPatch(), number, lambda: os.kill(os.getpid(), signal.SIGKILL))
            write(Book.open(path))
        finally:
            os._exit(0)
    stopped = os.WIFSIGNALED(os.waitpid(child, 0)[1])
    return stopped, not stopped


def out_of_space(write, path, number):
    def fail():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with pytest.MonkeyPatch.context() as patch:
        steps = at_step(patch, number, fail)
        try:
            write(Book.open(path))
        except SkillbookError as error:
            assert "No space left" in str(error)
            return True, False
    return next(steps) > number, True


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
@pytest.mark.parametrize("fault", [killed, out_of_space])
@pytest.mark.parametrize("kind", WRITES)
def test_a_write_is_whole_or_absent_wherever_it_stops(template, tmp_path, git, kind, fault):
    before, seen = contents(Book.open(template)), []
    for number in itertools.count(1):
        path = shutil.copytree(
            template, tmp_path / str(number), symlinks=True, ignore=shutil.ignore_patterns("hooks")
        )
        stopped, acknowledged = fault(WRITES[kind], path, number)
        seen.append(contents(Book.open(path)))
        assert not (acknowledged and seen[-1] == before), number
        assert git(path, "status", "--porcelain", "--ignored") == "A  notes.txt", number
        assert not list(path.glob(".git/*.lock"))
        if not stopped:
            break
    after = seen[-1]
    assert after != before
    assert seen.count(before) + seen.count(after) == len(seen)


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_read_undoes_a_killed_write_whose_lock_lingers(book, git):
    skill = book.add(JITTER).id

    def vote_and_die(book):
        Transaction._stage = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
        book.vote(skill, "helpful")

    killed(vote_and_die, book.path, number=0)
    assert git(book.path, "status", "--porcelain") != ""
    # As a child of the writer holds it, between its fork and its exec.
    lock = filelock.FileLock(book.path / ".git/skillbook/write.lock", thread_local=False)
    lock.acquire()
    threading.Timer(0.3, lock.release).start()
    assert Book.open(book.path).get(skill).helpful == 0
    assert git(book.path, "status", "--porcelain") == ""


def test_a_read_does_not_wait_for_a_writer_that_lives(book, monkeypatch):
    skill, stage, seen = book.add(JITTER).id, Transaction._stage, []

    def read_meanwhile(*arguments):
        with monkeypatch.context() as patch:
            patch.setattr("time.sleep", lambda _: pytest.fail("the read waited"))
            seen.append(Book.open(book.path).get(skill).id)
        stage(*arguments)

    monkeypatch.setattr(Transaction, "_stage", read_meanwhile)
    assert book.vote(skill, "helpful").commit
    assert seen == [skill]


@pytest.mark.parametrize("obstacle", ["hook", "signer", "lock"])
def test_a_refused_commit_leaves_no_trace(book, git, obstacle, monkeypatch):
    skill = book.add(JITTER).id
    if obstacle == "hook":
        config = book.path / "skillbook.toml"
        config.write_text(config.read_text().replace("run_hooks = false", "run_hooks = true"))
        book.commit()
        (book.path / ".git/hooks/pre-commit").write_text("#!/bin/sh\nexit 1\n")
        (book.path / ".git/hooks/pre-commit").chmod(0o755)
    elif obstacle == "signer":
        git(book.path, "config", "commit.gpgsign", "true")
        git(book.path, "config", "gpg.program", "false")
    else:
        monkeypatch.setattr("skillbook.git.locks._INDEX_WAIT_SECONDS", 0.05)
        (book.path / ".git/index.lock").write_text("another program's")
    with pytest.raises(GitError, match=r"hook refused|sign|another git program"):
        book.reject(skill, "Wrong")
    assert (book.path / ".git/index.lock").exists() == (obstacle == "lock")
    assert git(book.path, "status", "--porcelain") == ""
    assert book.get(skill).state == "live"


def test_a_read_only_folder_is_named_and_nothing_is_half_done(book, git, program):
    skill = book.get(book.add(JITTER).id)
    # Root ignores permissions unless it gives up that right.
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if as_user and not shutil.which("setpriv"):
        pytest.skip("needs setpriv when run as root")
    folder = next(book.path.glob("evidence/*"))
    folder.chmod(0o555)
    command = [*as_user, *program, "vote", skill.id, "helpful", "--book", book.path]
    done = subprocess.run(command, capture_output=True, text=True)
    folder.chmod(0o755)
    assert done.returncode == 1
    assert str(folder) in done.stderr
    assert "Traceback" not in done.stderr
    assert git(book.path, "status", "--porcelain") == ""
    assert book.vote(skill.id, "helpful").commit


@pytest.mark.parametrize("damage", [b"", b"SQLite format 3\0" + b"\xff" * 5000, None])
def test_a_damaged_or_deleted_cache_changes_no_answer(book, damage):
    book.vote(book.add(JITTER).id, "helpful")
    for file in book.path.glob("[se]*/*/*"):
        os.utime(file, (1, 1))  # Only files that have settled are cached.
    expected = book.list(), book.search("cache expiry")
    caches = list(book.path.glob(".git/skillbook/**/*.sqlite"))
    assert len(caches) == 2
    for cache in caches:
        cache.unlink() if damage is None else cache.write_bytes(damage)
    again = Book.open(book.path)
    assert (again.list(), again.search("cache expiry")) == expected


def test_a_damaged_record_is_named_and_the_rest_count(book, cli):
    skill = book.add(JITTER).id
    book.vote(skill, "helpful")
    evidence = next(book.path.glob("evidence/*/*"))
    evidence.write_bytes(evidence.read_bytes() + b'{"id": "rec-1", "ski')
    ran = cli("get", skill, "--json", cwd=book.path)
    assert ran.json["helpful"] == 1
    assert f"{evidence.name}:3" in ran.err


FILL_THE_DISK = """
import json, os, shutil, subprocess, sys
from skillbook import Book, SkillbookError
source, disk = sys.argv[1:]
subprocess.run(["mount", "-t", "tmpfs", "-o", "size=2m", "none", disk], check=True)
book = Book.open(shutil.copytree(source, disk + "/book"))
for free_pages in range(0, 30):
    with open(disk + "/ballast", "wb") as ballast:
        ballast.write(bytes(shutil.disk_usage(disk).free - 4096 * free_pages))
    try:
        acknowledged = bool(book.vote("jitter", "helpful").commit)
    except SkillbookError:
        acknowledged = False
    os.unlink(disk + "/ballast")
    helpful = book.get("jitter").helpful
    status = subprocess.check_output(["git", "status", "--porcelain"], cwd=book.path, text=True)
    print(json.dumps([acknowledged, helpful, status]))
"""


def test_a_disk_that_is_really_full_at_any_point_costs_no_acknowledged_vote(template, tmp_path):
    private_mounts = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*private_mounts, "true"]).returncode:
        pytest.skip("needs a mount namespace of its own")
    (tmp_path / "disk").mkdir()
    command = [*private_mounts, sys.executable, "-c", FILL_THE_DISK, template, tmp_path / "disk"]
    rounds = [json.loads(line) for line in subprocess.check_output(command).splitlines()]
    before = 1
    for acknowledged, helpful, status in rounds:
        assert helpful - before in ((1,) if acknowledged else (0, 1))
        assert status == "A  notes.txt\n"
        before = helpful
    assert {acknowledged for acknowledged, _, _ in rounds} == {False, True}
