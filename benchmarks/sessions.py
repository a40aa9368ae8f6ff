"""Replay projects' sessions in time order: python benchmarks/sessions.py DATA_DIR

DATA_DIR has a folder of transcripts for each project, whose names sort by time, and
`labels/turns.jsonl`. A turn there has its `source` file, `text` and `label`; a `lasting` one also
has a `rule` and a `lesson`. Exits with 1 if a figure misses its target.
"""

import argparse
import json
import shlex
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from matching import Figure

from skillbook import Book
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.replies import Shape
from skillbook.learning.llm.spec import parse_spec
from skillbook.learning.roles.excerpt import quoted

Turn = dict[str, Any]

_MEAN_CHARACTERS = 12_000
_RECORDER = """\
import sys
open(sys.argv[1], "ab").write(sys.stdin.buffer.read())
print('{"lessons": []}')
"""
_JUDGING = """\
A tool drew these lessons from sessions between people and coding agents on one project. They \
will be shown to agents that start other tasks there. Judge each lesson strictly:
- grade: "useful" if it is borne out by its evidence and an agent on a different task would do \
better for knowing it; "marginal" if it is true but obvious, or unlikely to come up again; "junk" \
if it is wrong, misleading, unintelligible or only about its own task.
- rules: the names of the listed rules whose substance it states, if any.
- repeats: the number of an earlier lesson that gives the same rule, or 0.
Reply with one JSON object: {"lessons": [{"number": 1, "grade": "", "rules": [], "repeats": 0}]}"""


class Learned(NamedTuple):
    text: str
    live: bool
    sessions: set[str]
    quotes: list[str]


class Grade(Shape):
    number: int
    grade: Literal["useful", "marginal", "junk"]
    rules: list[str]
    repeats: int


class Grades(Shape):
    lessons: list[Grade]


def prompts_for(session: Path, scratch: Path) -> str:
    """All that the Reflector is sent for a session, as a model would receive it."""
    script, sent = scratch / "recorder.py", scratch / "sent.txt"
    script.write_text(_RECORDER)
    sent.write_bytes(b"")
    command = shlex.join([sys.executable, "-S", str(script), str(sent)])
    Book.open(scratch / "empty").learn(session, model=f"command:{command}")
    return sent.read_text("utf-8")


def is_whole_in(prompt: str, turn: Turn) -> bool:
    return "".join(quoted(turn["text"].replace("\r", "").strip())[1:-1].split()) in "".join(
        prompt.split()
    )


def replay(sessions: list[Path], folder: Path, model: str, jobs: int) -> list[Learned]:
    """One `learn` for each session, as the hooks do."""
    book = Book.init(folder)
    config = book.path / "skillbook.toml"
    config.write_text(config.read_text().replace("task_text = false", "task_text = true"))
    if model != "none":  # Fetches the Reflector's replies side by side; the replay reuses them.
        book.learn(sessions, model={"reflector": model, "curator": "none"}, jobs=jobs, dry_run=True)
    files: dict[str, str] = {}
    for session in sessions:
        report = book.learn(session, model=model)
        if report.failed or report.stopped:
            sys.exit(f"{session}: {report.unlearned[0].reason}")
        files |= {run.key: session.name for run in book.runs() if run.key not in files}

    def learned(text: str, live: bool, runs: Any) -> Learned:
        quotes = [run["quote"] for run in runs if run.get("quote")]
        return Learned(text, live, {files[run["key"]] for run in runs if "key" in run}, quotes)

    found = [learned(s.lesson.text, True, book.why(s.id).runs) for s in book.list()]
    waiting = (item for item in book.review() if item.proposed)
    found += [learned(item.proposed.lesson.text, False, item.evidence) for item in waiting]
    return sorted(found, key=lambda lesson: (not lesson.live, min(lesson.sessions), lesson.text))


