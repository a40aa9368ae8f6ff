import random

import pytest

from skillbook.errors import InvalidError
from skillbook.evaluation.intervals import mean_score, paired_difference
from skillbook.evaluation.scoring import scorer_for
from skillbook.evaluation.tasks import Task, read_tasks


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.jsonl", '{"context": "Add 1, 2", "target": "3"}\n{"context": "Née?", "target": "0"}'),
        ("t.jsonl", '\ufeff{"Task": "Add 1, 2", "Answer": 3}\r\n\r\n{"task": "Née?", "answer": 0}'),
        ("t.json", '[\n{"question": "Add 1, 2", "target": 3},\n{"question": "Née?", "target": 0}]'),
        ("t.csv", 'task,target\n"Add 1, 2",3\nNée?,0\n'),
        (
            "t.CSV",
            "\ufeffMy tasks;\r\n\r\n Question ;Ground Truth\r\nAdd 1, 2;3\r\n;\r\nNée?;0\r\n",
        ),
        ("t.txt", "target\tprompt\t\n3\tAdd 1, 2\t\n0\tNée?\t\n"),
    ],
)
def test_every_way_of_saving_tasks_reads_alike(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    tasks = [(task.id, task.text, task.target) for task in read_tasks(tmp_path / name)]
    assert tasks == [("1", "Add 1, 2", "3"), ("2", "Née?", "0")]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("t.jsonl", b'{"task": "a"}\n\n{"task": \n', "line 3 is not JSON"),
        ("t.jsonl", b'{"task": "a"}\n{"target": "b"}', "line 2 has no text"),
        ("t.jsonl", b"\n", "holds no task"),
        ("t.csv", b"task,target\nAdd 1, 2,3\n", "line 2: it has more cells"),
        ("t.csv", b"a,b\n1,2\n", "no header row"),
        ("t.csv", "task\nNée".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(tmp_path, name, data, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InvalidError, match=f"{name}.*{cause}"):
        read_tasks(tmp_path / name)


def test_the_agent_is_not_shown_the_answer():
    [task] = read_tasks([{"task": "Add", "Target": "3", "expected": "3", "repo": "sums"}])
    assert task.for_agent == {"id": "1", "task": "Add", "repo": "sums"}


def test_aces_formula_targets_are_read_and_match_themselves(shared_data):
    tasks = read_tasks(next(shared_data.glob("tasks/*/formula_test.jsonl")))
    assert len(tasks) == 200
    assert all(scorer_for("numeric", 1)(t, f"{float(t.target):,.4f}").score for t in tasks)


@pytest.mark.parametrize(
    ("how", "target", "answer", "score"),
    [
        (None, "15.0", "45,000 / 300,000 = 15.00%.", 1),
        (None, "1,234.5", "$1234.50", 1),
        (None, "0,125", "0.125", 1),
        (None, "-3", "3", 0),
        (None, "-1200", "-$1,200", 1),
        (None, "0.05", "0.051", 0),
        (None, "0", "no idea", 0),
        (None, "New York", " new  york\n", 1),
        ("exact", "15.0", "15", 0),
    ],
)
def test_matching(how, target, answer, score):
    assert scorer_for(how, 1)(Task("1", "?", target, {}), answer).score == score


def test_wilsons_interval_agrees_with_a_textbook():
    assert mean_score([1] * 8 + [0] * 2) == pytest.approx((0.8, 0.4902, 0.9433), abs=1e-4)


@pytest.mark.parametrize(("wins", "losses", "tasks"), [(0.3, 0, 48), (0.1, 0.1, 50), (0.05, 0, 10)])
def test_the_paired_interval_covers_the_true_difference(wins, losses, tasks):
    draw, covered = random.Random(1), 0
    for _ in range(400):
        pairs = draw.choices([(1, 0), (0, 1), (1, 1)], [wins, losses, 1 - wins - losses], k=tasks)
        _, low, high = paired_difference(*zip(*pairs, strict=True))
        covered += low <= wins - losses <= high
    assert covered / 400 >= 0.92


def test_the_paired_interval_tells_a_gain_from_luck():
    assert paired_difference([1] * 10 + [0] * 40, [0] * 50).low > 0
    assert paired_difference([1] * 2 + [0] * 48, [0] * 50).low < 0
