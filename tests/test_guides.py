"""The guides run as they are written, and print what they show.

A `console` block holds commands, and a `text` block one session of an agent. In what either shows,
`...` stands for anything, and an ID for the one that first appears in its place.
"""

import ast
import asyncio
import re
import shlex
import textwrap
from pathlib import Path

import pytest

from skillbook import Book
from tests.agents.conftest import HookedSession
from tests.tasks.bookings import LESSON, PROMPT, RIGHT, WRONG
from tests.tasks.frameworks import PydanticAI
from tests.tasks.test_frameworks import raising

GUIDES = {p.stem: p.read_text("utf-8") for p in Path(__file__).parents[1].glob("docs/guides/*.md")}
ID = r"\b[a-z]{3}-(?=[a-z]*\d)[a-z0-9]{10}\b"
REFUNDS = [("refund", {"notify": False}), ("refund", {"notify": True})]


class GuideRunner:
    def __init__(self, cli, git, folder):
        self.cli, self.git, self.folder, self.ids, self.sessions = cli, git, folder, {}, 0

    def follow(self, guide, after_merge=None):
        blocks = r"(?ms)^```(console|text)\n(.*?)^```|^<!-- The request is merged"
        for kind, block in re.findall(blocks, GUIDES[guide]):
            if kind == "console":
                for step in re.split(r"(?m)^\$ ", block)[1:]:
                    self.command(*step.split("\n", 1))
            elif kind == "text":
                self.session(block)
            else:
                after_merge()

    def command(self, line, shown):
        program, *arguments = shlex.split(self.with_our_ids(line))
        if program == "cd":
            self.folder = (self.folder / arguments[0]).resolve()
        elif program == "git":
            self.git(self.folder, *arguments)
        else:
            ran = self.cli(*arguments, cwd=self.folder)
            assert ran.code == bool(re.search(r"\b(blocked|error)\b", shown)), ran
            self.check(shown, ran.out + ran.err)

    def session(self, block):
        self.sessions += 1
        session = HookedSession(
            Book.open(self.folder), self.folder, str(self.sessions), "claude-code"
        )
        told = session.send("start").context
        for speaker, text in re.findall(r"(?m)^(\w+): +(.*\n(?: .*\n)*)", block):
            if speaker == "you":
                told = session.send("prompt", prompt=text).context
            elif speaker == "agent":
                told = session.run(text.removeprefix("$ ").strip())
            else:
                self.check(textwrap.dedent(" " * 11 + text), told + "\n")
        session.end()

    def check(self, shown, printed):
        new = [id for id in dict.fromkeys(re.findall(ID, shown)) if id not in self.ids]
        pattern = re.escape(self.with_our_ids(shown))
        for id in new:
            pattern = pattern.replace(re.escape(id), rf"({id[:3]}-\w{{10}})", 1)
            pattern = re.sub(rf"{id[4:8]}({id[8:]})?\b", r"\\w+", pattern)
        pattern = re.sub(r"(?m)^(\\\.){3}\\\n", r"(?:.*\\n)*", pattern).replace(r"\.\.\.", ".*")
        found = re.fullmatch(pattern, printed)
        assert found, f"The guide shows:\n{shown}\nThe program printed:\n{printed}"
        self.ids |= zip(new, found.groups(), strict=True)

    def with_our_ids(self, text):
        """A generated name ends with the start of its ID's random part."""
        for old, new in self.ids.items():
            text = re.sub(rf"-{old[4:8]}\b", f"-{new[4:8]}", text.replace(old, new))
        return text


@pytest.fixture
def project(tmp_path, git):
    top = tmp_path / "project"
    (top / "scripts").mkdir(parents=True)
    (top / "scripts/test.sh").write_text("pytest\n")
    (top / "CLAUDE.md").write_text("# Rules\n\n- Store times in UTC.\n- Never log card numbers.\n")
    git(top, "init")
    git(top, "add", ".")
    git(top, "commit", "-m", "Start")
    return top


def test_the_guide_for_one_developer(cli, git, project):
    GuideRunner(cli, git, project).follow("developer")
    assert git(project, "status", "--porcelain", "--ignored") == "!! .skillbook/"


def test_the_guide_for_a_team(cli, git, project, tmp_path):
    git(tmp_path, "clone", "--bare", project, "remote.git")
    for name in ("you", "teammate", "host"):
        git(tmp_path, "clone", "--config", f"user.name={name}", "remote.git", name)
    Book.init(tmp_path / "company").add("Install packages with yarn.", name="use-yarn")
    host = tmp_path / "host"

    def merge_button_and_pipeline():
        git(host, "pull", "--prune")
        branch = git(tmp_path / "remote.git", "branch", "--list", "skillbook-*")
        git(host, "merge", "--squash", f"origin/{branch}")
        git(host, "commit", "-m", "Lessons")
        assert cli("merge", cwd=host).code == 0
        git(host, "push", "origin", "main", f":{branch}")

    GuideRunner(cli, git, tmp_path).follow("team", merge_button_and_pipeline)
    assert [skill.body for skill in Book.open(tmp_path / "you").list()] == [
        "Run `scripts/check.sh` before you push."
    ]


def test_the_guide_for_a_python_agent(cli, git, project, monkeypatch):
    driver, refunded = PydanticAI(), []
    from pydantic_ai import Agent

    def refund(notify: bool) -> str:
        refunded.append(notify)
        return "Refunded"

    def booking_agent(*calls):
        return Agent(driver.model(calls), tools=[raising(driver.error)])

    def run(block, **more):
        names.update(more)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if awaitable := eval(compile(block, "python.md", "exec", flags), names):
            asyncio.run(awaitable)
        return {skill.content: skill.helpful for skill in Book.open().list()}

    GuideRunner(cli, git, project).follow("python")
    monkeypatch.chdir(project)
    names = {"prompt": PROMPT, "asyncio": asyncio, "refund": refund, "answers": []}
    first, adapter, loop, server = re.findall(r"(?s)```python\n(.*?)```", GUIDES["python"])
    assert run(first, agent=booking_agent(WRONG, RIGHT)) == {LESSON: 0}
    assert LESSON in " ".join(GUIDES["python"].split())
    assert run(adapter, model=driver.model(REFUNDS))[names["rule"]] == 1
    assert run(loop, calls=REFUNDS, run_tool=lambda _, given: refund(**given))[names["rule"]] == 2
    assert (refunded, names["rule"] in names["answers"][0]) == ([True, True], True)
    assert run(server, agent=booking_agent(RIGHT))[LESSON] == 1


def test_the_commands_that_sentences_mention_exist(cli):
    mentions = re.findall(r"`skillbook (\w+)([^`]*)`", "".join(GUIDES.values()))
    assert mentions
    for command, rest in mentions:
        ran = cli(command, "--help")
        assert ran.code == 0 and all(flag in ran.out for flag in re.findall(r" -[\w-]+", rest))