def graded(judge: Model, lessons: list[Learned], turns: list[Turn]) -> list[Grade]:
    rules = {turn["rule"]: turn["lesson"] for turn in reversed(turns)}
    lines = [f"Rule {name}: {quoted(text)}" for name, text in sorted(rules.items())]
    lines += (
        f"Lesson {number}: {quoted(lesson.text)} Evidence: {json.dumps(lesson.quotes)}"
        for number, lesson in enumerate(lessons, 1)
    )

    def fault(reply: Grades) -> str | None:
        complete = [grade.number for grade in reply.lessons] == [*range(1, len(lessons) + 1)]
        return None if complete else "grade every lesson, in order"

    return judge.ask(_JUDGING, [Message("user", "\n".join(lines))], Grades, fault).lessons


def quality(
    judged: list[tuple[Learned, Grade, bool]], found: list[bool], with_model: bool
) -> Iterator[Figure]:
    live = [(grade, twice) for lesson, grade, twice in judged if lesson.live]
    useful, junk = ([grade.grade == name for grade, _ in live] for name in ("useful", "junk"))
    yield Figure("live lessons that are useful", useful, "at least", 85 if with_model else 70)
    yield Figure("live lessons that are junk", junk, "at most", 5 if with_model else 10)
    yield Figure("live lessons that repeat another", [twice for _, twice in live], "at most", 0)
    if with_model:
        yield Figure("lasting rules that are live or waiting", found, "at least", 85)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", default="none", help="the Reflector and Curator")
    parser.add_argument("--judge", help="a model that grades the lessons; else they are listed")
    parser.add_argument("--first", type=int, help="replay only this many sessions")
    parser.add_argument("--score-after", type=int, default=0, help="sessions used for tuning")
    parser.add_argument("--jobs", type=int, default=4)
    options = parser.parse_args()
    labels = map(json.loads, (options.data / "labels/turns.jsonl").read_bytes().splitlines())
    sessions = sorted(options.data.glob("*/[0-9]*.jsonl"), key=lambda path: path.name)
    sessions = sessions[: options.first]
    scored = {session.name for session in sessions[options.score_after :]}
    lasting = [t for t in labels if t["label"] == "lasting" and Path(t["source"]).name in scored]
    judged, found = [], []
    with tempfile.TemporaryDirectory() as folder:
        Book.init(Path(folder, "empty"))
        prompts = {s.name: prompts_for(s, Path(folder)) for s in sessions if s.name in scored}
        for project in sorted({session.parent for session in sessions}):
            own = [session for session in sessions if session.parent == project]
            lessons = replay(own, Path(folder, project.name), options.model, options.jobs)
            turns = [turn for turn in lasting if turn["source"].startswith(f"{project.name}/")]
            judge = options.judge and lessons and Model(parse_spec(options.judge))
            grades = graded(judge, lessons, turns) if judge else []
            for number, lesson in enumerate(lessons):
                grade = grades[number].grade if grades else ""
                print(f"{'live' if lesson.live else 'waits':<6}{grade:<9}{lesson.text!r}")
            for lesson, grade in zip(lessons, grades, strict=False):
                if lesson.sessions & scored:
                    twice = grade.repeats > 0 and lessons[grade.repeats - 1].live
                    judged.append((lesson, grade, twice))
            stated = {rule for grade in grades for rule in grade.rules}
            rules = sorted({turn["rule"] for turn in turns})
            found += [rule in stated for rule in rules]
            if grades:
                print(f"Not learned in {project.name}:", *(r for r in rules if r not in stated))
    whole = [is_whole_in(prompts[Path(turn["source"]).name], turn) for turn in lasting]
    figures = [Figure("lasting turns that reach the model whole", whole, "at least", 95)]
    figures += quality(judged, found, options.model != "none") if options.judge else ()
    mean = sum(map(len, prompts.values())) // len(prompts)
    print(f"\n{len(prompts)} sessions; {mean:,} characters each for the Reflector", end=" ")
    print(f"(at most {_MEAN_CHARACTERS:,})", *figures, sep="\n")
    return int(mean > _MEAN_CHARACTERS or not all(figure.is_met for figure in figures))


if __name__ == "__main__":
    sys.exit(main())
