"""Does a book that starts empty, and is given no labels, teach a model a tool's house rules?

    python benchmarks/house_rules/run.py --model NAME@URL --work DIR [ARM ...]

Every reply is kept in DIR, so a second start repeats no call. The books are there too.
"""

import argparse
import json
import os
from dataclasses import replace
from pathlib import Path

from agent import Agent
from summary import rewritten_summary
from tasks import WITHOUT_RULE, held_out_tasks, training_tasks

from skillbook import Book
from skillbook.evaluation.intervals import Estimate, mean_score, paired_difference
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.spec import parse_spec

ARMS = ("built-in", "model", "summary")
TRAINING_TRIES = 3
PATIENCE = 1800  # Seconds for one reply from a model that runs on a busy processor.


class Benchmark:
    def __init__(self, model: str, work: Path, budget: int) -> None:
        self.name, self.work, self.budget = model, work, budget
        typist = self._model(max_tokens=40)
        self.learner, self.candidate = Agent(typist, TRAINING_TRIES), Agent(typist, 1)

    def answers(self, arm: str) -> list[str]:
        """What depot printed at the first try of each test task."""
        if arm in ("none", "summary"):
            notes = self._summary() if arm == "summary" else ""
            return [self.candidate(task, notes)["answer"] for task in held_out_tasks()]
        measured = self.trained_book(arm).evaluate(
            held_out_tasks(), generator=self.candidate, compare=False, budget=self.budget, jobs=1
        )
        return [each.answer for each in measured.answers]

    def trained_book(self, arm: str) -> Book:
        folder = self.work / f"book-{arm}"
        book = Book.open(folder) if folder.exists() else Book.init(folder)
        model = {"model": self.name, "max_tokens": 300, "timeout": PATIENCE}
        done = book.adapt(
            training_tasks(),
            generator=self.learner,
            model={"default": model if arm == "model" else "none"},
            batch=12,
            rounds=1,
            budget=self.budget,
            jobs=1,
        )
        if done.stopped:
            raise SystemExit(done.stopped)
        return book

    def _summary(self) -> str:
        text = rewritten_summary(self.learner, self._model(max_tokens=600), training_tasks())
        (self.work / "summary.txt").write_text(text, encoding="utf-8")
        return text

    def _model(self, max_tokens: int) -> Model:
        spec = replace(parse_spec(self.name), max_tokens=max_tokens, timeout=PATIENCE)
        return Model(spec, reply_cache=ReplyCache(self.work / "replies"))


def shown(estimate: Estimate, sign: str = "") -> str:
    value, low, high = (f"{100 * number:{sign}.0f}" for number in estimate)
    return f"{value} ({low} to {high})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("arms", nargs="*", metavar="ARM", help=f"of {', '.join(ARMS)}")
    parser.add_argument("--model", required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--budget", type=int, default=200, help="tokens of playbook for a task")
    given = parser.parse_args()
    if unknown := set(given.arms) - set(ARMS):
        parser.error(f"{min(unknown)} is not an arm")
    given.work.mkdir(parents=True, exist_ok=True)
    benchmark, tasks = Benchmark(given.model, given.work, given.budget), held_out_tasks()
    free = [task["id"].startswith(WITHOUT_RULE) for task in tasks]
    scores: dict[str, list[bool]] = {}
    print(
        "| Arm | Right | % (95%) | Gain in points (95%) | With a rule | Without |\n"
        + "|---" * 6
        + "|"
    )
    for arm in ("none", *(given.arms or ARMS)):
        answers = dict(zip((task["id"] for task in tasks), benchmark.answers(arm), strict=True))
        (given.work / f"answers-{arm}.json").write_text(json.dumps(answers, indent=1))
        right = scores[arm] = [answers[task["id"]] == task["target"] for task in tasks]
        right_free = sum(ok and is_free for ok, is_free in zip(right, free, strict=True))
        cells = (
            arm,
            f"{sum(right)}/{len(right)}",
            shown(mean_score(right)),
            shown(paired_difference(right, scores["none"]), "+") if arm != "none" else "",
            f"{sum(right) - right_free}/{free.count(False)}",
            f"{right_free}/{sum(free)}",
        )
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    main()
