"""Time skillbook beside its references, in one run, and print a Markdown table.

docs/measurements.md says how to install the peers. Exits with 1 if a line misses its target.
"""

import argparse
import compileall
import json
import logging
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import books

import skillbook
from skillbook import Book

SKILLBOOK = str(shutil.which("skillbook", path=Path(sys.executable).parent))
EMPTY_TYPER = "import typer\ntyper.run(lambda: None)"
EMBED_ONE = "from skillbook.recall.search.embedder import Embedder\nEmbedder().embed(['one text'])"
VALIDATE_ALL = """import pathlib, skills_ref
assert not any(map(skills_ref.validate, pathlib.Path('skills').glob('*/')))"""


class Line(NamedTuple):
    work: str
    seconds: float
    reference: str
    reference_seconds: float
    most: float | None = None
    """The target, as our time over the reference's."""

    @property
    def missed(self) -> bool:
        return self.most is not None and self.seconds > self.most * self.reference_seconds

    def row(self, size: int) -> str:
        ours, theirs = (f"{1000 * s:,.{0 if s > 0.01 else 2}f}" for s in self[1:4:2])
        target = (
            ""
            if self.most is None
            else f"{self.most:.2g}: {'**missed**' if self.missed else 'met'}"
        )
        ratio = self.seconds / self.reference_seconds
        cells = (self.work, f"{size:,}", ours, self.reference, theirs, f"{ratio:.2f}", target)
        return f"| {' | '.join(cells)} |"


