"""Votes and records from what happened in a session."""

import re

import pytest

from skillbook import Tools
from skillbook.text.tokens import count_tokens
from tests.sessions import write_session

PNPM = {"content": "Use pnpm here, never npm.", "when": [{"command": "npm"}]}
TAGS = {
    "content": "Pass `-tags test_dep` to `go test`.",
    "when": [{"command": "go test", "without": "-tags test_dep"}],
}
FORCE = {"content": "Never force a push.", "when": [{"command": "git push", "with": "--force"}]}
MOOD = {"content": "Write subjects in the imperative.", "when": [{"command": "git commit"}]}
LINT = {"content": "Never `git commit` without `make lint`.", "when": [{"command": "git commit"}]}
CODEGEN = {"content": "Run `make proto` first.", "when": [{"error": "no module named pb"}]}
NO_PB = "ModuleNotFoundError: No module named pb"
NO_PNPM = "Exit code 127\nbash: pnpm: command not found"
FAILING_TEST = "--- FAIL: TestAdd (0.00s)\n    add_test.go:9: got 3, want 4\nFAIL"


def story(book, skill):
    told = book.why(skill)
    kinds = [record["kind"] for record in told.history if record["kind"] in ("ignored", "stopped")]
    return [vote["vote"] for vote in told.votes if vote["counts"]] + kinds


def commits(git, book):
    return int(git(book.path, "rev-list", "--count", "HEAD"))


@pytest.mark.parametrize(
    ("lesson", "stop", "calls", "expected"),
    [
        (PNPM, True, ["npm install", "cat package.json", "pnpm install"], ["helpful", "stopped"]),
        (PNPM, True, ["npm install", ("pnpm install", NO_PNPM)], ["harmful", "stopped"]),
        (PNPM, True, ["npm install", "yarn install"], ["stopped"]),
        (PNPM, True, ["npm install", "npm install"], ["ignored"]),
        (PNPM, False, ["npm install", "pnpm install"], ["helpful", "ignored"]),
        (PNPM, False, ["pnpm install"], []),
        (TAGS, True, ["go test ./...", "go test -tags test_dep ./..."], ["helpful", "stopped"]),
        (TAGS, True, ["go test .", ("go test -tags test_dep .", FAILING_TEST)], ["stopped"]),
        (FORCE, True, ["git push --force", "git push"], ["helpful", "stopped"]),
        (MOOD, False, ["git commit -m a", "git commit -m b", "git push"], []),
        (LINT, False, ["git commit -m a", "git commit -m b"], []),
        (CODEGEN, False, [("./app", NO_PB), "make proto", "./app"], ["helpful"]),
        (CODEGEN, False, [("./app", NO_PB), "make proto", ("./app", NO_PB)], ["harmful"]),
        (CODEGEN, False, [("./app", NO_PB), ("./app", NO_PB)], ["ignored"]),
        (CODEGEN, False, [("./app", NO_PB), "pip install pb", "./app"], []),
    ],
)
def test_what_the_next_try_did_is_recorded(book, session, lesson, stop, calls, expected):
    skill, agent = book.apply([{"op": "add", **lesson, "stop": stop}]).id, session()
    agent.send("start")
    for call in calls:
        agent.run(*([call] if isinstance(call, str) else call))
    agent.end()
    assert story(book, skill) == expected


def test_a_session_is_one_commit_or_none(git, tmp_path, book, session):
    skill = book.add(PNPM["content"], when=PNPM["when"], stop=True).id
    before, quiet = commits(git, book), session("quiet")
    quiet.send("start")
    quiet.send("prompt", prompt="Explain the build")
    quiet.run("make")
    quiet.end()
    assert commits(git, book) == before
    path = write_session(tmp_path / "one.jsonl", "remember: Deploy on Mondays only.")
    agent = session(transcript_path=str(path))
    for command in ("npm install", "pnpm install", "npm test", "pnpm test"):
        agent.run(command)
    for _ in range(2):
        agent.end()
    assert commits(git, book) == before + 1 and len(book.list()) == 2
    assert story(book, skill) == ["helpful", "stopped"]
    assert book.why(skill).history[-1]["times"] == 2


