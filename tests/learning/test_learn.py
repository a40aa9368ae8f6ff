import json
import re
from pathlib import Path

import pytest
from skills_ref import validate

from skillbook import Book
from tests.learning.builtin.scenes import tool_run

EXAMPLES = Path(__file__).parents[2] / "examples"


def dated(day="4 March", **fields):
    refused = ("book_room", {"day": day}, "Error: invalid format")
    return {**tool_run(refused, ("book_room", {"day": "2025-03-04"}, "ok")), **fields}


@pytest.fixture
def root(tmp_path):
    Book.init(tmp_path / "book")
    return tmp_path / "book"


@pytest.fixture
def save(tmp_path):
    def call(name, content):
        (tmp_path / "runs").mkdir(exist_ok=True)
        (tmp_path / "runs" / name).write_text(json.dumps(content))
        return tmp_path / "runs" / name

    return call


@pytest.fixture
def learn(cli, root):
    return lambda *arguments: cli("learn", *arguments, "--json", cwd=root).json


@pytest.fixture
def state(git, root):
    return lambda: (git(root, "rev-parse", "HEAD"), git(root, "status", "--porcelain"))


def outcomes(report):
    return [result["outcome"] for result in report["results"]]


def skill_files(root):
    return sorted(root.glob("skills/*/SKILL.md"))


@pytest.mark.parametrize("status", ["success", "failed"])
def test_a_finished_run_teaches_in_one_commit(learn, save, root, git, status):
    before = git(root, "rev-parse", "HEAD")
    report = learn(save("run.json", dated(status=status)))
    assert report["runs"] == {"read": 1, "learned": 1, "skipped": 0, "failed": 0}
    assert git(root, "rev-parse", "HEAD~") == before
    [file] = skill_files(root)
    assert "Write `day` as `YYYY-MM-DD`" in file.read_text()
    assert 'status: "candidate"' in file.read_text()


@pytest.mark.parametrize(
    ("status", "reason"),
    [("running", "still running"), ("pending", "still pending"), (None, "no outcome")],
)
def test_an_unfinished_run_is_skipped_and_changes_nothing(learn, save, state, status, reason):
    run, before = dated(status=status), state()
    report = learn(save("run.json", {key: value for key, value in run.items() if value}))
    assert report["runs"] == {"read": 1, "learned": 0, "skipped": 1, "failed": 0}
    assert reason in report["unlearned"][0]["reason"]
    assert state() == before


def test_the_outcome_flag_supplies_a_missing_outcome_and_overrides_none(learn, save, root):
    save("missing.json", dated(status=None))
    folder = save("running.json", dated("5 March", status="running")).parent
    report = learn(folder, "--outcome", "failed")
    assert (report["runs"]["learned"], report["runs"]["skipped"]) == (1, 1)
    [note] = (json.loads(path.read_bytes()) for path in root.glob("runs/*/*.json"))
    assert (note["outcome"], note["outcome_source"]) == ("failed", "flag")


def test_a_run_that_was_skipped_teaches_once_it_ends(learn, save):
    learn(save("run.json", dated(status="running")))
    assert outcomes(learn(save("run.json", dated()))) == ["applied"]


def test_learning_a_run_again_makes_no_commit_even_under_another_name(learn, save, state):
    learn(save("run.json", dated(id="a")))
    before = state()
    assert learn(save("copy.json", dated(id="b")).parent)["runs"]["skipped"] == 2
    assert state() == before


def test_the_same_mistake_in_a_new_run_is_evidence_and_not_a_vote(learn, save, root):
    learn(save("run.json", dated()))
    assert outcomes(learn(save("later.json", dated("9 May")))) == ["duplicate"]
    [file] = skill_files(root)
    assert 'helpful: "0"' in file.read_text()


def test_a_mistake_with_no_cure_teaches_when_a_later_call_meets_it_again(learn, save):
    def refused(room):
        return tool_run(("book", {"room_id": room}, "Error: not enough beds"), status="failed")

    assert outcomes(learn(save("a.json", refused("a1")))) == []
    assert outcomes(learn(save("b.json", refused("b2")))) == ["applied"]


def test_one_bad_file_is_reported_and_does_not_stop_the_others(cli, save, root):
    folder = save("good.json", dated()).parent
    (folder / "bad.json").write_text('{"messages": [')
    ran = cli("learn", folder, "--json", cwd=root)
    assert ran.json["runs"] == {"read": 1, "learned": 1, "skipped": 0, "failed": 1}
    assert "bad.json" in ran.err
    assert len(skill_files(root)) == 1


def test_a_dry_run_shows_the_delta_and_leaves_the_run_to_be_learned(cli, learn, save, root, state):
    path, before = save("run.json", dated()), state()
    assert "Write `day` as `YYYY-MM-DD`" in cli("learn", path, "--dry-run", cwd=root).out
    assert state() == before
    assert outcomes(learn(path)) == ["applied"]


