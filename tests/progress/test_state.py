import subprocess
import sys

import pytest

from skillbook.domain.change import key_folder
from skillbook.errors import InvalidError, NotFoundError

KEY = "ghp_" + "Zk3v9Qw1Lm8Rt5Yx2Bn7Cd4Fg6Hj0Ps1Ua9E"


def test_values_lists_and_counters_grow_from_nothing(book, git):
    book.state.set("build.target", {"os": "linux"})
    book.state.append("build.log", "compiled")
    book.state.increment("build.cost", 0.1)
    last = book.state.increment("build.cost", 0.2)

    assert last.results[0].reason == "now 0.3"
    assert book.state.get() == {
        "build": {"target": {"os": "linux"}, "log": ["compiled"], "cost": 0.3}
    }
    assert book.state.get("build.log.-1") == "compiled"
    assert book.state.get("build.nothing", 7) == 7
    assert book.as_of("HEAD~1").state.get("build.cost") == 0.1
    assert git(book.path, "log", "-1", "--format=%s") == "Increment build.cost"
    with pytest.raises(NotFoundError, match=r"build\.nothing"):
        book.state.get("build.nothing")
    with pytest.raises(InvalidError, match="only be read"):
        book.as_of("HEAD").state.set("a", 1)


@pytest.mark.parametrize(
    ("operation", "cause"),
    [
        ({"op": "increment", "path": "name"}, "name is text, not a number"),
        ({"op": "append", "path": "name", "value": 1}, "not a list"),
        ({"op": "set", "path": "name.first", "value": 1}, "has no key 'first'"),
        ({"op": "set", "path": "a..b", "value": 1}, "empty key"),
        ({"op": "set", "path": "a." * 40 + "b", "value": 1}, "limit of 32"),
        ({"op": "set", "path": "a", "value": [float("nan")]}, "NaN"),
        ({"op": "set", "path": "a", "value": "x" * 70_000}, "64 KB"),
        ({"op": "increment", "path": "big", "value": 1.7e308}, "beyond what JSON"),
    ],
)
def test_one_operation_that_does_not_fit_refuses_the_delta(book, operation, cause):
    first = [
        {"op": "set", "path": "name", "value": "x"},
        {"op": "set", "path": "big", "value": 1e308},
    ]
    result = book.apply([*first, operation])

    assert cause in result.results[-1].reason
    assert (result.commit, book.state.get()) == (None, {})


def test_a_secret_is_written_and_repeated_nowhere(book):
    results = [
        book.state.set("ci", {"env": [KEY]}),
        book.state.set("db.password", "q7Zk3v9Qw1Lm8Rt5"),
        book.state.increment(f"calls.{KEY}"),
        book.sessions.start(KEY),
        book.sessions.start("s", blocked={"deploy": f"try {KEY}"}),
        book.features.add("f", "Log in", steps=[f"curl -u {KEY}"]),
    ]

    assert [(r.outcome, r.commit) for r in results] == [("blocked", None)] * 6
    assert KEY not in str(results)


def test_any_key_is_a_folder_of_its_own_on_every_system(book):
    keys = [
        "auth",
        "Auth",
        "AUTH",
        "con",
        "nul",
        "a/b",
        "a\\b",
        "c:",
        "git~1",
        "*",
        "é",
        "鍵",
        "x" * 300,
    ]
    book.apply([{"op": "set", "path": key, "value": key} for key in keys])
    folders = [path.name for path in (book.path / "state").iterdir()]

    assert book.state.get() == {key: key for key in keys}
    assert book.state.get("e\u0301") == "é"
    assert len({name.lower() for name in folders}) == len(keys)
    assert all(name.isascii() and name.replace("-", "").isalnum() for name in folders)
    assert not {"con", "nul"} & {*folders}
    assert max(map(len, folders)) < 60
    assert "." not in key_folder("..") + key_folder(".git")


def test_undo_takes_back_one_delta_and_can_be_undone(book):
    book.state.increment("n", 1)
    wrong = book.apply([{"op": "increment", "path": "n", "value": 10}, {"op": "set", "path": "m"}])
    book.state.increment("n", 100)

    undone = book.undo(wrong.delta)
    assert book.state.get() == {"n": 101}
    assert book.undo(wrong.delta).outcome == "duplicate"
    book.undo(undone.delta)
    assert book.state.get() == {"m": None, "n": 111}


def test_a_damaged_file_is_named_and_the_rest_counts(book, caplog):
    book.state.increment("n")
    [record] = (book.path / "state/n").iterdir()
    record.write_bytes(b"\xef\xbb\xbf" + record.read_bytes().replace(b"\n", b"\r\n"))
    (record.parent / "torn.json").write_text('{"id": ')
    (record.parent / "odd.json").write_text('{"id": 1}')

    assert book.state.get("n") == 1
    assert "state/n/torn.json is not counted, because it is not JSON" in caplog.text
    assert "state/n/odd.json is not counted" in caplog.text


def test_processes_that_write_at_once_lose_nothing(book):
    script = (
        "import sys; from skillbook import Book; state = Book.open(sys.argv[1]).state\n"
        "for n in range(3): state.increment('runs'); state.append('log', sys.argv[2])"
    )
    writers = [subprocess.Popen([sys.executable, "-c", script, book.path, who]) for who in "abc"]

    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert book.state.get("runs") == 9
    assert sorted(book.state.get("log")) == list("aaabbbccc")


def test_the_command_line_reads_values_as_they_were_meant(book, cli):
    typed = {"n": "-3", "version": "3.10", "sha": "12e3456", "on": "true", "o": '{"a": [1]}'}
    for path, value in typed.items():
        assert cli("state", "set", path, value, cwd=book.path).code == 0
    cli("state", "append", "flags", "--text", "5", cwd=book.path)
    cli("state", "increment", "n", "-2", cwd=book.path)

    assert cli("state", "get", "--json", cwd=book.path).json["value"] == {
        "n": -5,
        "version": "3.10",
        "sha": "12e3456",
        "on": True,
        "o": {"a": [1]},
        "flags": ["5"],
    }
    assert cli("state", "get", "version", cwd=book.path).out == "3.10\n"
    assert cli("state", "get", "missing", cwd=book.path).code == 1
    for mistake in (("set", "a", "{a: 1}"), ("set", "a", "--jsno"), ("increment", "n", "two")):
        assert cli("state", *mistake, cwd=book.path).code == 2
