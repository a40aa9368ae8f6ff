"""Damaged traces must give runs or errors, and the reflector must survive the runs."""

import json
import random

import pytest

from skillbook.learning.builtin import draw_lessons, find_incidents
from skillbook.learning.traces import BadRun, read_runs
from tests.learning.builtin.scenes import tool_run
from tests.learning.traces.test_formats import ASK, COMMAND, OUTPUT, SAME_RUN, lines
from tests.learning.traces.test_typed_words import SESSIONS

ODD = [None, True, 0, -1.5, 10**400, float("nan"), "", " ", "{", "\ud800", "'", "a b", [], [[]], {}]
ODD += [[None], {"type": []}, {"text": 1}, "Error: x must be 1", "Exit code 1\nfatal: no", "sudo"]
ACTION = {"role": "assistant", "content": "```bash\nmake\n```"}
RETRIES = tool_run(
    ("pay", {"id": "a_1", "lines": [{"n": 1}], "x": 2}, "Error: total is 3, x must be at most 1"),
    ("pay", {"id": "b_2", "lines": [{"n": 1}, {"n": 2}], "x": 1}, "ok"),
    ("bash", {"command": "tool go --at 1/2/2020"}, "Exit code 1\ntool: bad --at"),
    ("bash", {"command": "tool go --at 2020-01-02"}, "Exit code 0"),
)
ATIF_STEP = {
    "source": "agent",
    "tool_calls": [{"tool_call_id": "c", "function_name": "bash", "arguments": COMMAND}],
    "observation": {"results": [{"source_call_id": "c", "content": OUTPUT}]},
}
SEEDS = [
    *(records for _, records in SAME_RUN),
    *SESSIONS.values(),
    [RETRIES],
    [{"traj": RETRIES["messages"], "reward": 1}],
    [{"schema_version": "ATIF-v1", "agent": {"name": "a"}, "steps": [ATIF_STEP]}],
    [{"info": {"exit_status": "x"}, "messages": [ACTION, {"role": "user", "content": OUTPUT}]}],
    [{"trajectory": [{"action": "make", "observation": OUTPUT}], "history": [{"role": "user"}]}],
    [
        {"type": "session", "id": "s"},
        {"type": "message", "message": {"role": "user", "content": ASK}},
    ],
    [
        {"kind": "ActionEvent", "id": "a", "tool_name": "bash", "action": COMMAND},
        {"kind": "ObservationEvent", "action_id": "a", "observation": {"exit_code": 1}},
    ],
]


def damaged(value, rng):
    if rng.random() < 0.05:
        return rng.choice(ODD)
    if isinstance(value, dict):
        return {key: damaged(item, rng) for key, item in value.items() if rng.random() > 0.02}
    return [damaged(item, rng) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("seed", range(len(SEEDS)))
def test_no_damage_raises(tmp_path, seed, rounds=150):
    rng, path, read = random.Random(seed), tmp_path / "trace.json", 0
    for _ in range(rounds):
        records = [damaged(record, rng) for record in SEEDS[seed]]
        data = lines(records) if rng.random() < 0.5 else json.dumps(records).encode()
        if rng.random() < 0.2:
            cut = rng.randrange(len(data))
            data = data[:cut] + rng.randbytes(1) + data[cut + rng.randrange(40) :]
        path.write_bytes(data)
        results = list(read_runs(path))
        assert results, data
        for run in results:
            if isinstance(run, BadRun):
                assert "trace.json" in run.reason
            else:
                read += 1
                assert len(run.key) == 64
                assert all(f.lesson.body.encode() for f in draw_lessons(find_incidents(run), {}))
    assert read > rounds // 10
