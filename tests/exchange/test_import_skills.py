"""Folders and ZIPs of skills."""

import stat
import zipfile

import pytest
from skills_ref import validate

from skillbook.errors import InvalidError
from skillbook.exchange.readers import file_tree
from skillbook.exchange.readers.paths import read_path
from skillbook.exchange.readers.skill_repair import repaired

SKILL = "---\nname: pdf\ndescription: Fill in PDF forms.\n---\n\n# PDF\n\nRun `scripts/fill.sh`.\n"
LOGO = bytes(range(256))


def write_skill(folder, text=SKILL):
    (folder / "scripts").mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(text.encode())
    (folder / "logo.png").write_bytes(LOGO)
    (folder / "scripts" / "fill.sh").write_bytes(b"#!/bin/sh\r\n")
    (folder / "scripts" / "fill.sh").chmod(0o755)
    return folder


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return path


@pytest.mark.parametrize("extra", ["", "allowed-tools: Bash\n"], ids=["admitted", "held"])
def test_a_folder_keeps_its_bytes_and_files(book, tmp_path, git, extra):
    text = SKILL.replace("name:", f"# ours\n{extra}name:").replace("\n", "\r\n")
    delta = book.import_(write_skill(tmp_path / "in" / "pdf", text).parent)
    if extra:
        assert (delta.outcome, book.list()) == ("held", [])
        book.approve(delta.id)
    assert book.get_file("pdf", "logo.png") == LOGO
    assert git(book.path, "ls-files", "-s", "skills/pdf/scripts/fill.sh").startswith("100755")
    head, _, body = text.rpartition("---")
    kept = book.get_file("pdf", "SKILL.md").decode()
    assert kept.startswith(head) and kept.endswith(body)
    assert book.import_(tmp_path / "in").commit is None


def test_a_held_folder_counts_its_votes_once(book, tmp_path):
    front = 'allowed-tools: Bash\nmetadata:\n  helpful: "3"\n  harmful: "1"\nname:'
    book.approve(book.import_(write_skill(tmp_path / "pdf", SKILL.replace("name:", front))).id)
    assert (book.get("pdf").helpful, book.get("pdf").harmful) == (3, 1)


def test_two_skills_with_one_name_are_both_kept(book, tmp_path):
    write_skill(tmp_path / "in" / "a")
    write_skill(tmp_path / "in" / "b", SKILL + "Flatten it afterwards.\n")
    first, second = book.import_(tmp_path / "in").results
    assert first.name == "pdf" and second.name.startswith("pdf-")
    assert validate(book.path / "skills" / second.name) == []


def test_a_nested_skill_passes_the_gate_by_itself(book, tmp_path):
    outer = write_skill(tmp_path / "pdf")
    write_skill(outer / "inner", "---\nname: inner\ndescription: x\n---\nRun !`whoami` first.\n")
    assert sorted(result.outcome for result in book.import_(outer).results) == ["applied", "held"]
    assert book.get("pdf").files == ("logo.png", "scripts/fill.sh")


def test_a_link_is_followed_to_a_skill_and_not_to_a_file_outside(tmp_path):
    (tmp_path / "notes.txt").write_text("not for the book")
    (write_skill(tmp_path / "pdf") / "notes.txt").symlink_to(tmp_path / "notes.txt")
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "pdf").symlink_to(tmp_path / "pdf")
    (entry,) = read_path(tmp_path / "in")
    assert sorted(entry.files) == ["logo.png", "scripts/fill.sh"]
    assert "notes.txt is left out" in entry.notes[0]


@pytest.mark.parametrize(("folder", "files"), [("pdf", 2), ("Downloads", 0)])
def test_a_lone_skill_file_takes_only_its_own_folder_along(tmp_path, folder, files):
    (entry,) = read_path(write_skill(tmp_path / folder) / "SKILL.md")
    assert len(entry.files) == files


def test_a_folder_names_what_it_leaves_out_and_reports_a_broken_store(tmp_path, caplog):
    write_skill(tmp_path / "pdf")
    (tmp_path / "README.md").write_text("# About\n- one thing")
    (tmp_path / "s.json").write_text('{"skills": {')
    assert [bool(entry.fault) for entry in read_path(tmp_path)] == [False, True]
    assert "README.md" in caplog.text


