"""What people get wrong at the command line, and what they are told."""

import pytest

from skillbook.agents.install import gateway
from tests.lessons import JITTER

WHOLE = "---\nname: jitter\ndescription: Spread expiry.\n---\nAdd jitter.\n"


def test_a_whole_skill_is_not_taken_for_a_lessons_text(book, cli, tmp_path):
    skill, file = book.add(JITTER).id, tmp_path / "SKILL.md"
    file.write_text(WHOLE)
    assert "skillbook import" in cli("add", "--file", file, cwd=book.path).err
    assert "skillbook commit" in cli("update", skill, "--file", file, cwd=book.path).err
    assert "--file" in cli("add", file, cwd=book.path).err
    assert [skill.body for skill in book.list()] == [JITTER]


@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_a_lessons_file_may_have_any_line_ends(book, cli, tmp_path, end):
    file = tmp_path / "lesson.md"
    file.write_bytes(f"{JITTER}\n\n## What works\nA random tenth.\n".replace("\n", end).encode())
    cli("add", "--file", file, "--name", "jitter", cwd=book.path)
    assert book.get("jitter").correct_approach == "A random tenth."


def test_commit_names_an_unparseable_file_once_with_its_cause(book, cli, git):
    (book.path / "skills/jitter").mkdir()
    (book.path / "skills/jitter/SKILL.md").write_bytes(WHOLE.replace("\n", "\r").encode())
    ran = cli("commit", cwd=book.path)
    assert (ran.code, ran.err.count("skills/jitter/SKILL.md")) == (1, 1)
    assert "CR alone" in ran.err
    git(book.path, "add", "skills")
    git(book.path, "commit", "-m", "Past the gate")
    assert cli("commit", cwd=book.path).err.count("skills/jitter/SKILL.md") == 1


def test_a_misspelt_setting_of_sync_is_named(book, cli):
    with (book.path / "skillbook.toml").open("a") as file:
        file.write('[sync]\nbrnach = "lessons"\n')
    assert "'sync.brnach' is not a setting" in cli("list", cwd=book.path).err


def test_importing_an_agents_folder_leaves_out_the_gateway_skill(book, cli, tmp_path):
    for name, text in (("jitter", WHOLE), (gateway.NAME, gateway.TEXT)):
        (tmp_path / "native" / name).mkdir(parents=True)
        (tmp_path / "native" / name / "SKILL.md").write_text(text)
    assert "`skillbook install` wrote it" in cli("import", tmp_path / "native", cwd=book.path).err
    assert [skill.name for skill in book.list()] == ["jitter"]
