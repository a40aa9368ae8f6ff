"""Synthetic books with ten records a skill, written through the real write path."""

import random
import subprocess
from pathlib import Path

from skillbook import Book

_VERBS = "check validate retry cache log pin sort batch lock sign compress paginate escape trim"
_THINGS = """invoice token schema cursor webhook snapshot manifest locale ledger queue bucket index
certificate migration thumbnail coupon session replica template shipment"""
_PLACES = """postgres redis kafka stripe docker terraform django react nginx airflow pandas gradle
jenkins graphql kubernetes sqlite celery webpack ansible grafana"""
_HARMS = "a time-out,a stale read,a duplicate row,a silent failure,a lost update,a rate limit"
_VOTES_A_SKILL = 9
_DELTA = 18_000


def lessons(count: int, seed: int = 0) -> list[str]:
    chance = random.Random(seed)
    verbs, things, places = (words.split() for words in (_VERBS, _THINGS, _PLACES))

    def lesson(number: int) -> str:
        verb, other = chance.sample(verbs, 2)
        thing, second = chance.sample(things, 2)
        place, harm = chance.choice(places), chance.choice(_HARMS.split(","))
        return (
            f"In {place} job_{seed}_{number}, {verb} the {thing} and then {other} the {second}. "
            f"Skipping this step has caused {harm} while the {second} was still in use by {place}."
        )

    return [lesson(number) for number in range(count)]


def queries(count: int) -> list[str]:
    chance = random.Random(1)
    verbs, things, places = (words.split() for words in (_VERBS, _THINGS, _PLACES))
    return [
        f"how do I {chance.choice(verbs)} a {chance.choice(things)} in {chance.choice(places)}"
        for _ in range(count)
    ]


def build(path: Path, size: int) -> Book:
    """Builds it once: a later run with the same folder finds it there."""
    finished = path / ".git" / "built"
    book = Book.init(path)
    if not finished.exists():
        # Git refuses to pack while a packing that a commit has started is still under way.
        subprocess.run(["git", "config", "maintenance.auto", "false"], cwd=path, check=True)
        book.apply([{"op": "add", "content": text} for text in lessons(size)])
        votes = [
            {"op": "vote", "skill": skill.id, "vote": "helpful", "agent": "qa", "task": f"t{task}"}
            for skill in book.list()
            for task in range(_VOTES_A_SKILL)
        ]
        for start in range(0, len(votes), _DELTA):
            book.apply(votes[start : start + _DELTA])
        subprocess.run(["git", "gc", "--quiet"], cwd=path, check=True)
        book.search("fill the cache of vectors")
        finished.touch()
    if len(book.list()) != size:
        raise SystemExit(f"{path} does not have {size} skills; delete it and run again.")
    return book
