import pytest

from tests.learning.fake_server import error
from tests.learning.training.office import clerk, forms
from tests.learning.training.test_adapt import CLERK, save

TASKS = forms("tax", "visa", "rent", "boat")


@pytest.fixture
def taught(book):
    return [book.add(f"Pass --{form}-stamp to `{form}-office`.") for form in ("tax", "visa")]


@pytest.fixture
def evaluate(book, cli, tmp_path):
    tasks = save(tmp_path / "tasks.jsonl", TASKS)
    return lambda *flags, who=CLERK: cli("eval", tasks, "--generator", who, *flags, cwd=book.path)


def test_the_book_is_compared_with_none_and_is_not_written_to(book, git, taught, evaluate):
    ran = evaluate("--json").json
    assert (ran["score"]["value"], ran["base_score"]["value"]) == (0.5, 0)
    assert (ran["better"], ran["worse"]) == (["tax", "visa"], [])
    assert ran["difference"]["low"] < 0 < ran["difference"]["value"] < ran["difference"]["high"]
    assert "2 better, 0 worse. There is no clear difference." in evaluate().out
    assert git(book.path, "rev-parse", "HEAD") == taught[1].commit
    assert not git(book.path, "status", "--porcelain", "--ignored")


def test_two_revisions_and_one_skill_left_out(taught, evaluate):
    assert evaluate("--base", "HEAD~1", "--json").json["better"] == ["visa"]
    assert evaluate("--as-of", "HEAD~2", "--base", "HEAD~1", "--json").json["worse"] == ["tax"]
    assert evaluate("--without", taught[0].id, "--json").json["better"] == ["tax"]
    assert "no skill has" in evaluate("--without", "nothing").err


def test_an_agent_gets_the_playbook_that_context_gives(book, taught):
    seen = {}

    def agent(task, playbook):
        seen[task["task"]] = playbook
        return clerk(task, playbook)

    book.evaluate(TASKS, generator=agent, budget=60, compare=False)
    assert seen == {task["task"]: book.context(task["task"], 60) for task in TASKS}
    assert len(set(seen.values())) > 1


def test_no_call_is_made_twice_for_one_playbook_or_with_a_cache(book, tmp_path):
    calls = [book.evaluate(TASKS, generator=clerk, cache=tmp_path / "c").usage.calls for _ in "12"]
    assert calls == [4, 0]


def test_an_agents_command_reads_the_playbook_and_is_scored_by_its_status(taught, evaluate, script):
    agent = script(
        "import json, os, sys\n"
        "task = json.load(open(os.environ['SKILLBOOK_TASK_FILE']))\n"
        "sys.exit(f\"--{task['form']}-stamp\" not in sys.stdin.read())"
    )
    assert evaluate("--json", who=f"agent:{agent}").json["better"] == ["tax", "visa"]


def test_a_function_can_give_part_marks(book):
    measured = book.evaluate(["a", "b"], generator=lambda *_: "x", score=lambda *_: (0.25, "meh"))
    assert measured.score.value == 0.25


def test_fail_under_tells_a_low_score_from_an_outage(book, cli, taught, evaluate, server, tmp_path):
    assert [evaluate("--fail-under", bar).code for bar in ("50%", "0.51", "51")] == [0, 1, 2]
    server.play(error(503, "down"))
    tasks = save(tmp_path / "sums.jsonl", [{"task": "2 + 2", "target": 4}])
    ran = cli("eval", tasks, "--model", server.model, "--fail-under", "0.5", cwd=book.path)
    assert ran.code == 125 and "down" in ran.err


def test_git_bisect_finds_the_commit_that_did_harm(book, git, taught, program, tmp_path):
    culprit = book.reject(taught[0].id, "A slip.").commit
    book.add("Keep the desk tidy.")
    tasks = save(tmp_path / "tasks.jsonl", TASKS)
    git(book.path, "bisect", "start", "HEAD", taught[1].commit)
    check = ["eval", str(tasks), "--generator", CLERK, "--no-compare", "--fail-under", "0.5"]
    assert f"{culprit} is the first bad" in git(book.path, "bisect", "run", *program, *check)