def test_secrets_are_redacted_before_reflection_and_reach_no_file(cli, save, root, git):
    password, token = "correcthorsebattery", "ghp_" + "Zx81QmVt4LpW7nRb2KdY9sHc5JfA3gUe6TiO"
    error = f"Error: region must be one of eu, us (password={password}, token {token})"
    run = tool_run(("sync", {"region": "mars"}, error), task=f"Sync with {token}")
    ran = cli("learn", save("run.json", {**run, "id": token}), "--json", cwd=root)
    assert outcomes(ran.json) == ["applied"]
    assert "[REDACTED]" in skill_files(root)[0].read_text()
    files = [path.read_bytes().decode("latin-1") for path in root.rglob("*") if path.is_file()]
    everything = "".join([*files, git(root, "log", "-p"), ran.out, ran.err])
    assert password not in everything
    assert token not in everything


def test_a_rejected_example_lesson_is_blocked_in_the_later_runs(cli, learn, root):
    first = learn(EXAMPLES / "runs")
    assert outcomes(first) == ["applied"] * 4
    [push] = (result["id"] for result in first["results"] if "git-push" in result["name"])
    cli("reject", push, "--reason", "Only CI pushes here", cwd=root)
    [result] = learn(EXAMPLES / "runs-later")["results"]
    assert result["outcome"] == "blocked"
    assert "Only CI pushes here" in result["reason"]


def test_saved_sessions_are_learned_from_by_the_agents_name(cli, root, home):
    test = ("Bash", {"command": "pytest"}, "2 passed in 0.1s")
    messages = dated()["messages"] + tool_run(test)["messages"][1:]
    cwd = str(root.resolve())
    folder = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", cwd)
    folder.mkdir(parents=True)
    lines = (json.dumps({"type": m["role"], "message": m, "cwd": cwd}) for m in messages)
    (folder / "session.jsonl").write_text("\n".join(lines))
    assert outcomes(cli("learn", "--from", "claude-code", "--json", cwd=root).json) == ["held"]
    [note] = (path.read_text() for path in root.glob("runs/*/*.json"))
    assert json.loads(note)["outcome"] == "unknown"
    assert "Yusuf" not in note


def test_the_airline_runs_yield_a_few_valid_skills_free_of_ids(learn, shared_data, root, state):
    folder = shared_data / "traces/tau-bench"
    assert learn(folder)["runs"] == {"read": 200, "learned": 200, "skipped": 0, "failed": 0}
    assert 4 <= len(skill_files(root)) <= 15
    [trace] = folder.rglob("*.json")
    pattern = r'\b[a-z]+(?:_[a-z]+)*_\d{4,}|HAT\d{3}|(?<=reservation_id\\": \\")\w{6}'
    ids = set(re.findall(pattern, trace.read_text(encoding="utf-8")))
    assert len(ids) > 300
    for file in skill_files(root):
        text = file.read_text()
        assert validate(file.parent) == []
        assert [each for each in ids if each in text] == []
    before = state()
    assert learn(folder)["runs"]["skipped"] == 200
    assert state() == before


def test_rejected_airline_lessons_stay_out_when_other_runs_make_the_same_mistakes(
    cli, learn, save, shared_data, root
):
    [trace] = (shared_data / "traces/tau-bench").rglob("*.json")
    runs = json.loads(trace.read_bytes())
    first = learn(save("first.json", [run for run in runs if run["trial"] < 2]))
    proposed = zip(first["results"], first["operations"], strict=True)
    rejected = {r["id"] for r, op in proposed if re.search("add up|balance", op["title"])}
    assert len(rejected) == 2
    for skill in rejected:
        assert cli("reject", skill, "--reason", "The policy says so", cwd=root).code == 0
    later = learn(save("later.json", [run for run in runs if run["trial"] >= 2]))
    blocked = [result for result in later["results"] if result["outcome"] == "blocked"]
    assert len(blocked) == 2
    assert all("The policy says so" in result["reason"] for result in blocked)
    texts = [file.read_text() for file in skill_files(root)]
    assert not any(re.search("add up|enough balance", text) for text in texts)
    assert any("enough seats" in text for text in texts)


def test_the_coding_runs_teach_about_tools_and_not_about_failing_tests(learn, shared_data, root):
    assert learn(shared_data / "traces/mini-swe-agent")["runs"]["learned"] == 19
    text = "".join(file.read_text() for file in skill_files(root))
    assert "PYTHONIOENCODING=utf-8" in text
    assert "AssertionError" not in text
    assert not any(validate(file.parent) for file in skill_files(root))


def test_a_rejection_holds_back_no_lesson_about_another_mistake(cli, learn, save, root):
    [first] = learn(save("day.json", dated()))["results"]
    cli("reject", first["id"], "--reason", "The tool is fixed", cwd=root)
    refused = ("book_room", {"phone": "555 1234"}, "Error: invalid format")
    other = tool_run(refused, ("book_room", {"phone": "+15551234567"}, "ok"))
    assert outcomes(learn(save("phone.json", other))) == ["applied"]