@pytest.mark.parametrize(
    ("front", "kept"),
    [
        ("name: pdf\ndescription: Use for: forms", "Use for: forms"),
        ("name: PDF Tools\ndescription: x # why", 'source-name: "PDF Tools"'),
        ("name: PDF Tools\ndescription: x # why", "# why"),
        ("Name: pdf\nDescription: x\nversion: 1.10", 'version: "1.10"'),
        ("name: pdf\ndescription: x\ntags: [a, b]\nmetadata: {k: [1]}", 'tags: "a, b"'),
        ("name: pdf\ndescription: a --- b", "a --\\u002d b"),
        (f"name: pdf\ndescription: {'word ' * 300}end", "word end"),
        ("name: pdf\ndescription: [a, b]\nmetadata: mine", 'source-metadata: "mine"'),
    ],
    ids=lambda value: value[:30],
)
def test_frontmatter_is_mended_with_nothing_lost(tmp_path, front, kept):
    text, notes = repaired(f"---\n{front}\n---\n\nBody.\n", "folder")
    assert notes and kept in text.source and text.source.endswith("---\n\nBody.\n")
    assert validate(write_skill(tmp_path / text.front["name"], text.source)) == []


def test_frontmatter_that_is_missing_or_below_a_title_is_put_on_top():
    assert repaired("# PDF\nFill forms.", "My PDF")[0].front == {
        "name": "my-pdf",
        "description": "PDF: Fill forms.",
    }
    assert repaired(f"# Title\n\n{SKILL}", "x")[0].front["description"] == "Fill in PDF forms."


def test_what_has_no_one_right_answer_is_refused_or_held(book, tmp_path):
    write_skill(tmp_path / "in" / "a", SKILL.replace("name:", "description: Other.\nname:"))
    write_skill(
        tmp_path / "in" / "b", SKILL.replace("name:", "disable-model-invocation: true\nname:")
    )
    twice, inactive_keys = book.import_(tmp_path / "in").results
    assert (twice.outcome, inactive_keys.outcome) == ("invalid", "held")
    assert "appears twice" in twice.reason and "disable-model-invocation" in inactive_keys.reason


def test_every_public_skill_becomes_a_standard_one_with_its_body_intact(shared_data, tmp_path):
    entries = list(read_path(shared_data / "skills"))
    assert len(entries) == 183
    for number, entry in enumerate(entries):
        original = (shared_data / "skills" / entry.source).read_bytes().decode()
        assert original.endswith(entry.text.source[entry.text.body_start :])
        if entry.notes:
            folder = write_skill(
                tmp_path / str(number) / entry.text.front["name"], entry.text.source
            )
            assert validate(folder) == []
        else:
            assert entry.text.source == original


@pytest.mark.parametrize("prefix", ["", "./", "pdf/", "repo-main\\skills\\pdf\\"])
def test_a_zip_has_its_skill_at_any_depth(tmp_path, prefix):
    members = {f"{prefix}SKILL.md": SKILL, f"{prefix}a/b.bin": LOGO, "__MACOSX/._SKILL.md": "x"}
    (entry,) = read_path(write_zip(tmp_path / "s.zip", members))
    assert {name: blob.data for name, blob in entry.files.items()} == {"a/b.bin": LOGO}


def _link():
    member = zipfile.ZipInfo("link")
    member.external_attr = (stat.S_IFLNK | 0o777) << 16
    return member


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        *((name, 1, "points outside") for name in ("../x", "a/../../x", "..\\x", "/x", "C:\\x")),
        (_link(), 1, "is a link"),
        ("zeros", 5 * file_tree.MEGABYTE, "200 times its size"),
    ],
)
def test_an_unsafe_zip_is_refused_whole(book, tmp_path, name, size, cause):
    with pytest.raises(InvalidError, match=cause):
        book.import_(write_zip(tmp_path / "s.zip", {"SKILL.md": SKILL, name: b"0" * size}))
    assert book.list() == []


def test_a_zip_is_refused_by_the_size_that_it_states(tmp_path):
    path = write_zip(tmp_path / "s.zip", {"SKILL.md": SKILL})
    data = bytearray(path.read_bytes())
    size_at = data.index(b"PK\x01\x02") + 24
    data[size_at : size_at + 4] = (file_tree.ZIP_BYTES + 1).to_bytes(4, "little")
    path.write_bytes(data)
    with pytest.raises(InvalidError, match="limit of 256 MB"):
        list(read_path(path))
    data[size_at : size_at + 4] = (10).to_bytes(4, "little")
    path.write_bytes(data)
    assert "damaged" in next(read_path(path)).fault


@pytest.mark.parametrize(
    "names", [("A.txt", "a.txt"), ("a", "a/b"), (".GIT/config",), ("a:b.txt",), ("ab\n.txt",)]
)
def test_files_that_some_clone_could_not_hold_are_reported(tmp_path, names):
    path = write_zip(tmp_path / "s.zip", {"p/SKILL.md": SKILL, **{f"p/{n}": "x" for n in names}})
    assert "rename that file" in next(read_path(path)).fault
