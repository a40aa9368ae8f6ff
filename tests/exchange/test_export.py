import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from skills_ref import read_properties, validate

from skillbook import Book
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import tidy
from skillbook.errors import InvalidError
from skillbook.exchange import export_text
from skillbook.exchange.readers import formats

AWKWARD = (
    "Count rows :: 時刻\n```sql\n  SELECT 1;\n\n[a-00001] helpful=1 harmful=0 :: x\n```\n"
    "## OTHERS\n<!-- skillbook:lessons:end -->\n## Note"
)
FILES = {
    "ace": "out.txt",
    "json": "out.json",
    "zip": "out.zip",
    "agents-md": "AGENTS.md",
    "topics": "topics",
}


@pytest.fixture
def filled(book):
    delta = book.apply([
        {"op": "add", "content": AWKWARD, "section": "Data checks", "tags": "sql"},
        {"op": "add", "content": "Add jitter to cache TTLs.", "tags": "redis, C++",
         "name": "jitter", "error_pattern": "Keys expire together."},
        {"op": "add", "content": "Hidden: private.", "scope": "agent-private", "owner": "qa"},
        {"op": "add", "content": "Hidden: for the shop.", "namespace": "shop"},
        {"op": "add", "content": "Hidden: expired.", "valid_until": "2001-01-01"},
        {"op": "add", "content": "Hidden: archived.", "name": "old"},
        {"op": "add", "content": "Hidden: rejected.", "name": "bad"},
        {"op": "archive", "skill": "old"},
        {"op": "reject", "skill": "bad"},
        {"op": "vote", "skill": "jitter", "vote": "helpful"},
    ])  # fmt: skip
    assert {result.outcome for result in delta.results} == {"applied"}
    return book


def contents(path):
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            return "".join(archive.read(name).decode() for name in archive.namelist())
    files = path.rglob("*.md") if path.is_dir() else [path]
    return "".join(file.read_text(encoding="utf-8") for file in files)


def described(book, *fields):
    return sorted([str(getattr(skill, field)) for field in fields] for skill in book.list())


def test_every_format_has_only_what_is_live_and_in_scope(filled, tmp_path):
    for format, name in FILES.items():
        filled.export(format, path=tmp_path / name)
        assert "Add jitter" in contents(tmp_path / name) and "Hidden" not in contents(
            tmp_path / name
        )

    def hidden(book):
        return [s.body for s in book.export("ace").skills if s.body.startswith("Hidden")]

    assert hidden(filled.as_agent("qa")) == ["Hidden: private."]
    assert hidden(Book.open(filled.path, namespace="shop")) == ["Hidden: for the shop."]
    with pytest.raises(InvalidError, match="whom a lesson is for"):
        filled.export("ace", all_scopes=True)


@pytest.mark.parametrize("format", ["json", "zip"])
def test_json_and_zip_carry_a_book_whole(filled, tmp_path, format):
    path = filled.export(format, path=tmp_path / FILES[format], all_scopes=True).path
    other = Book.init(tmp_path / "other")
    other.import_(path)
    fields = (
        "name",
        "description",
        "body",
        "section",
        "tags",
        "helpful",
        "scope",
        "namespace",
        "owner",
    )
    assert described(other, *fields) == described(filled, *fields)
    assert len(other.list()) == 4


def test_a_books_own_exports_add_nothing_to_it(filled, tmp_path):
    for format in ("ace", "json", "zip", "agents-md"):
        again = filled.import_(filled.export(format, path=tmp_path / FILES[format]).path)
        assert (again.commit, [r.outcome for r in again.results]) == (None, ["duplicate"] * 2)
    filled.update("jitter", "Spread cache expiry over a minute.")
    assert "held" in {result.outcome for result in filled.import_(tmp_path / "out.txt").results}


