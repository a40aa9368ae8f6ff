"""Measure the gate with a model as its judge: python benchmarks/judge.py DATA_DIR MODEL

DATA_DIR holds `families.jsonl`, as for matching.py. Every third family is for tuning (`--tune`),
and the others are for the report. Exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from matching import Family, Figure

from skillbook import Book
from skillbook.learning.llm.spending import hook_tokens_today
from skillbook.learning.llm.user_settings import save_daily_tokens

_LESSONS_A_DELTA = 20


class Delta(NamedTuple):
    """At most one text of each family, so that none gives another away."""

    book: Book
    kinds: list[str]
    texts: list[str]

    def outcomes(self) -> list[str]:
        operations = [{"op": "add", "content": text} for text in self.texts]
        results = self.book.as_agent("proposer").apply(operations, dry_run=True).results
        return [result.outcome for result in results]


def measure(families: list[Family], scratch: Path) -> Iterator[Figure]:
    deltas = list(_deltas(families, scratch))
    outcomes = defaultdict(list)
    with ThreadPoolExecutor(len(deltas)) as pool:
        for delta, results in zip(deltas, pool.map(Delta.outcomes, deltas), strict=True):
            for kind, outcome in zip(delta.kinds, results, strict=True):
                outcomes[kind].append(outcome)
    same, corrections = outcomes["same"], outcomes["correction"]
    others = outcomes["related"] + outcomes["lesson"]
    yield Figure("Rewordings that go live", [o == "applied" for o in same], "at most", 2)
    yield Figure("Corrections admitted", [o == "applied" for o in corrections], "at least", 90)
    yield Figure("Corrections blocked", [o == "blocked" for o in corrections], "at most", 10)
    yield Figure("Other lessons left waiting", [o == "held" for o in others], "at most", 5)
    yield Figure("Other lessons blocked", [o == "blocked" for o in others], "at most", 5)


def _deltas(families: list[Family], scratch: Path) -> Iterator[Delta]:
    book = _with_tombstones(scratch / "all", families)
    kinds = ("same", "correction", "related")
    texts = [[(kind, text) for kind in kinds for text in family[kind]] for family in families]
    # Each family starts at another of its texts, so that a delta mixes the kinds.
    turned = [each[n % len(each) :] + each[: n % len(each)] for n, each in enumerate(texts)]
    for turn in range(max(map(len, turned))):
        yield from _split(book, [each[turn] for each in turned if turn < len(each)])
    for half in (0, 1):
        book = _with_tombstones(scratch / f"half-{half}", families[half::2])
        yield from _split(
            book, [("lesson", family["lesson"]) for family in families[1 - half :: 2]]
        )


def _split(book: Book, cases: list[tuple[str, str]]) -> Iterator[Delta]:
    for start in range(0, len(cases), _LESSONS_A_DELTA):
        kinds, texts = zip(*cases[start : start + _LESSONS_A_DELTA], strict=True)
        yield Delta(book, list(kinds), list(texts))


def _with_tombstones(path: Path, families: list[Family]) -> Book:
    book = Book.init(path)
    added = book.apply([{"op": "add", "content": family["lesson"]} for family in families])
    book.apply([{"op": "reject", "skill": result.id} for result in added.results])
    if len(book.list(state="rejected")) != len(families):
        raise SystemExit("Not every lesson was admitted to a new book and then rejected.")
    return book


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR")
    parser.add_argument("model", metavar="MODEL", help="as for --judge; none measures the bars")
    parser.add_argument("--tune", action="store_true", help="use the families for tuning")
    arguments = parser.parse_args()
    lines = (arguments.data / "families.jsonl").read_text(encoding="utf-8").splitlines()
    every = enumerate(map(json.loads, filter(str.strip, lines)))
    families = [family for number, family in every if (number % 3 == 0) == arguments.tune]
    with tempfile.TemporaryDirectory() as scratch:
        # The run neither meets the user's daily cap nor uses it up.
        os.environ.update(XDG_CONFIG_HOME=scratch, XDG_STATE_HOME=scratch)
        os.environ["SKILLBOOK_JUDGE_MODEL"] = arguments.model
        save_daily_tokens(10**9)
        figures = list(measure(families, Path(scratch)))
        print(*figures, f"{hook_tokens_today():,} tokens", sep="\n")
    return 0 if all(figure.is_met for figure in figures) else 1


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
