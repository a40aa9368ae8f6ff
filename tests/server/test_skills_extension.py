"""The Skills extension, through the SDK's client, which checks every digest."""

import shutil

import pytest
from mcp.shared.exceptions import MCPError

from skillbook.server import skills_extension

JITTER = "Add random jitter to cache TTLs, or all keys expire together."


def drop_in(book, folder, front):
    path = book.path / "skills" / folder / "SKILL.md"
    path.parent.mkdir(parents=True)
    path.write_bytes(f"---\n{front}\n---\nDo the thing.\n".encode())


def listed(served):
    return {skill.uri: skill for skill in served.wait(served.skills.list_skills).skills}


def test_a_host_lists_and_verifies_a_skill_with_its_files(book, served):
    book.add(JITTER, name="jitter")
    (book.path / "skills" / "jitter" / "assets").mkdir()
    (book.path / "skills" / "jitter" / "assets" / "a plot.png").write_bytes(b"\x89PNG\0")
    (skill,) = listed(served).values()
    assert skill.uri == "skill://jitter/SKILL.md"
    assert JITTER in served.wait(served.skills.read_file, skill).text
    assert served.wait(served.skills.read_file, skill, "assets/a plot.png").content == b"\x89PNG\0"
    folder = served.wait(served.skills.read_directory, "skill://jitter")
    assert {child.name for child in folder.resources} == {"jitter", "assets"}

    book.vote("jitter", "helpful")
    fresh = served.wait(served.skills.get_skill, skill.uri).skill
    assert fresh.frontmatter["metadata"]["helpful"] == "1"
    for uri in ("skill://jitter/../../skillbook.toml", "skill://jitter/none", "skill://none/a"):
        with pytest.raises(MCPError, match="nothing at"):
            served.wait(served.client.read_resource, uri)


def test_an_invalid_skill_is_left_out_by_name_and_the_rest_are_served(book, served, caplog):
    book.add(JITTER, name="jitter")
    drop_in(book, "no-description", "name: no-description")
    drop_in(book, "shouting", "name: Loud Name\ndescription: Shouts.")
    drop_in(book, "numbers", "name: numbers\ndescription: Counts.\nmetadata:\n  version: 1")
    assert list(listed(served)) == ["skill://jitter/SKILL.md"]
    for folder in ("no-description", "shouting", "numbers"):
        assert f"skills/{folder}/SKILL.md is left out" in caplog.text
    with pytest.raises(MCPError, match="skillbook lint"):
        served.wait(served.skills.get_skill, "skill://numbers/SKILL.md")
    assert served.call("get_skill", skill="numbers")["body"] == "Do the thing."


def test_skills_that_share_a_name_are_both_served(book, served):
    for team in ("one", "two"):
        drop_in(book, f"{team}/deploy", f"name: deploy\ndescription: For team {team}.")
    book.commit()
    skills = listed(served).values()
    assert len(skills) == 2
    for skill in skills:
        assert skill.description in served.wait(served.skills.read_file, skill).text


def test_real_skills_are_paged_and_all_that_are_listed_can_be_read(
    book, served, shared_data, monkeypatch
):
    monkeypatch.setattr(skills_extension, "_PAGE", 50)
    for number, path in enumerate(sorted((shared_data / "skills").rglob("SKILL.md"))):
        shutil.copytree(path.parent, book.path / "skills" / str(number) / path.parent.name)
    skills = list(listed(served).values())
    assert len(skills) >= 140
    for skill in skills[::20]:
        assert served.wait(served.skills.read_file, skill).text
    first = served.wait(served.client.list_resources)
    assert len(first.resources) <= 50 and first.next_cursor


def test_a_file_with_rejected_wording_is_no_resource(book, served):
    book.reject(book.add(JITTER).id)
    book.add("Pin versions in lock files.", name="pin")
    (book.path / "skills/pin/notes.md").write_text(JITTER)
    folder = served.wait(served.skills.read_directory, "skill://pin")
    assert [child.uri for child in folder.resources] == ["skill://pin/SKILL.md"]
