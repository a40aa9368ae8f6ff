"""Tidy forty model-written lessons that make five points: python benchmarks/tidying.py [MODEL]

`overlapping/` has one forty for tuning (`--tuning`) and one for reporting. Blank lines part the
points. The lessons are added in a shuffled order, `refine` runs once, and all its proposals are
approved. Exits with 1 if more than eight skills are left, or if a proposal mixes two points.
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from skillbook import Book

MOST_LEFT = 8


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", metavar="MODEL", nargs="?")
    parser.add_argument("--tuning", action="store_true")
    arguments = parser.parse_args()
    name = "tuning.txt" if arguments.tuning else "reporting.txt"
    points = (Path(__file__).with_name("overlapping") / name).read_text("utf-8").split("\n\n")
    point_of = {text: n for n, point in enumerate(points) for text in point.splitlines()}
    texts = random.Random(0).sample(list(point_of), len(point_of))
    with tempfile.TemporaryDirectory() as folder:
        book = Book.init(Path(folder, "book"))
        for text in texts:
            book.add(text)
        before = len(book.list())
        report = book.refine(model=arguments.model)
        proposals = [item for item in book.review() if item.op == "combine"]
        groups = ([skill for skill in (p.skill, *p.others) if skill] for p in proposals)
        mixed = sum(len({point_of[skill.body] for skill in group}) > 1 for group in groups)
        if proposals:
            book.approve(*(item.id for item in proposals))
        left = book.list()
        print(*(skill.body for skill in left), *report.notes, sep="\n\n")
        tokens = book.refine(dry_run=True).tokens
    print(f"\n{before} lessons became {len(left)}, and {report.tokens} tokens became {tokens}.")
    print(f"{mixed} of {len(proposals)} proposals mixed two points.")
    return int(len(left) > MOST_LEFT or mixed > 0)


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
