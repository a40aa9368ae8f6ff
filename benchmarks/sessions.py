"""Replay projects' sessions in time order: python benchmarks/sessions.py DATA_DIR

DATA_DIR has a folder of transcripts for each project, whose names sort by time, and
`labels/turns.jsonl`. A turn there has its `source` file, `text` and `label`; a `lasting` one also
has a `rule` and a `lesson`. Exits with 1 if a figure misses its target.
"""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from matching import Figure
from session_delivery import Delivered, deliver, fixed_tokens

from skillbook import Book
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.llm.spec import parse_spec
from skillbook.learning.roles.excerpt import quoted

Turn = dict[str, Any]

_MEAN_CHARACTERS = 12_000
_MEAN_TOKENS_ADDED = 1_000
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
    id: str
    text: str
    live: bool
    sessions: set[str]
    quotes: list[str]


class Grade(ReplySchema):
    number: int
    grade: Literal["useful", "marginal", "junk"]
    rules: list[str]
    repeats: int


class Grades(ReplySchema):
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


def replay(
    sessions: list[Path], folder: Path, model: str, jobs: int
) -> tuple[list[Learned], dict[str, Delivered]]:
    """Each session meets the book as the earlier ones left it, and is then learned from."""
    book = Book.init(folder)
    # Other people worked on each project, so each has a personal book. Its lessons count too.
    os.environ.update(SKILLBOOK_PERSONAL=f"{folder}-personal", XDG_STATE_HOME=f"{folder}-state")
    config = book.path / "skillbook.toml"
    config.write_text(config.read_text().replace("task_text = false", "task_text = true"))
    if model != "none":  # Fetches the Reflector's replies side by side; the replay reuses them.
        book.learn(sessions, model={"reflector": model, "curator": "none"}, jobs=jobs, dry_run=True)
    files: dict[str, str] = {}
    delivered = {}
    for session in sessions:
        delivered[session.name] = deliver(book, session, model)
        report = book.learn(session, model=model)
        if report.failed or report.stopped:
            sys.exit(f"{session}: {report.unlearned[0].reason}")
        files |= {run.key: session.name for run in book.runs() if run.key not in files}

    def learned(id: str, text: str, live: bool, runs: Any) -> Learned:
        quotes = [run["quote"] for run in runs if run.get("quote")]
        return Learned(id, text, live, {files[run["key"]] for run in runs if "key" in run}, quotes)

    found = [learned(s.id, s.lesson.text, True, book.why(s.id).runs) for s in book.list()]
    waiting = (item for item in book.review() if item.proposed)
    found += [learned(item.id, item.proposed.lesson.text, False, item.evidence) for item in waiting]
    found.sort(key=lambda lesson: (not lesson.live, min(lesson.sessions), lesson.text))
    return found, delivered


def shown_first(
    turns: list[Turn], delivered: dict[str, Delivered], rules_of: dict[str, list[str]]
) -> Iterator[tuple[Turn, bool]]:
    """Each turn that says an earlier session's rule again, and whether the agent had that rule.

    `rules_of` gives the rules that each lesson states, by its ID.
    """
    first: dict[str, str] = {}
    for turn in sorted(turns, key=lambda turn: Path(turn["source"]).name):
        session = Path(turn["source"]).name
        if first.setdefault(turn["rule"], session) != session and session in delivered:
            given = delivered[session].given_before(turn["text"])
            yield turn, any(turn["rule"] in rules_of[id] for id in rules_of if id in given)


def tokens_line(sessions: list[Delivered], fixed: int, definitions: int) -> tuple[str, bool]:
    sums = sum((Counter(session.tokens) for session in sessions), Counter[str]())
    means = {"install": fixed} | {hook: total // len(sessions) for hook, total in sums.items()}
    mean = fixed + sums.total() // len(sessions)
    parts = ", ".join(f"{hook} {tokens:,}" for hook, tokens in means.items())
    return (
        f"{mean:,} tokens added to a session ({parts}; under {_MEAN_TOKENS_ADDED:,}), and "
        f"{definitions:,} more for an agent that loads all tool definitions"
    ), mean < _MEAN_TOKENS_ADDED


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
    all_lasting = [turn for turn in labels if turn["label"] == "lasting"]
    lasting = [turn for turn in all_lasting if Path(turn["source"]).name in scored]
    judged, found, said_again, served = [], [], [], []
    with tempfile.TemporaryDirectory() as folder:
        fixed = fixed_tokens(Book.init(Path(folder, "empty")))
        prompts = {s.name: prompts_for(s, Path(folder)) for s in sessions if s.name in scored}
        for project in sorted({session.parent for session in sessions}):
            own = [session for session in sessions if session.parent == project]
            lessons, delivered = replay(
                own, Path(folder, project.name), options.model, options.jobs
            )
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
            served += delivered.values()
            rules_of = {each.id: g.rules for each, g in zip(lessons, grades, strict=False)}
            said = [turn for turn in all_lasting if turn["source"].startswith(f"{project.name}/")]
            repeats = [pair for pair in shown_first(said, delivered, rules_of) if pair[0] in turns]
            said_again += (was_shown for _, was_shown in repeats)
            stated = {rule for grade in grades for rule in grade.rules}
            rules = sorted({turn["rule"] for turn in turns})
            found += [rule in stated for rule in rules]
            if grades:
                print(f"Not learned in {project.name}:", *(r for r in rules if r not in stated))
                print("Said again and not shown first:", *(t["rule"] for t, s in repeats if not s))
    whole = [is_whole_in(prompts[Path(turn["source"]).name], turn) for turn in lasting]
    figures = [Figure("lasting turns that reach the model whole", whole, "at least", 95)]
    figures += quality(judged, found, options.model != "none") if options.judge else ()
    if options.judge and options.model != "none" and said_again:
        figures.append(Figure("rules said again that were shown first", said_again, "at least", 80))
    added, is_light = tokens_line(served, *fixed)
    mean = sum(map(len, prompts.values())) // len(prompts)
    print(f"\n{len(prompts)} sessions; {mean:,} characters each for the Reflector", end=" ")
    print(f"(at most {_MEAN_CHARACTERS:,})", added, *figures, sep="\n")
    return int(mean > _MEAN_CHARACTERS or not (is_light and all(f.is_met for f in figures)))


if __name__ == "__main__":
    os.environ["SKILLBOOK_PERSONAL"] = "off"
    sys.exit(main())
