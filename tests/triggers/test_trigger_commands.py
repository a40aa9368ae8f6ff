"""Triggers as a person meets them: flags, `search`, lint, `refine`, import and export."""

import json
import shlex
import sys

import pytest

from skillbook import Book, InvalidError, Tools
from skillbook.lint import lint

RULE = "Pass the test_dep tag when you test."
GO_TEST = {"command": "go test", "without": "-tags test_dep"}
FLAGS = ("--on-command", "go test", "--without", "-tags test_dep")


@pytest.fixture
def run(cli, book):
    return lambda *arguments: cli(*arguments, "--book", book.path)


def test_flags_set_show_try_and_clear_triggers(book, run):
    assert run("add", RULE, "--name", "tag", *FLAGS, "--on-error", "no tag", "--stop").code == 0
    assert book.get("tag").when == [GO_TEST, {"error": "no tag"}]
    assert "command 'go test' without '-tags test_dep' or error 'no tag'" in run("get", "tag").out
    assert "Stops the call" in run("search", "--command", "cd x && go test").out
    (found,) = json.loads(run("search", "--error", "panic: no tag", "--json").out)["skills"]
    assert (found["trigger"], found["stops"]) == ({"error": "no tag"}, False)
    changed = run("update", "tag", "--on-edit", "*.go", "--with", "a", "--with", "b", "--existing")
    assert "no longer has `command 'go test'" in changed.out
    assert [trigger["with"] for trigger in book.get("tag").when] == ["a", "b"]
    assert "+when: edit '*.go' with a existing" in run("diff", "HEAD~1").out
    run("update", "tag", "--no-triggers")
    assert (book.get("tag").when, book.get("tag").stop) == ([], False)


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--with", "x"], "--on-command"),
        (["--on-command", "x", "--existing"], "--on-edit"),
        (["--on-command", ""], "with a value"),
        (["--when", "comand x"], "'comand'"),
        (["--on-error", "no tag", "--stop"], "command or edit trigger"),
    ],
)
def test_flags_that_cannot_work_say_why(book, run, flags, cause):
    refused = run("add", RULE, *flags)
    assert refused.code and cause in refused.err
    assert book.list() == []


def test_a_host_asks_through_the_tools_and_sees_only_its_own_scope(book):
    tools = Tools(book.as_agent("coder"))
    tools.propose_lesson(RULE, when=[GO_TEST], stop=True)
    book.add("Keep vet quiet.", when=[GO_TEST], scope="agent-private", owner="other")
    book.approve(book.review()[0].id)
    (found,) = tools.triggered_skills(tool="exec_command", arguments={"cmd": "go test"})["skills"]
    assert (found["lesson"], found["stops"]) == (RULE, True)
    assert tools.get_skill(found["id"])["when"] == [GO_TEST]
    change = tools.propose_change(found["id"], "wider", when=[{"command": "go"}])
    assert change["results"][0]["outcome"] == "held"
    with pytest.raises(InvalidError, match="give one"):
        book.triggered(command="go test", prompt="test it")


def test_paths_start_at_the_project_around_the_book(tmp_path):
    book = Book.init(tmp_path / "project/.skillbook")
    book.add("Never change a merged migration.", when=[{"edit": "db/*.sql"}])
    assert book.triggered(edit=tmp_path / "project/db/1.sql")
    assert not book.triggered(edit=tmp_path / "db/1.sql")


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("command 'go test' or edit '*.py' with 'import a.*' or edit 'main.*'", []),
        ("command 'go test", ["invalid-trigger"]),
        ("edit '**/*'", ["broad-trigger"]),
        ("error Error", ["broad-trigger"]),
        ("command '^go (test|vet)'", ["regex-trigger"]),
    ],
)
def test_lint_and_commit_check_a_line_that_was_edited_by_hand(book, line, rules):
    file = book.path / book.get(book.add(RULE, when=[{"command": "go"}]).id).path
    file.write_text(file.read_text().replace("command go", line))
    assert [finding.rule for finding in lint(book.path)] == rules
    assert book.commit().ok == (rules != ["invalid-trigger"])


def test_refine_proposes_a_models_triggers_through_the_gate_and_asks_once(book, tmp_path):
    theirs = book.as_agent("coder").add("Format the code before you push it.").id
    mine = book.add(RULE).id
    when = [{"command": "go test"}, {"edit": "**"}, {"command": "a", "error": "b"}]
    reply = json.dumps({"lessons": [{"lesson": n, "when": when} for n in (1, 2, 9)]})
    script = tmp_path / "model.py"
    script.write_text(f"import sys; sys.stdin.read(); print({reply!r})")
    model = f"command:{shlex.join([sys.executable, str(script)])}"
    book.refine(model=model)
    assert (book.get(theirs).when, book.get(mine).when) == (when[:1], [])
    assert book.refine(model=model).results == ()
    (waiting,) = book.review()
    assert waiting.proposed.when == when[:1]
    book.dismiss(waiting.id)
    assert book.refine(model=model).results == ()


def test_refine_does_its_other_work_if_the_model_fails(book):
    book.add(RULE)
    assert "did not write all the triggers" in book.refine(model="command:exit 3").notes[0]


@pytest.mark.parametrize("format", ["cursor", "claude-rules"])
def test_globs_go_out_to_rule_files_and_come_back(book, tmp_path, format):
    rules = tmp_path / "theirs/.cursor/rules"
    rules.mkdir(parents=True)
    (rules / "a.mdc").write_text("---\nglobs: src/*.{ts,tsx}\n---\nUse named exports only.")
    (rules / "b.mdc").write_text("---\nalwaysApply: true\n---\nNever run pip install here.")
    book.import_(tmp_path / "theirs")
    assert [skill.when for skill in book.list()] == [
        [{"always": True}],
        [{"edit": "src/*.{ts,tsx}"}],
    ]
    assert book.triggered(command="pip install x")[0].derived

    folder = tmp_path / "ours" / (".cursor" if format == "cursor" else ".claude") / "rules"
    book.export(format, path=folder)
    other = Book.init(tmp_path / "other")
    other.import_(tmp_path / "ours")
    assert [skill.body for skill in other.list()] == [skill.body for skill in book.list()]
    assert other.list()[1].when == [{"edit": "src/*.ts"}, {"edit": "src/*.tsx"}]

    (folder / "skillbook-mine.md").write_text("Mine.")
    book.reject(book.list()[1].id)
    book.export(format, path=folder)
    assert {path.stem for path in folder.iterdir()} == {"skillbook", "skillbook-mine"}


def test_json_keeps_triggers_and_its_stop_waits(book, tmp_path):
    book.add(RULE, when=[GO_TEST], stop=True)
    book.export("json", path=tmp_path / "book.json")
    other = Book.init(tmp_path / "other")
    assert "skillbook approve" in other.import_(tmp_path / "book.json").results[0].reason
    assert [(skill.when, skill.stop) for skill in other.list()] == [([GO_TEST], False)]


def test_branches_merge_a_new_trigger_with_a_stop_and_a_vote(book, git):
    skill = book.add(RULE, when=[GO_TEST]).id
    git(book.path, "switch", "-c", "side")
    book.update(skill, stop=True)
    git(book.path, "switch", "-")
    book.update(skill, when=[GO_TEST, {"error": "no tag"}])
    book.vote(skill, "helpful")
    book.merge("side")
    merged = book.get(skill)
    assert (len(merged.when), merged.stop, merged.helpful) == (2, True, 1)
