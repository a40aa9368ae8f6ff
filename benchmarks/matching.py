"""Measure the gate and search on families of lessons: python benchmarks/matching.py [DATA_DIR]

DATA_DIR holds `offtopic.txt`, one query a line, and `families.jsonl`. A family has a `lesson`, the
lists `same` (a light rewording first), `correction` and `related`, and a `query`.

Without DATA_DIR it measures the model-written lessons in `languages/`. There a line holds a lesson,
a light and a free rewording, and a query; off-topic queries follow a blank line. The first half of
each list is for tuning (`--tuning`), and the second for reporting.
With `--rules RULES_DIR` it measures false holds: each JSON file there has the `rules` of one
project, each with its `text`.
Exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from skillbook import Book

Family = dict[str, Any]
LANGUAGES = Path(__file__).with_name("languages")


class Figure(NamedTuple):
    name: str
    cases: Sequence[bool]
    bound: Literal["at most", "at least"]
    percent: float

    @property
    def is_met(self) -> bool:
        excess = 100 * sum(self.cases) - self.percent * len(self.cases)
        return excess <= 0 if self.bound == "at most" else excess >= 0

    def __str__(self) -> str:
        count, total = sum(self.cases), len(self.cases)
        return (
            f"{self.name:<44}{count:>4}/{total:<4}{count / total:>7.1%}   "
            f"{self.bound:>8} {self.percent:>2.0f}%   {'met' if self.is_met else 'MISSED'}"
        )


def measure(data: Path, scratch: Path) -> Iterator[Figure]:
    families = [json.loads(line) for line in _lines(data / "families.jsonl")]
    book = Book.init(scratch / "book")
    ids = _add_lessons(book, families)
    yield from _with_lessons_live(book, families, ids, _lines(data / "offtopic.txt"))
    yield from _from_an_agent(book.as_agent("coder"), families)
    _reject(book, ids)
    yield from _with_lessons_rejected(book, families)
    yield from _with_one_family_left_out(families, scratch)


def read_language(language: str, *, tuning: bool = False) -> tuple[list[list[str]], list[str]]:
    """One half of a language's families, and of its off-topic queries."""
    parts = (LANGUAGES / f"{language}.txt").read_text(encoding="utf-8").split("\n\n")
    families, offtopic = (
        lines[: len(lines) // 2] if tuning else lines[len(lines) // 2 :]
        for lines in map(str.splitlines, parts)
    )
    return [line.split(" | ") for line in families], offtopic


def measure_language(language: str, scratch: Path, *, tuning: bool = False) -> Iterator[Figure]:
    rows, offtopic = read_language(language, tuning=tuning)
    lessons, light, free, queries = map(list, zip(*rows, strict=True))
    others = [row[0] for row in read_language(language, tuning=not tuning)[0]]

    def figure(
        name: str, cases: list[bool], bound: Literal["at most", "at least"], percent: int
    ) -> Figure:
        return Figure(f"{language}: {name}", cases, bound, percent)

    book = Book.init(scratch / language)
    ids = _add_lessons(book, [{"lesson": text} for text in lessons + others])
    for where, strict, limit, least in (("search", False, 5, 80), ("hook", True, 3, 50)):
        found = [
            id in [skill.id for skill in book.search(query, limit, strict=strict)]
            for id, query in zip(ids, queries, strict=False)
        ]
        yield figure(f"Lessons found by the {where}", found, "at least", least)
        silent = [not book.search(query, limit, strict=strict) for query in offtopic]
        yield figure(f"Off-topic queries, {where} silent", silent, "at least", 90)
    agent = book.as_agent("coder")
    yield figure(
        "An agent's light rewordings live", _end_as("applied", agent, light), "at most", 10
    )
    paired = [result.op == "combine" for result in book.refine(dry_run=True).results]
    yield figure("Refine pairs unrelated lessons", [any(paired)], "at most", 0)
    _reject(book, ids[: len(lessons)])
    yield figure("Exact repeats blocked", _end_as("blocked", book, lessons), "at least", 100)
    yield figure("Light rewordings that go live", _end_as("applied", book, light), "at most", 0)
    yield figure("Free rewordings that go live", _end_as("applied", book, free), "at most", 50)

    book = Book.init(scratch / f"{language}-others")
    _reject(book, _add_lessons(book, [{"lesson": text} for text in others]))
    held = _end_as("held", book, lessons + light + free)
    yield figure("Texts on another subject held", held, "at most", 10)


def _with_lessons_live(
    book: Book, families: list[Family], ids: list[str], offtopic: list[str]
) -> Iterator[Figure]:
    swallowed = _end_as("duplicate", book, _texts(families, "correction"))
    yield Figure("Corrections taken for duplicates", swallowed, "at most", 0)
    related = _end_as("applied", book, _texts(families, "related"))
    yield Figure("Related lessons admitted", related, "at least", 90)
    found = [
        id in [skill.id for skill in book.search(family["query"], limit=5)]
        for id, family in zip(ids, families, strict=True)
    ]
    yield Figure("Queries that find their lesson in the top 5", found, "at least", 80)
    empty = [not book.search(query, limit=5) for query in offtopic]
    yield Figure("Off-topic queries that find nothing", empty, "at least", 90)


def _from_an_agent(agent: Book, families: list[Family]) -> Iterator[Figure]:
    corrections = _end_as("applied", agent, _texts(families, "correction"))
    yield Figure("An agent's corrections that go live", corrections, "at most", 100 / 6)
    light = _end_as("applied", agent, [family["same"][0] for family in families])
    yield Figure("An agent's light rewordings that go live", light, "at most", 5)
    related = _end_as("applied", agent, _texts(families, "related"))
    yield Figure("An agent's related lessons that go live", related, "at least", 85)


def measure_rules(folder: Path, scratch: Path) -> Iterator[Figure]:
    """An agent adds each project's rules in turn. They all belong, so every hold is a false one."""
    held: list[bool] = []
    for file in sorted(folder.glob("*.json")):
        agent = Book.init(scratch / file.stem).as_agent("coder")
        rules = json.loads(file.read_text(encoding="utf-8"))["rules"]
        results = agent.apply([{"op": "add", "content": rule["text"]} for rule in rules]).results
        near = {entry.id: entry.near for entry in Book.open(agent.path).review()}
        held += [bool(near.get(result.id or "")) for result in results]
    yield Figure("Real rules held beside another", held, "at most", 5)


def _with_lessons_rejected(book: Book, families: list[Family]) -> Iterator[Figure]:
    light = _end_as("applied", book, [family["same"][0] for family in families])
    yield Figure("Light rewordings that go live", light, "at most", 0)
    reworded = _end_as("applied", book, _texts(families, "same"))
    yield Figure("All rewordings that go live", reworded, "at most", 10)
    blocked = _end_as("blocked", book, _texts(families, "correction"))
    yield Figure("Corrections blocked", blocked, "at most", 0)


def _with_one_family_left_out(families: list[Family], scratch: Path) -> Iterator[Figure]:
    lessons: list[bool] = []
    all_texts: list[bool] = []
    for number, family in enumerate(families):
        book = Book.init(scratch / f"without-{number}")
        _reject(book, _add_lessons(book, [other for other in families if other is not family]))
        texts = [family["lesson"], *family["same"], *family["correction"], *family["related"]]
        held = _end_as("held", book, texts)
        lessons.append(held[0])
        all_texts += held
    yield Figure("Lessons on another subject held", lessons, "at most", 10)
    yield Figure("All texts on another subject held", all_texts, "at most", 10)


def _add_lessons(book: Book, families: list[Family]) -> list[str]:
    operations = [{"op": "add", "content": family["lesson"]} for family in families]
    results = book.apply({"operations": operations}).results
    ids = [result.id for result in results if result.outcome == "applied" and result.id]
    if len(ids) < len(families):
        raise SystemExit(f"Only {len(ids)} of {len(families)} lessons were admitted to a new book.")
    return ids


def _reject(book: Book, ids: list[str]) -> None:
    book.apply({"operations": [{"op": "reject", "skill": id, "reason": "Wrong."} for id in ids]})


def _end_as(outcome: str, book: Book, texts: list[str]) -> list[bool]:
    """Try each text in a delta of its own, so that none affects another."""
    deltas = ({"operations": [{"op": "add", "content": text}]} for text in texts)
    return [book.apply(delta, dry_run=True).results[0].outcome == outcome for delta in deltas]


def _texts(families: list[Family], kind: str) -> list[str]:
    return [text for family in families for text in family[kind]]


def _lines(path: Path) -> list[str]:
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA_DIR", nargs="?")
    parser.add_argument("--rules", type=Path, metavar="RULES_DIR")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    all_met = True
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        in_other_languages = (
            figure
            for file in sorted(LANGUAGES.glob("*.txt"))
            for figure in measure_language(file.stem, scratch, tuning=arguments.tuning)
        )
        figures = measure(arguments.data, scratch) if arguments.data else in_other_languages
        for figure in measure_rules(arguments.rules, scratch) if arguments.rules else figures:
            print(figure, flush=True)
            all_met &= figure.is_met
    return 0 if all_met else 1


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