_LINES = st.sampled_from(
    [*AWKWARD.split("\n"), "  indented", "\ttab", " ", "---", "OTHERS", "- [str-0123456789] x", "{",
     "x (helpful=1, harmful=2)", "skills[1]{id}:", "a\u2028b", "~~~"]
)  # fmt: skip


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.lists(_LINES, min_size=1).map("\n".join).map(tidy).filter(bool), min_size=1))
def test_any_text_survives_the_text_formats(bodies):
    skills = [
        Skill(
            id=f"str-{number:010}", name="n", description="d", body=body, section=f"part-{number}"
        )
        for number, body in enumerate(bodies)
    ]
    for text in (export_text.ace_text(skills), export_text.rules_section(skills)):
        entries = formats.read_text(text, "out.txt", named=True)
        assert [tidy(entry.fields["content"]) for entry in entries] == bodies


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_the_marked_section_leaves_the_rest_alone(filled, tmp_path, newline):
    target, link = tmp_path / "AGENTS.md", tmp_path / "CLAUDE.md"
    before, after = f"\ufeff# Mine {newline}é".encode(), f"{newline}More of mine".encode()
    target.write_bytes(before)
    link.symlink_to(target)
    filled.export("agents-md", path=link)
    first = target.read_bytes() + after
    target.write_bytes(first)
    filled.vote("jitter", "helpful")
    filled.export("agents-md", path=link)
    assert target.read_bytes() == first
    filled.reject("jitter")
    filled.export("agents-md", path=link)
    final = target.read_bytes()
    assert final.startswith(before) and final.endswith(after) and b"jitter" not in final
    assert link.is_symlink() and final.count(b"\n") == final.count(newline.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"<!-- skillbook:lessons:begin -->\nMine", "not one pair"),
        ("Mine".encode("utf-16"), "UTF-8"),
    ],
)
def test_a_file_that_cannot_be_spliced_is_left_as_it_is(book, tmp_path, data, cause):
    (tmp_path / "AGENTS.md").write_bytes(data)
    with pytest.raises(InvalidError, match=cause):
        book.export("agents-md", path=tmp_path / "AGENTS.md")
    assert (tmp_path / "AGENTS.md").read_bytes() == data


def test_topics_are_standard_skills_and_replace_only_their_own_kind(filled, tmp_path):
    folder = tmp_path / "topics"
    (folder / "mine").mkdir(parents=True)
    (filled.path / "skills" / "jitter" / "ttl.py").write_text("TTL = 60")
    assert filled.export("topics", path=folder).topics == (
        "pitfalls-lessons",
        "data-checks-lessons",
    )
    assert "jitter" in read_properties(folder / "pitfalls-lessons").description
    assert len(list(folder.rglob("ttl.py"))) == 1
    by_tag = filled.export("topics", path=folder, by="tag").topics
    assert by_tag == ("redis-lessons", "c-plus-plus-lessons", "sql-lessons")
    assert {path.name for path in folder.iterdir()} == {"mine", *by_tag}
    assert [validate(folder / name) for name in by_tag] == [[], [], []]
    (folder / "pitfalls-lessons").mkdir()
    with pytest.raises(InvalidError, match="was not written by"):
        filled.export("topics", path=folder)


def test_an_export_does_not_write_into_the_book(filled):
    with pytest.raises(InvalidError, match="part of the book"):
        filled.export("topics", path=filled.path / "skills")


def test_the_command_takes_the_format_from_the_name(filled, cli, tmp_path):
    def export(*arguments):
        return cli("export", "--book", filled.path, *arguments)

    assert "helpful=1 harmful=0 :: Add jitter" in export().out
    assert [skill["name"] for skill in export("--json", "--tag", "redis").json["skills"]] == [
        "jitter"
    ]
    assert export("-o", "new/out.zip", "--json").json["format"] == "zip"
    assert zipfile.is_zipfile(tmp_path / "new" / "out.zip")
    assert [export("--format", "pdf").code, export("-o", "out.pdf").code] == [2, 2]
