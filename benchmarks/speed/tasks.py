"""A server's tasks on 1,000 skills, with no model: python benchmarks/speed/tasks.py FOLDER

FOLDER keeps the book between runs. Every task has its own description, reports two tool calls,
gives its messages, and earns one vote. Exits with 1 if a vote is lost or a target is missed.
"""

import argparse
import asyncio
import gc
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import books

from skillbook import Book

_SKILLS, _AT_ONCE, _CLONES = 1_000, 200, 8
_LEAST_RATE, _LONGEST_STALL = 100, 0.05
_TOOLS = 200
_AGENT_SECONDS, _BEAT_SECONDS = 0.01, 0.005


def git(folder: Path, *arguments: object) -> str:
    command = ["git", *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def prepared(folder: Path) -> Path:
    """Each skill has a trigger, and the first `_TOOLS` are about a tool that tasks call."""
    book = books.build(folder / "tasks", _SKILLS)
    if not book.list()[0].when:
        book.apply(
            [
                {
                    "op": "update",
                    "skill": s.id,
                    "when": [{"command": f"get_{n}_rows", "without": "key="}],
                }
                for n, s in enumerate(book.list())
            ]
        )
        book.search("fill the cache of vectors")
    return book.path


async def one_task(book: Book, number: int, description: str, wait: bool) -> None:
    tool, messages = f"get_{number % _TOOLS}_rows", [{"role": "user", "content": description}]
    async with book.task(f"{description}, ticket {number}", wait=wait) as task:
        for arguments in ({"ticket": number}, {"ticket": number, "key": "k"}):
            await asyncio.sleep(_AGENT_SECONDS)
            task.before_call(tool, arguments)
            result = json.dumps({"ok": True, "rows": list(range(50))})
            result += task.after_call(tool, arguments, result)
            call = {"id": "c", "function": {"name": tool, "arguments": json.dumps(arguments)}}
            messages += [
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": "c", "content": result},
            ]
        task.finish(messages, outcome="success")


async def serve(book: Book, count: int, wait: bool) -> tuple[float, float]:
    """The seconds until the last vote is committed, and the longest gap between heartbeats."""
    todo, stall = enumerate(books.queries(count)), 0.0

    async def client() -> None:
        for number, description in todo:
            await one_task(book, number, description, wait)

    async def heartbeat() -> None:
        nonlocal stall
        while True:
            before = time.perf_counter()
            await asyncio.sleep(_BEAT_SECONDS)
            stall = max(stall, time.perf_counter() - before)

    beating, started = asyncio.create_task(heartbeat()), time.perf_counter()
    await asyncio.sleep(0)
    await asyncio.gather(*(client() for _ in range(_AT_ONCE)))
    await asyncio.to_thread(book.flush)
    beating.cancel()
    return time.perf_counter() - started, stall


def votes(path: Path) -> int:
    return sum(skill.helpful for skill in Book.open(path).list())


def one_server(source: Path, scratch: Path, count: int, wait: bool, frozen: bool) -> bool:
    path = clone(source, scratch / f"server-{wait}-{frozen}", source)
    book = Book.open(path, agent="support")
    _, first_stall = asyncio.run(serve(book, 1, wait))
    before, head = votes_apart(path), git(path, "rev-parse", "HEAD").strip()
    if frozen:
        gc.freeze()
    cpu = time.process_time()
    seconds, stall = asyncio.run(serve(book, count, wait))
    cpu = time.process_time() - cpu
    counted, commits = votes_apart(path) - before, git(path, "rev-list", "--count", f"{head}..")
    print(
        f"wait={wait}{', after gc.freeze()' * frozen}: "
        f"{counted} votes of {count} in {commits.strip()} commits, "
        f"{count / seconds:.0f} tasks a second ({1000 * cpu / count:.1f} ms of CPU each), "
        f"longest stall {1000 * stall:.0f} ms ({1000 * first_stall:.0f} ms in the first task), "
        f"load {os.getloadavg()[0]:.1f}",
        flush=True,
    )
    return counted == count and count / seconds >= _LEAST_RATE and stall <= _LONGEST_STALL


def votes_apart(path: Path) -> int:
    """In another process, which leaves this one's memory as a server's would be."""
    command = [sys.executable, "-m", "skillbook", "list", "--json", "--book", path]
    listed = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return sum(skill["helpful"] for skill in listed["skills"])


def serve_and_sync(path: Path, count: int) -> None:
    book = Book.open(path, agent="support")

    async def main() -> None:
        await serve(book, count // 2, True)
        await asyncio.gather(asyncio.to_thread(book.sync), serve(book, count - count // 2, True))

    asyncio.run(main())
    book.sync()


def eight_clones(source: Path, scratch: Path, count: int) -> bool:
    git(scratch, "clone", "-q", "--bare", source, "remote.git")
    paths = [clone(scratch / "remote.git", scratch / f"clone-{n}", source) for n in range(_CLONES)]
    before, started = votes(source), time.perf_counter()
    with multiprocessing.get_context("spawn").Pool(_CLONES) as pool:
        pool.starmap(serve_and_sync, [(path, count) for path in paths], chunksize=1)
    for path in paths:
        Book.open(path).sync()
    heads = {git(path, "rev-parse", "HEAD") for path in (*paths, scratch / "remote.git")}
    counted = {votes(path) - before for path in paths}
    print(
        f"{_CLONES} clones: {sorted(counted)} votes of {_CLONES * count} in each, "
        f"{len(heads)} distinct head(s), {time.perf_counter() - started:.0f} s, "
        f"load {os.getloadavg()[0]:.1f}"
    )
    return len(heads) == 1 and counted == {_CLONES * count}


def clone(origin: Path, path: Path, source: Path) -> Path:
    """With the vectors, which a server computes only once."""
    git(origin, "clone", "-q", origin, path)
    (path / ".git/skillbook").mkdir()
    for file in (source / ".git/skillbook").glob("vectors-*"):
        (path / ".git/skillbook" / file.name).write_bytes(file.read_bytes())
    return path


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=int, default=2_000, help="for one server")
    parser.add_argument("--each", type=int, default=400, help="tasks in each of the clones")
    given = parser.parse_args()
    os.environ |= {"SKILLBOOK_MODEL": "none", "SKILLBOOK_JUDGE_MODEL": "none"}
    source, passed = prepared(given.folder.resolve()), []
    with tempfile.TemporaryDirectory(dir=source.parent) as name:
        for way in ((True, False), (False, False), (True, True)) if given.tasks else ():
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                passed.append(pool.apply(one_server, (source, Path(name), given.tasks, *way)))
        if given.each:
            passed.append(eight_clones(source, Path(name), given.each))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
