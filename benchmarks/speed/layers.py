"""Time three layers of 1,000 skills against one of 3,000: python benchmarks/speed/layers.py DIR

DIR keeps the books for the next run. The figures are ratios of median CPU times within one run, in
which the two take turns. It needs Linux or macOS. Exits with 1 on a miss.
"""

import argparse
import compileall
import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import books

import skillbook
from skillbook import Book

SKILLBOOK = str(shutil.which("skillbook", path=Path(sys.executable).parent))
_MOST_RATIO = 1.3


def fill(path: Path, texts: dict[int, str]) -> Book:
    """Each skill has an origin, a vote and a trigger."""
    if not path.exists():
        for number, text in texts.items():
            (folder := path / f"skills/step-{number}").mkdir(parents=True)
            front = f"name: step-{number}\ndescription: {text}\n"
            front += f"metadata:\n  when: command 'make task{number}'\n"
            (folder / "SKILL.md").write_text(f"---\n{front}---\n{text}\n")
        (path / "skillbook.toml").write_text("format = 1\n[policy]\nbudget = 1_000_000\n")
        book = Book.init(path)
        book.apply([{"op": "vote", "skill": s.id, "vote": "helpful"} for s in book.list()])
    return Book.open(path)


class Side:
    def __init__(self, book: Book, personal: str) -> None:
        self.book, self.personal, self.turn = book, personal, 0

    def seconds(self, work: Callable[["Side"], object]) -> float:
        def used() -> float:
            children = resource.getrusage(resource.RUSAGE_CHILDREN)
            return time.process_time() + children.ru_utime + children.ru_stime

        os.environ["SKILLBOOK_PERSONAL"] = self.personal
        self.turn += 1
        before = used()
        if not work(self):
            sys.exit(f"{self.book.path} gave no answer; delete the books and run again.")
        return used() - before

    @property
    def query(self) -> str:
        return books.lessons(self.turn)[-1].partition(".")[0]

    def command(self, *arguments: str, stdin: str = "") -> bytes:
        options = {"cwd": self.book.path, "input": stdin.encode()}
        return subprocess.check_output([SKILLBOOK, *arguments], **options)

    def hook(self, event: str, **sent: object) -> bytes:
        sent |= {"session_id": f"{os.getpid()}-{self.turn}", "cwd": str(self.book.path)}
        return self.command("hook", event, "--agent", "claude-code", stdin=json.dumps(sent))


_WORK: dict[str, Callable[[Side], object]] = {
    "ten searches, warm": lambda side: sum(len(side.book.search(q)) for q in books.queries(10)),
    "skillbook search": lambda side: side.command("search", side.query),
    "the start hook": lambda side: side.hook("start"),
    "the prompt hook": lambda side: side.hook("prompt", prompt=side.query),
    "the tool hook": lambda side: side.hook(
        "tool", tool_name="Bash", tool_input={"command": "make task2"}
    ),
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--size", type=int, default=1000, help="skills in each layer")
    parser.add_argument("--rounds", type=int, default=9)
    options = parser.parse_args()
    compileall.compile_dir(Path(skillbook.__file__).parent, quiet=1)  # As `pip install` does.
    top, texts = (
        options.folder.resolve() / f"layers-{options.size}",
        books.lessons(3 * options.size),
    )
    one = fill(top / "one", dict(enumerate(texts)))
    project, personal, company = (
        fill(top / name, dict(list(enumerate(texts))[start::3]))
        for start, name in enumerate(("project", "personal", "company"))
    )
    project.include(company.path)
    time.sleep(2)  # Younger files are not cached.
    sides, met = (Side(project, str(personal.path)), Side(one, "off")), True
    for side in sides:
        side.seconds(lambda side: len(side.book.list()) == len(texts))
    for name, work in _WORK.items():
        _warming, *turns = ([s.seconds(work) for s in sides] for _ in range(options.rounds + 1))
        three, single = map(statistics.median, zip(*turns, strict=True))
        met &= (is_met := three <= _MOST_RATIO * single)
        figures = f"{1000 * three:6.0f} ms /{1000 * single:6.0f} ms = {three / single:.2f}"
        print(f"{name:<20}{figures}{'' if is_met else '  MISSED'}", flush=True)
    return int(not met)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
