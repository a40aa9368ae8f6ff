"""How the heavy commands grow with the book, and what many votes do to its repository."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import books
from run import SKILLBOOK, process, timed

from skillbook import Book


def seconds_at(source: Book, size: int, scratch: Path) -> Iterator[tuple[str, float]]:
    """The book, the playbook, the runs and the branch's votes all grow with `size`."""
    path = shutil.copytree(source.path, scratch / "book")
    process(path, "git", "status")
    skills = Book.open(path).list()
    yield "why", process(path, SKILLBOOK, "why", skills[0].id)
    process(path, SKILLBOOK, "refine", "--dry-run")  # Leaves the embedding out of the next line.
    yield "refine", process(path, SKILLBOOK, "refine")
    for switch in (("-c", "work"), ("main",)):
        process(path, "git", "switch", *switch)
        votes = [{"op": "vote", "skill": s.id, "vote": "helpful"} for s in skills[: size // 10]]
        Book.open(path).apply(votes)
    yield "merge", process(path, SKILLBOOK, "merge", "work")
    runs = scratch / "runs.jsonl"
    runs.write_text("\n".join(json.dumps(run(number)) for number in range(size // 10)))
    yield "learn", process(path, SKILLBOOK, "learn", runs)
    playbook = scratch / "playbook.txt"
    bullets = (
        f"[str-{n:05}] helpful=1 harmful=0 :: {t}" for n, t in enumerate(books.lessons(size))
    )
    playbook.write_text("## STRATEGIES\n" + "\n".join(bullets))
    yield "import", process(Book.init(scratch / "new").path, SKILLBOOK, "import", playbook)


def run(number: int) -> dict[str, object]:
    messages = []
    for day, result in (("3/1/2026", "Error: date must be YYYY-MM-DD"), ("2026-03-01", "Booked")):
        function = {"name": "book_room", "arguments": json.dumps({"room": number, "date": day})}
        messages.append({"role": "assistant", "tool_calls": [{"id": day, "function": function}]})
        messages.append({"role": "tool", "tool_call_id": day, "content": result})
    return {"task": f"Book room {number}", "status": "success", "messages": messages}


def many_votes(source: Book, count: int, scratch: Path) -> str:
    book = Book.open(shutil.copytree(source.path, scratch / "voted"))
    process(book.path, "git", "status")
    skills = book.list()
    times = [
        timed(lambda n=n: book.vote(skills[n % len(skills)].id, "helpful")) for n in range(count)
    ]
    counts = subprocess.check_output(["git", "count-objects", "-v"], cwd=book.path, text=True)
    sizes = dict(line.split(": ") for line in counts.splitlines())
    megabytes = (int(sizes["size"]) + int(sizes["size-pack"])) / 1024
    first, last = (1000 * statistics.median(part) for part in (times[:200], times[-200:]))
    return (
        f"After {count:,} votes on {len(skills):,} skills the repository takes {megabytes:.0f} MB. "
        f"A vote took {first:.0f} ms at first and {last:.0f} ms at the end."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the books between runs")
    parser.add_argument("--votes", type=int, help="instead, cast this many votes, one a commit")
    options = parser.parse_args()
    columns = []
    for size in (1000, 10_000):
        source = books.build(options.work.resolve() / str(size), size)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            if options.votes:
                return print(many_votes(source, options.votes, Path(scratch)))
            columns.append(dict(seconds_at(source, size, Path(scratch))))
    print("| Command | 1,000 skills, s | 10,000 skills, s | Ratio |\n|---|--:|--:|--:|")
    for command, small in columns[0].items():
        large = columns[1][command]
        print(f"| `{command}` | {small:.1f} | {large:.1f} | {large / small:.1f} |")
    return None


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
