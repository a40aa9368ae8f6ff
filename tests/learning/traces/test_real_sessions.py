"""The readers against real sessions, whose turns a model has labelled."""

import json
from dataclasses import replace

import pytest

from skillbook.learning.traces import read_runs
from skillbook.learning.traces.shell import command_line


def flat(text):
    return " ".join(text.split())


def labels(shared_data, name):
    lines = (shared_data / "sessions/labels" / name).read_text(encoding="utf-8").splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def heard(shared_data):
    found = {}
    for path in shared_data.glob("sessions/*+*/*.jsonl"):
        [run] = read_runs(path)
        steps = [step for step in getattr(run, "steps", ()) if step.kind == "user"]
        found[f"{path.parent.name}/{path.name}"] = steps
    return found


def test_every_typed_turn_is_heard_and_none_of_the_harness(shared_data, heard):
    def is_heard(turn):
        # The labels cut a long turn short.
        text = flat(turn["text"]).removesuffix("…")
        return any(text in flat(step.text) for step in heard[turn["source"]])

    turns = labels(shared_data, "turns.jsonl")
    assert len(turns) == 874
    assert [turn["text"] for turn in turns if not is_heard(turn)] == []
    harness = [turn for turn in labels(shared_data, "not_typed.jsonl") if turn["kind"] == "harness"]
    assert harness
    for turn in harness:  # One person quotes a hook's text further down in a question.
        opening = flat(turn["text"])[:30]
        assert not any(flat(step.text).startswith(opening) for step in heard[turn["source"]])
    assert all(step.at for steps in heard.values() for step in steps)


def test_a_growing_session_keeps_its_steps_and_their_numbers(shared_data, tmp_path):
    def steps(path):
        [run] = read_runs(path)
        # A call's result may come after the cut.
        kept = getattr(run, "steps", ())
        return [(step.number, step.at, replace(step, result=None, failed=None)) for step in kept]

    cuts = 0
    for path in sorted(shared_data.glob("sessions/*+*/*.jsonl"))[::6]:
        whole, lines = steps(path), path.read_bytes().splitlines(keepends=True)
        queued = [n + 1 for n, line in enumerate(lines) if b'"queue-operation"' in line]
        for cut in (len(lines) // 2, *queued[:4]):
            (tmp_path / "cut.jsonl").write_bytes(b"".join(lines[:cut]))
            start = steps(tmp_path / "cut.jsonl")
            assert start == whole[: len(start)], (path.name, cut)
            cuts += bool(start)
    assert cuts > 16


@pytest.mark.parametrize("name", ["claude-code", "codex-code-mode", "copilot", "gemini-aftertool"])
def test_todays_agents_give_a_failed_command_and_its_cure(shared_data, caplog, name):
    [run] = read_runs(shared_data / f"agents/{name}.transcript.jsonl")
    assert run.task == "Post the March invoice to the ledger, then deploy to staging."
    posts = [step for step in run.steps if "ledger" in (command_line(step) or "")]
    assert [(command_line(step), step.result, step.failed) for step in posts] == [
        ("./ledger post march.csv", "ledger: error: every posting needs a memo (--memo)", True),
        ("./ledger post march.csv --memo March", "posted", False),
    ]
    assert run.status == (None if name == "copilot" else "success")
    assert caplog.text == ""
