"""The same loop on ACE's Formula questions: learn from some, and answer others.

    python benchmarks/formula.py FOLDER --model NAME@URL --work DIR

FOLDER holds formula_train_subset_500.jsonl and formula_test.jsonl, from ace-agent/ace.
Every attempt is kept in DIR, so a second start repeats no call.
"""

import argparse
import json
import os
import random
from dataclasses import dataclass, replace
from pathlib import Path

from skillbook import Book
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.spec import parse_spec

PATIENCE = 1800  # Seconds for one reply from a model that runs on a busy processor.

# A small model has to be shown the form of a reply.
EXAMPLE = (
    Message("user", 'Formula: Area = Width * Height. Question: "A 2.5 by 3 rug?". Answer:'),
    Message("assistant", "7.50"),
)


@dataclass(frozen=True)
class Calculator:
    """Answers with no working, as the questions demand."""

    model: Model

    def __call__(self, task: dict[str, str], playbook: str) -> str:
        notes = f"Notes:\n{playbook}\n\n" if playbook else ""
        question = Message("user", f"{notes}{task['task']}")
        return self.model.write("Reply with the number alone.", [*EXAMPLE, question])


def sample(path: Path, size: int) -> list[dict[str, str]]:
    lines = path.read_text(encoding="utf-8").splitlines()
    chosen = random.Random(0).sample(range(len(lines)), size)
    tasks = [{"id": str(index + 1), **json.loads(lines[index])} for index in chosen]
    return sorted(tasks, key=lambda task: task["context"])  # Servers cache a shared prefix.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--train", type=int, default=40)
    parser.add_argument("--test", type=int, default=50)
    parser.add_argument("--budget", type=int, default=160, help="tokens of playbook for a task")
    given = parser.parse_args()
    folder = given.work / "book"
    book = Book.open(folder) if folder.exists() else Book.init(folder)
    solver = Model(replace(parse_spec(given.model), max_tokens=24, timeout=PATIENCE))
    shared = {"generator": Calculator(solver), "budget": given.budget, "jobs": 1}
    done = book.adapt(
        sample(given.folder / "formula_train_subset_500.jsonl", given.train),
        model={"default": {"model": given.model, "max_tokens": 300, "timeout": PATIENCE}},
        batch=40,
        rounds=1,
        progress=lambda so_far: print(f"batch {len(so_far.batches)}: {so_far.usage}", flush=True),
        **shared,
    )
    if done.stopped:
        raise SystemExit(done.stopped)
    print(f"{len(book.list())} skills; no usable reply on {done.failed} training questions")
    test = sample(given.folder / "formula_test.jsonl", given.test)
    measured = book.evaluate(test, cache=given.work / "attempts", **shared)
    (given.work / "evaluation.json").write_text(json.dumps(measured.to_dict(), indent=1))
    for name in ("base_score", "score", "difference"):
        value, low, high = (100 * number for number in getattr(measured, name))
        print(f"{name}: {value:.0f} ({low:.0f} to {high:.0f})")
    print(f"{len(measured.better)} better, {len(measured.worse)} worse; {measured.usage}")


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    main()
