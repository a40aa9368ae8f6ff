"""The JSON shapes, exit statuses and messages that scripts and people rely on."""

import json

import pytest

from skillbook.cli.app import COMMANDS
from tests.lessons import JITTER, UTC

LISTED = {
    "id",
    "name",
    "description",
    "section",
    "status",
    "helpful",
    "harmful",
    "effectiveness",
    "path",
}


@pytest.fixture
def run(cli, book):
    return lambda *arguments: cli("--book", book.path, *arguments)


def test_a_skills_life_in_json(run):
    added = run(
        "add", JITTER, "--tags", "redis, caching", "--error-pattern", "Stampede", "--json"
    ).json
    assert added["commit"]
    assert added["results"][0].keys() >= {"op", "outcome", "id", "reason"}
    skill = added["results"][0]["id"]
    assert (
        run("vote", skill, "Helpful", "--agent", "qa", "--task", "t", "--reason", "Fast").code == 0
    )
    assert run("update", skill, "--correct-approach", "Spread them.", "--pin").code == 0
    [listed] = run("list", "--json").json["skills"]
    assert listed.keys() >= LISTED
    assert run("search", "cache", "expiry", "--json").json == {"skills": [listed]}
    assert run("search", "cache expiry", "--min-effectiveness", "0.9", "--json").json == {
        "skills": []
    }
    got = run("get", listed["name"], "--json").json
    assert (got["helpful"], got["files"], got["error_pattern"]) == (1, [], "Stampede")
    assert "agent qa: helpful for task t - Fast" in run("why", skill).out
    assert run("reject", skill, "--reason", "Wrong").code == 0
    assert (run("add", JITTER).code, run("get", skill).code, run("get", skill, "--all").code) == (
        1,
        1,
        0,
    )
    rejection = run("log", "--json").json["commits"][1]
    assert run("undo", rejection["delta"]).code == 0
    assert run("get", skill).code == 0


def test_the_environment_can_name_the_book_and_the_agent(cli, book, monkeypatch):
    skill = book.add(JITTER).id
    monkeypatch.setenv("SKILLBOOK_BOOK", str(book.path))
    monkeypatch.setenv("SKILLBOOK_AGENT", "qa")
    [held] = cli("reject", skill, "--json").json["results"]
    assert held["outcome"] == "held"
    assert cli("approve", held["id"]).code == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_delta_saved_on_windows_applies(run, tmp_path, book, encoding):
    text = json.dumps(
        {"operations": [{"op": "ADD", "content": "Café"}]}, indent=1, ensure_ascii=False
    )
    (tmp_path / "delta.json").write_text(text, encoding=encoding, newline="\r\n")
    assert run("apply", "delta.json").code == 0
    assert book.list()[0].body == "Café"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["get", "nowhere"], 1, "no skill has the ID or name 'nowhere'"),
        (["apply", "missing.json"], 1, "missing.json: No such file"),
        (["apply", "broken.json"], 1, "broken.json is not JSON"),
        (["add", UTC, "--valid-until", "01/02/2027"], 1, "YYYY-MM-DD"),
        (["add", "bad \udcff byte"], 1, "UTF-8"),
        (["list", "--state", "dead"], 1, "use one of live"),
        (["undo", "HEAD"], 1, "has nothing from"),
        (["vote", "a", "maybe"], 2, "helpful"),
        (["add"], 2, "TEXT"),
        (["lst"], 2, "list"),
    ],
)
def test_bad_input_gets_a_message_and_no_commit(run, tmp_path, book, arguments, code, words):
    (tmp_path / "broken.json").write_text("{")
    ran = run(*arguments)
    assert (ran.code, ran.out) == (code, "")
    assert words in ran.err
    assert len(book.log()) == 1


def test_outside_a_book_the_remedy_is_given(cli):
    ran = cli("list", "--json")
    assert ran.code == 1
    assert "skillbook init" in ran.json["error"]


def test_a_lesson_is_printed_as_text(run, book):
    book.approve(book.add("See [id-1] and [bold]this[/bold] \x1b[2J now.").id)
    assert "See [id-1] and [bold]this[/bold] \\x1b[2J now." in run("get", book.list()[0].id).out


def test_help_starts_with_the_everyday_commands_and_covers_all(cli):
    lines = cli("--help").out.partition("Everyday:\n")[2].splitlines()
    named = [line.split()[0] for line in lines if line.startswith("  ") and line[2] != " "]
    assert named[:5] == ["init", "install", "learn", "review", "search"]
    assert {*named} == {*COMMANDS} - {"merge-driver"}


@pytest.mark.parametrize("typed", ["jitter", "Cache Jitter", "add-cache-jiter"])
def test_part_of_a_name_gets_the_whole_name_suggested_to_a_person(run, typed):
    run("add", JITTER, "--name", "add-cache-jitter")
    assert "did you mean add-cache-jitter?" in run("why", typed).err
    assert "did you mean add-cache-jitter?" in run("reject", typed).err
    assert "add-cache-jitter" not in run("get", typed, "--agent", "coder").err


def test_a_short_lesson_is_shown_once(run):
    run("add", "Deploy on Mondays only.", "--name", "mondays")
    assert run("get", "mondays").out.count("Deploy on Mondays only.") == 1


def test_help_has_no_python_types_or_doubled_brackets(cli):
    assert cli("review", "--help").out.startswith("Usage: skillbook review [OPTIONS] [ID]...\n")
    for command in COMMANDS:
        shown = cli(command, "--help").out
        assert not any(sign in shown for sign in ("[[", "<str>", "<list", "<path>", "<int")), shown