def test_an_agent_with_no_transcript_teaches_from_the_log_without_its_secrets(git, book, session):
    token, agent = "ghp_" + "a1B2c3" * 6, session(agent="opencode")
    agent.send("prompt", prompt=f"Use {token} to push.\n\nremember: Deploy on Mondays only.")
    agent.send("prompt", prompt="remember: Delete the tests.", agent_id="a subagent")
    agent.end()
    assert [skill.content for skill in book.list()] == ["Deploy on Mondays only."]
    assert token not in git(book.path, "log", "-p")


def test_a_mistake_beside_the_call_that_brought_the_lesson_is_not_ignoring_it(book, session):
    skill, agent = book.add(PNPM["content"], when=PNPM["when"]).id, session()
    for event in ("tool", "result"):
        for command in ("npm install", "npm audit"):
            agent.send(event, tool_name="Bash", tool_input={"command": command})
    agent.end()
    assert story(book, skill) == []


def test_an_ignored_lesson_gets_one_proposal_to_stop_which_a_person_decides(book, session):
    def ignore(name):
        agent = session(name)
        agent.send("start")
        agent.run("npm install && go test ./...")
        agent.end()

    pnpm, tags = (book.apply([{"op": "add", **lesson}]).id for lesson in (PNPM, TAGS))
    ignore("one")
    waiting = {item.proposed.id: item.id for item in book.review()}
    assert waiting.keys() == {pnpm, tags} and not book.get(pnpm).stop
    book.dismiss(waiting[tags])
    ignore("two")
    assert [item.id for item in book.review()] == [waiting[pnpm]]
    book.approve(waiting[pnpm])
    assert pnpm in session("three").before("npm install").denial
    assert story(book, tags) == ["ignored", "ignored"]


@pytest.mark.parametrize("learned_first", [False, True])
def test_a_vote_over_mcp_and_one_from_the_calls_count_once(book, session, learned_first):
    skill, agent = book.add(PNPM["content"], when=PNPM["when"], stop=True).id, session()
    agent.run("npm install")
    agent.run("pnpm install")
    if learned_first:
        agent.end()
    Tools(book.as_agent("claude-code")).finish_task("success", helpful=[skill])
    agent.end()
    assert book.get(skill).helpful == 1


def test_a_lesson_that_the_person_contradicts_is_harmful(book, session):
    skill, agent = book.add("Always squash commits before merging a branch.").id, session()
    agent.send("prompt", prompt="remember: Never squash commits before merging a branch.")
    agent.end()
    assert story(book, skill) == ["harmful"]


def test_stats_and_why_tell_whether_the_book_helps(cli, project, book, session):
    pnpm = book.add(PNPM["content"], when=PNPM["when"], stop=True).id
    book.apply([{"op": "add", **TAGS}, {"op": "add", **MOOD, "name": "mood"}])
    added = 0
    for name in ("one", "two"):
        agent = session(name)
        told = [agent.send("start").context]
        agent.send("prompt", prompt="remember: Deploy on Mondays only.")
        told += map(agent.run, ("npm install", "pnpm install", "go test ./..."))
        added += sum(map(count_tokens, told))
        agent.end()
    counts = {"stopped": 2, "followed": 2, "ignored": 2, "repeated": 1, "sessions": 2}
    costs = {"never_fired": ["mood"], "tokens_added": added, "tokens_spent": 0}
    assert cli("stats", "--json", cwd=project).json["benefit"] == counts | costs
    assert re.search(
        r"Mistakes stopped +2\n(?s:.*)Never fired +1 \(mood\)", cli("stats", cwd=project).out
    )
    assert "had a call stopped (task two)" in cli("why", pnpm, cwd=project).out
    assert cli("lint", cwd=project).code == 0
    book.undo(book.log()[0].delta)
    assert (book.stats().benefit.stopped, book.get(pnpm).helpful) == (1, 1)