def timed(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def in_turns(rounds: int, *works: Callable[[], float]) -> list[float]:
    """Medians. Taking turns spreads the machine's moods over both sides."""
    times = [[work() for work in works] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def process(folder: Path, *command: str | Path, stdin: str = "") -> float:
    options = {"cwd": folder, "input": stdin.encode(), "check": True, "capture_output": True}
    return timed(lambda: subprocess.run(command, **options))


class Bench:
    def __init__(self, source: Book, scratch: Path, peers: dict[str, float]) -> None:
        self.source, self.scratch, self.peers = source.path, scratch, peers
        self.skills = source.list()
        self.size = len(self.skills)

    def clone(self, *, warm: bool = True) -> Path:
        path = Path(tempfile.mkdtemp(dir=self.scratch))
        process(self.scratch, "git", "clone", self.source, path)
        time.sleep(2.1)  # Neither git nor the index trusts a file that was only just written.
        process(path, "git", "update-index", "--refresh")
        if warm:
            (path / ".git/skillbook").mkdir()
            shutil.copy(next(self.source.glob(".git/skillbook/vectors*")), path / ".git/skillbook")
            Book.open(path).list()
        return path

    def votes(self) -> Iterator[Line]:
        book, other = Book.open(self.clone()), self.clone(warm=False)
        ours, theirs = iter(self.skills), iter(self.skills)

        def by_git() -> float:
            skill = next(theirs)
            files = [other / skill.path, next(other.glob(f"evidence/*/{skill.id}.jsonl"))]
            for file in files:
                file.write_bytes(file.read_bytes() + b"\n")
            return process(other, "git", "add", *files) + process(
                other, "git", "commit", "-qm", "Vote"
            )

        one, git = in_turns(41, lambda: timed(lambda: book.vote(next(ours).id, "helpful")), by_git)
        yield Line("One vote, committed", one, "`git add` and `git commit`", git, 1)
        yield from self.beside("One vote, committed", one, {"ace vote": None, "aegis vote": None})
        delta = [{"op": "vote", "skill": s.id, "vote": "helpful"} for s in self.skills[:100]] * 10
        [many] = in_turns(3, lambda: timed(lambda: book.apply(delta)))
        most = 1.5 if self.size >= 10_000 else 1
        yield from self.beside("A vote in a delta of 1,000", many / 1000, {"aegis vote": most})

    def search(self) -> Iterator[Line]:
        person, queries = Book.open(self.clone()), iter(books.queries(100))
        book = person.as_agent("qa")

        def search(pause: float = 0) -> float:
            time.sleep(pause)
            return timed(lambda: book.search(next(queries))[0])

        in_turns(3, search)
        most = 0.1 if self.size >= 10_000 else 1
        targets = {"aegis search": most, "ace search": most}
        yield from self.beside("Search, back to back", in_turns(31, search)[0], targets)
        yield from self.beside(
            "Search, after a pause", in_turns(7, lambda: search(1.1))[0], targets
        )
        targets, ids = {"aegis search": min(most, 0.5)}, (skill.id for skill in self.skills)
        texts = iter(books.lessons(5, seed=1))
        writes = {
            "a vote": lambda: book.vote(next(ids), "helpful"),
            "another process's vote": lambda: process(
                book.path, SKILLBOOK, "vote", next(ids), "helpful"
            ),
            "a new skill": lambda: person.add(next(texts)),
        }
        for name, write in writes.items():
            [seconds] = in_turns(5, lambda write=write: write() and search())
            yield from self.beside(f"Search, after {name}", seconds, targets)

    def processes(self) -> Iterator[Line]:
        path, python = self.clone(), sys.executable

        def pair(ours: list[str], reference: str, stdin: str = "") -> list[float]:
            return in_turns(
                15,
                lambda: process(path, SKILLBOOK, *ours, stdin=stdin),
                lambda: process(path, python, "-c", reference),
            )

        get, empty = pair(["get", self.skills[-1].id], EMPTY_TYPER)
        yield Line("`skillbook get`", get, "An empty typer command", empty, 1.3)
        event = json.dumps({"prompt": books.queries(1)[0], "cwd": str(path)})
        prompt = ["hook", "prompt", "--agent", "claude-code"]
        said = subprocess.run([SKILLBOOK, *prompt], input=event, capture_output=True, text=True)
        assert "<skillbook>" in said.stdout, "the hook found no lesson, so its time means nothing"
        hook, embed = pair(prompt, EMBED_ONE, event)
        yield Line("The prompt hook", hook, "Load the embedder, embed a text", embed, 1.3)
        event = json.dumps({"transcript_path": str(self.scratch / "none.jsonl"), "cwd": str(path)})

        def end() -> float:
            seconds = process(path, SKILLBOOK, "hook", "end", "--agent", "claude-code", stdin=event)
            time.sleep(1.5)  # Let the worker that it starts finish.
            return seconds

        hook, nothing = in_turns(7, end, lambda: process(path, python, "-c", "pass"))
        yield Line("The end-of-session hook", hook, "`python -c pass`", nothing, 5)

    def cold(self) -> Iterator[Line]:
        path = self.clone(warm=False)

        def cold(command: str) -> float:
            shutil.rmtree(path / ".git/skillbook", ignore_errors=True)
            return process(path, SKILLBOOK, command)

        lint, listing, reference = in_turns(
            3,
            lambda: cold("lint"),
            lambda: cold("list"),
            lambda: process(path, sys.executable, "-c", VALIDATE_ALL),
        )
        yield Line("Lint, cold", lint, "`skills-ref` on each folder", reference, 1 / 3)
        yield Line(
            "First `list` in a clone", listing, "`skills-ref` on each folder", reference, 1 / 5
        )

    def beside(self, work: str, seconds: float, targets: dict[str, float | None]) -> Iterator[Line]:
        for peer in sorted(targets.keys() & self.peers.keys()):
            name = "Aegis" if peer.startswith("aegis") else "ace-framework"
            yield Line(work, seconds, name, self.peers[peer], targets[peer])

    def server_megabytes(self) -> float:
        """The peak of `skillbook serve`, over lists, searches and votes."""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        server = subprocess.Popen([SKILLBOOK, "serve"], cwd=self.clone(), **pipes)

        def ask(method: str, **params: object) -> None:
            print(
                json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
                file=server.stdin,
            )
            reply = json.loads(server.stdout.readline())
            assert not reply["result"].get("isError"), reply

        client = {"name": "benchmark", "version": "1"}
        ask("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(
            json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=server.stdin
        )
        for query, skill in zip(books.queries(8), self.skills, strict=False):
            ask("tools/call", name="list_skills", arguments={})
            ask("tools/call", name="search_skills", arguments={"query": query})
            ask("tools/call", name="vote_skill", arguments={"skill": skill.id, "vote": "helpful"})
        status = Path(f"/proc/{server.pid}/status").read_text(encoding="ascii")
        server.communicate()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def time_peers(python: Path | None, size: int, scratch: Path) -> dict[str, float]:
    if python is None:
        return {}
    given = scratch / "input.json"
    given.write_text(json.dumps({"lessons": books.lessons(size), "queries": books.queries(7)}))
    quiet = os.environ | {"DO_NOT_TRACK": "1", "OTEL_SDK_DISABLED": "true"}
    script = Path(__file__).with_name("peers.py")
    return json.loads(subprocess.check_output([python, script, given, scratch], env=quiet))


def main() -> int:
    parts = ("votes", "search", "processes", "cold")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a folder that keeps the books between runs")
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="a Python that has the peers")
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    parser.add_argument("--only", nargs="+", choices=(*parts, "memory"), default=[*parts, "memory"])
    options = parser.parse_args()
    compileall.compile_dir(Path(skillbook.__file__).parent, quiet=1)  # As an install does.
    print("| Work | Skills | ms | Reference | ms | Ratio | Target |\n|---|--:|--:|---|--:|--:|---|")
    missed = False
    for size in options.sizes:
        source = books.build(options.work.resolve() / str(size), size)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            bench = Bench(source, Path(scratch), time_peers(options.peers, size, Path(scratch)))
            for line in (
                line for part in parts if part in options.only for line in getattr(bench, part)()
            ):
                print(line.row(size), flush=True)
                missed |= line.missed
            if "memory" in options.only and sys.platform == "linux":
                peak = bench.server_megabytes()
                verdict = "met" if peak < 400 else "**missed**"
                print(f"| Server memory | {size:,} | {peak:.0f} MB | | | | 400 MB: {verdict} |")
                missed |= peak >= 400
    return int(missed)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    logging.getLogger("skillbook").setLevel(logging.ERROR)  # The large book is over its budget.
    sys.exit(main())
