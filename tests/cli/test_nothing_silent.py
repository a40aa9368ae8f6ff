"""Input that would be dropped, and a book that agents could not use, get a message."""

import json
import zipfile

import pytest

from skillbook import InvalidError
from skillbook.tools.schemas import write_answer
from tests.lessons import JITTER, LESSONS

ADD = {"op": "add", "content": JITTER}


@pytest.mark.parametrize(
    "extra",
    [[{"op": "vote"}], {"type": "ADD", "content": "x"}, {"later": [{"type": "merge"}]}],
)
def test_operations_under_another_key_refuse_the_delta(book, cli, tmp_path, extra):
    (file := tmp_path / "delta.json").write_text(json.dumps({"operations": [ADD], "more": extra}))
    ran = cli("apply", file, cwd=book.path)
    assert (ran.code, book.list()) == (1, [])
    assert "'more'" in ran.err


def test_a_repeated_key_is_refused_and_an_unknown_one_is_named(book, cli, tmp_path):
    file = tmp_path / "delta.json"
    file.write_text(f'{{"operations": [{json.dumps(ADD)}], "operations": []}}')
    assert "twice" in cli("apply", file, cwd=book.path).err
    file.write_text(json.dumps({"reasoning": "Why.", "operations": [ADD], "tags": ["a"]}))
    ran = cli("apply", file, cwd=book.path)
    assert (ran.code, "'tags'" in ran.err, "reasoning" in ran.err) == (0, True, False)


def test_a_tool_names_only_the_operation_that_is_at_fault(book):
    with pytest.raises(InvalidError, match=r"^nothing was recorded: 'fly' is not an") as refusal:
        write_answer(book.apply([ADD, {"op": "fly"}]))
    assert "not applied" not in str(refusal.value)


@pytest.mark.parametrize(
    "line",
    [
        "list --book a --book book",
        "--book=a list --book book",
        "add Text --name one --name two --book book",
        "state set k v --book a --book book",
        "init a --book book",
    ],
)
def test_two_values_for_one_option_are_refused(book, cli, line):
    ran = cli(*line.split())
    assert (ran.code, "keep one" in ran.err) == (2, True)


def test_one_value_twice_and_an_option_that_repeats_are_fine(book, cli):
    assert cli("add", JITTER, *["--book", "book"] * 2, "--tag", "a", "--tag", "b").code == 0
    assert book.list()[0].tags == ("a", "b")


def test_a_book_over_its_budget_says_so(book, cli):
    config = book.path / "skillbook.toml"
    config.write_text(config.read_text().replace(f"budget = {book.stats().budget}", "budget = 50"))
    said = [cli("add", lesson, cwd=book.path).err for lesson in LESSONS[:3]]
    assert ["over its budget" in text for text in said[::2]] == [False, True]
    assert "over its budget" in cli("doctor", cwd=book.path).out


def write_skill(book, text):
    (book.path / "skills/tides").mkdir()
    (book.path / "skills/tides/SKILL.md").write_bytes(f"{text}\n---\nCheck the tides.\n".encode())


@pytest.mark.parametrize(
    "front", ["name: {skill-name}\ndescription: Tides", "name: tides\ndescription: [TODO]"]
)
def test_commit_refuses_a_templates_placeholder(book, cli, front):
    write_skill(book, f"---\n{front}")
    ran = cli("commit", cwd=book.path)
    assert (ran.code, "a list or a mapping" in ran.err) == (1, True)


@pytest.mark.parametrize("start", ["\ufeff", "\n\n"])
def test_an_export_starts_with_its_frontmatter(book, cli, tmp_path, start):
    write_skill(book, f"{start}---\nname: tides\ndescription: Tides")
    assert "byte order mark or blank lines" in cli("commit", cwd=book.path).err
    book.export("zip", path=tmp_path / "out.zip")
    assert zipfile.ZipFile(tmp_path / "out.zip").read("tides/SKILL.md").startswith(b"---\n")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [("format = 1", 'format = "1"', "with no quotes"), ('"main"', '""', "trunk is empty")],
)
def test_a_slip_in_the_settings_is_named(cli, book, old, new, cause):
    settings = book.path / "skillbook.toml"
    settings.write_text(settings.read_text().replace(old, new))
    assert cause in cli("list", cwd=book.path).err


def test_merge_says_when_the_trunk_was_renamed(cli, book, git):
    git(book.path, "switch", "-c", "work")
    assert cli("merge", cwd=book.path).err == ""
    git(book.path, "branch", "-m", "main", "master")
    assert "there is no branch 'main'" in cli("merge", cwd=book.path).err
