"""Many tasks at once, and what is left of them after an exit, a kill or a fault."""

import asyncio
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from skillbook import Book
from skillbook.tasks import queue
from tests.learning.fake_server import FakeServer, reflection
from tests.tasks.bookings import LESSON, RIGHT, WRONG, add_lesson, chat, do

SERVER = """
import asyncio, sys
from skillbook import Book
from tests.tasks.bookings import RIGHT, chat

async def serve(book):
    async with book.task("Change a booking", wait=False) as task:
        task.finish(chat(RIGHT), outcome="success")

async def main(book):
    await asyncio.gather(*(serve(book) for _ in range(int(sys.argv[2]))))
    print("ended", flush=True)

asyncio.run(main(Book.open(sys.argv[1])))
"""


def server(book, tasks=20):
    command = [sys.executable, "-c", SERVER, book.path, str(tasks)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)


def waiting(book):
    return queue.TaskQueue(book).waiting()


def test_concurrent_tasks_share_commits_and_lose_no_vote(book, commits):
    skill = add_lesson(book)

    async def one():
        async with book.task("Change a booking") as task:
            await asyncio.sleep(0)
            task.finish(chat(RIGHT), outcome="success")

    async def main():
        await asyncio.gather(*(one() for _ in range(60)))

    with ThreadPoolExecutor(8) as pool:
        done = [pool.submit(do, book.as_agent(f"a{n % 2}"), RIGHT) for n in range(8)]
        asyncio.run(main())
    assert all(each.result().report for each in done)
    assert book.get(skill).helpful == 68
    assert commits() < 34


def test_a_normal_exit_commits_what_nobody_waited_for(book):
    skill = add_lesson(book)
    with server(book) as process:
        assert process.wait() == 0
    assert (book.get(skill).helpful, waiting(book)) == (20, [])


def test_a_model_still_learns_from_a_task_as_python_exits(book, monkeypatch):
    pytest.importorskip("pydantic_ai")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with closing(FakeServer()) as model:
        model.play(reflection(LESSON))
        monkeypatch.setenv("SKILLBOOK_MODEL", model.model)
        with server(book, 1) as process:
            assert process.wait() == 0
    assert ([skill.content for skill in book.list()], waiting(book)) == ([LESSON], [])


def test_a_killed_process_loses_nothing(book):
    skill = add_lesson(book)
    with book._store.locked(), server(book) as process:  # So that the kill comes before a commit.
        assert process.stdout.readline().strip() == b"ended"
        process.kill()
    assert (book.get(skill).helpful, len(waiting(book))) == (0, 20)
    do(book, RIGHT)
    assert (book.get(skill).helpful, waiting(book)) == (21, [])


def test_a_kill_between_the_commit_and_the_clean_up_counts_nothing_twice(book, commits):
    skill = add_lesson(book)
    with book._store.locked():
        with book.task("Change a booking", wait=False) as task:
            task.tools.propose_lesson("Offer a voucher before a refund.")
            task.tools.propose_change(skill, "It is wrong.", action="remove")
            task.finish(chat(WRONG, RIGHT), outcome="success")
        saved = {path: path.read_bytes() for path in waiting(book)}
    book.flush()
    before = (book.list(), len(book.review()))
    commits()
    assert saved
    for path, data in saved.items():
        path.write_bytes(data)
    book.flush()
    assert ((book.list(), len(book.review())), commits()) == (before, 0)


def test_a_full_queue_makes_a_task_wait_for_room(book, monkeypatch):
    monkeypatch.setattr(queue, "MOST_WAITING", 3)
    skill = add_lesson(book)
    for _ in range(8):
        do(book, RIGHT, wait=False)
        assert len(waiting(book)) <= 3
    book.flush()
    assert book.get(skill).helpful == 8


def test_a_book_that_cannot_be_written_fails_no_task(book, monkeypatch, caplog, git):
    monkeypatch.setattr(queue, "MOST_WAITING", 2)
    skill, merging = add_lesson(book), book.path / ".git/MERGE_HEAD"
    merging.write_text(git(book.path, "rev-parse", "HEAD"))
    reports = [do(book, RIGHT).report for _ in range(3)]
    assert all("merge is under way" in report.stopped for report in reports)
    assert "is not learned: the queue is full" in caplog.text
    merging.unlink()
    book.flush()
    assert book.get(skill).helpful == 2


@pytest.mark.parametrize("damage", ["cut", "wrong type"])
def test_a_damaged_task_is_set_aside_and_holds_up_no_other(book, caplog, damage, git):
    skill, merging = add_lesson(book), book.path / ".git/MERGE_HEAD"
    merging.write_text(git(book.path, "rev-parse", "HEAD"))
    for _ in range(3):
        do(book, RIGHT)
    merging.unlink()
    saved = json.loads((path := waiting(book)[1]).read_bytes())
    saved["run"]["task"] = 7
    path.write_text("{" if damage == "cut" else json.dumps(saved))
    assert (book.flush().failed, book.get(skill).helpful) == (1, 2)
    assert str(path.with_suffix(".failed")) in caplog.text


def test_votes_do_not_wait_for_a_model_that_fails(book, monkeypatch, caplog):
    skill = add_lesson(book)
    monkeypatch.setenv("SKILLBOOK_MODEL", "command:no-such-program")
    do(book, RIGHT)
    assert (book.get(skill).helpful, waiting(book)) == (1, [])
    assert "learned without the model" in caplog.text


def test_a_book_inside_a_code_repository_commits_only_when_asked(tmp_path, git, cli):
    git(tmp_path, "init", "-q", "code")
    book = Book.init(tmp_path / "code/.skillbook", in_tree=True)
    head = git(book.path, "rev-parse", "HEAD")
    do(book, WRONG, RIGHT)
    assert LESSON in do(book, RIGHT).playbook
    assert (git(book.path, "rev-parse", "HEAD"), git(book.path, "status", "-s")) == (head, "")
    assert cli("learn", "--queued", cwd=tmp_path / "code").code == 0
    assert git(book.path, "rev-parse", "HEAD") != head
    assert [(skill.content, skill.helpful) for skill in book.list()] == [(LESSON, 1)]
