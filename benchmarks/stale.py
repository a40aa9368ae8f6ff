"""Measure the lint rule `stale-reference`: python benchmarks/stale.py DATA_DIR

Each source of rules files or skills gets a git project. It holds two thirds of the paths and
scripts that its lessons name; the rest stand for made-up examples. Its history has deleted and
renamed copies of these, and what other sources name, since real projects reuse names. No lesson is
stale then, so every finding is a false alarm. Then a third of what it holds is renamed.
The names are found by the plain patterns below, not by the code under test.
Exits with 1 if over 2% of the lessons that name something get a false alarm.
"""

import argparse
import json
import logging
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from skillbook.exchange.readers.paths import read_path
from skillbook.lint import lint

_PATH = re.compile(
    r"(?:`|python |bash |\]\()(?:\.?/)?((?:[\w.-]+/)+[\w.-]*|\w[\w-]*\.[a-z]{2,4})[`) \n]"
)
_SCRIPT = re.compile(
    r"(?m)(?:`|^ *)(make|just|npm run|npm(?= test)|pnpm run|pnpm) (?!run|install|add)(\w[\w:-]*)"
)
_OF_OTHERS = 300

Thing = tuple[str, str]
"""`path` or a runner, and a name."""


def sources(data: Path) -> dict[tuple[str, str], list[str]]:
    found = defaultdict(list)
    for file in sorted([*data.glob("delivery/*.rules.md.txt"), *data.glob("playbooks/rules/*/*")]):
        name = file.name if file.parent.name == "delivery" else file.parent.name
        found["rules files", name] += [entry.fields["content"] for entry in read_path(file)]
    for file in sorted(data.glob("skills/**/SKILL.md")):
        body = file.read_text("utf-8").split("\n---", 1)[-1]
        found["skills", file.relative_to(data).parts[1]].append(body)
    return found


def things_in(text: str) -> set[Thing]:
    paths = {
        ("path", name) for name in _PATH.findall(text) if not re.search(r"\.\.|\.git\b|^\./", name)
    }
    return paths | {(r if r in ("make", "just") else "npm", n) for r, n in _SCRIPT.findall(text)}


class Project:
    def __init__(self, top: Path) -> None:
        self.top = top
        top.mkdir()
        self._git("init")

    def commit(self, things: dict[Thing, Thing]) -> set[Thing]:
        """Make the project hold just these, each with the content of its value."""
        for child in set(self.top.iterdir()) - {self.top / ".git"}:
            shutil.rmtree(child) if child.is_dir() else child.unlink()
        scripts, held = defaultdict(dict), set()
        for (kind, name), content in things.items():
            if kind != "path":
                scripts[kind][name] = f"run-{content[1]}"
                held.add((kind, name))
        files = {
            "package.json": json.dumps({"scripts": scripts["npm"]}),
            "Makefile": "".join(f"{n}:\n\t{body}\n" for n, body in scripts["make"].items()),
            "justfile": "".join(f"{n}:\n  {body}\n" for n, body in scripts["just"].items()),
        }
        for name, text in files.items():
            (self.top / name).write_text(text)
        for (kind, name), content in sorted(things.items(), reverse=True):  # Folders first.
            file = self.top / (name + "kept" * name.endswith("/"))
            if kind == "path" and not (file.exists() or any(p.is_file() for p in file.parents)):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(f"{content[1]}\n")
                held.add((kind, name))
        self._git("add", "-Af")
        self._git("commit", "--allow-empty", "-m", "Change")
        return held

    def findings(self, lessons: list[str]) -> dict[int, list[str]]:
        for number, lesson in enumerate(lessons):
            file = self.top / f"linted/s{number}/SKILL.md"
            file.parent.mkdir(parents=True)
            file.write_text(f"---\nname: s{number}\ndescription: A lesson.\n---\n{lesson}", "utf-8")
        found = defaultdict(list)
        for one in lint(self.top / "linted"):
            if one.rule == "stale-reference":
                found[int(Path(one.path).parent.name[1:])].append(one.message)
        return found

    def _git(self, *arguments: str) -> None:
        identity = ("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.com")
        subprocess.run(
            ["git", *identity, *arguments], cwd=self.top, check=True, capture_output=True
        )


def measure(lessons: list[str], of_others: set[Thing], top: Path, seed: int) -> Counter[str]:
    chance, project = random.Random(seed), Project(top)
    named = list(map(things_in, lessons))
    own = sorted(set().union(*named))
    real = {thing: thing for thing in own if chance.random() < 2 / 3}
    others = chance.sample(sorted(of_others), _OF_OTHERS)
    # What the project had at the very path of an example is stale by definition, so that is
    # not asked. The same name elsewhere is, whether it was deleted or renamed.
    old = {("path", f"legacy/{n}") if k == "path" else (k, n): (k, n) for k, n in others}
    old = {t: c for t, c in old.items() if t not in own}
    old |= {("path", f"vendor/lib/{n}"): (k, f"copy of {n}") for k, n in real if k == "path"}
    moved = {_renamed(thing): content for thing, content in list(old.items())[::2]}
    project.commit(real | old)
    project.commit({thing: thing for thing in list(real)[::2]} | moved)
    held = project.commit(real | moved) & real.keys()
    alarms = project.findings(lessons)
    for number, messages in alarms.items():
        print(f"  false alarm in {top.name}, lesson {number}: {messages[0]}", file=sys.stderr)

    leaves = (t for t in sorted(held) if not any(o != t and o[1].startswith(t[1]) for o in held))
    renamed = {thing for thing in leaves if chance.random() < 1 / 3}
    project.commit({_renamed(thing) if thing in renamed else thing: thing for thing in real})
    found, counts = project.findings(lessons), Counter[str]()
    for number, things in enumerate(named):
        told = " ".join(found.get(number, ()))
        for thing in things & renamed:
            old_name, new_name = (f"`{t[1].rstrip('/')}`" for t in (thing, _renamed(thing)))
            counts.update(renames=1, found=old_name in told, new_name=new_name in told)
            if new_name not in told:
                print(f"  missed in {top.name}, lesson {number}: {thing}", file=sys.stderr)
    counts.update(lessons=len(lessons), naming=sum(map(bool, named)), alarms=len(alarms))
    counts.update(without_history=sum(bool(things - real.keys()) for things in named))
    return counts


def _renamed(thing: Thing) -> Thing:
    return thing[0], re.sub(r"[^/]+/?$", r"new-\g<0>", thing[1])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13, 14, 15])
    options = parser.parse_args()
    logging.disable()
    lessons = sources(options.data)
    named = {source: set().union(*map(things_in, texts)) for source, texts in lessons.items()}
    totals = defaultdict(Counter)
    for seed in options.seeds:
        for (kind, name), texts in lessons.items():
            others = set().union(*(t for source, t in named.items() if source != (kind, name)))
            with tempfile.TemporaryDirectory() as scratch:
                totals[kind].update(measure(texts, others, Path(scratch, name), seed))
    for kind, n in totals.items():
        print(
            f"{kind}: {n['alarms']} false alarms in {n['naming']} lessons that name something "
            f"({n['alarms'] / n['naming']:.1%}; {n['lessons']} in all; {n['without_history']} "
            f"name what the checkout lacks). Of {n['renames']} renames, {n['found']} are found "
            f"and {n['new_name']} get the new name."
        )
    return any(n["alarms"] > 0.02 * n["naming"] for n in totals.values())


if __name__ == "__main__":
    sys.exit(main())
