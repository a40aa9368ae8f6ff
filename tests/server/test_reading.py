"""The read tools: paged, and confined to a skill's folder."""

import base64
import os
import random

import pytest

from skillbook import Tools
from skillbook.text.tokens import count_tokens
from skillbook.tools.paging import LISTING_TOKENS, TEXT_TOKENS, as_json


def drop_in(book, name, description="Does a thing.", body="Do the thing."):
    folder = book.path / "skills" / name
    folder.mkdir()
    text = f"---\nname: {name}\ndescription: {description}\n---\n{body}\n"
    (folder / "SKILL.md").write_text(text, encoding="utf-8")
    return folder


def parts(fetch, field):
    offset = 0
    while offset is not None:
        answer = fetch(offset)
        assert count_tokens(as_json(answer[field])) <= TEXT_TOKENS
        yield answer[field]
        offset = answer.get("next_offset")


def test_pages_stay_in_budget_and_miss_nothing_while_the_book_changes(book):
    names = [f"skill-{number:03}" for number in range(120)]
    for number, name in enumerate(names):
        drop_in(book, name, "Explains one more step of the release. " * (1 + number % 40))
    tools, seen, cursor = Tools(book), [], ""
    while cursor is not None:
        page = tools.list_skills(cursor)
        assert count_tokens(as_json(page)) <= LISTING_TOKENS
        assert all(skill.keys() == {"name", "description"} for skill in page["skills"])
        seen += [skill["name"] for skill in page["skills"]]
        (book.path / "skills" / seen[-1] / "SKILL.md").unlink()
        cursor = page.get("next_cursor")
    assert seen == names


def test_search_filters_by_effectiveness_and_says_what_did_not_fit(book):
    liked = book.add("Retry the upload after ECONNRESET.").id
    book.vote(liked, "helpful")
    for number in range(12):
        drop_in(book, f"net-{number}", "On ECONNRESET, wait and look again. " * 25)
    tools = Tools(book)
    found = tools.search_skills("ECONNRESET", min_effectiveness=0.1)["skills"]
    assert [(skill["id"], skill["status"]) for skill in found] == [(liked, "verified")]
    many = tools.search_skills("ECONNRESET", limit=50)
    assert count_tokens(as_json(many)) <= LISTING_TOKENS
    assert len(many["skills"]) + many["left_out"] == 13


def test_a_long_body_and_long_files_come_in_parts_that_join_up(book):
    body = "\n".join(f'Step {number}: say "café" 語.' for number in range(2500))
    binary = random.Random(1).randbytes(30_000)
    (drop_in(book, "long", body=body) / "logo.png").write_bytes(binary)
    tools = Tools(book)
    bodies = list(parts(lambda offset: tools.get_skill("long", offset), "body"))
    assert len(bodies) > 1 and "".join(bodies) == body
    assert tools.get_skill_file("long", "logo.png")["encoding"] == "base64"
    chunks = parts(lambda offset: tools.get_skill_file("long", "logo.png", offset), "content")
    assert b"".join(map(base64.b64decode, chunks)) == binary


@pytest.mark.skipif(os.name == "nt", reason="making links takes a privilege on Windows")
def test_no_path_or_link_leads_out_of_a_skills_folder(book, tmp_path, served):
    secret = tmp_path / "outside.txt"
    secret.write_text("TOP SECRET")
    folder = drop_in(book, "thing")
    (drop_in(book, "thing-two") / "note.txt").write_text("TOP SECRET")
    (folder / ".git").mkdir()
    (folder / ".git" / "config").write_text("TOP SECRET")
    (folder / "docs").mkdir()
    (folder / "docs" / "a b.md").write_text("Inside.")
    links = {"out": secret, "up": tmp_path, "near": "../thing-two/note.txt", "loop": "loop"}
    for name, target in {**links, "git": ".git/config", "alias.md": "docs/a b.md"}.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")

    assert served.call("get_skill", skill="thing")["files"] == ["alias.md", "docs/a b.md"]
    for path in ("docs/a b.md", "./docs\\a b.md", "alias.md"):
        assert served.call("get_skill_file", skill="thing", path=path)["content"] == "Inside."
    climbing = ["../thing-two/note.txt", "docs/../../thing-two/note.txt", "..\\..\\skillbook.toml"]
    odd = [str(secret), "C:/outside.txt", "up/outside.txt", ".git/config", "git", "pipe", "a\0", ""]
    for path in (*links, *climbing, *odd, "docs", "x" * 5000):
        refusal = served.error("get_skill_file", skill="thing", path=path)
        assert "folder" in refusal and "TOP SECRET" not in refusal
    assert "no skill has" in served.error("get_skill", skill="../skills/thing")
    (entry,) = (s for s in served.wait(served.skills.list_skills).skills if s.name == "thing")
    assert len(entry.resources) == 3


@pytest.mark.parametrize(
    ("name", "arguments", "advice"),
    [
        ("get_skill", {"name": "x"}, "get_skill takes: skill"),
        ("get_skill", '{"skill": ', "not a JSON object"),
        ("get_skill", {"skill": "nothing"}, "list or search"),
        ("get_skill", {"skill": "thing", "offset": 999}, "outside the text"),
        ("list_skills", {"cursor": "2"}, "next_cursor"),
        ("search_skills", {"query": " "}, "call list_skills"),
        ("search_skills", {"query": "x", "limit": 0}, "limit: Input should be greater"),
        ("approve", {}, "use list_skills, search_skills"),
    ],
)
def test_a_wrong_call_is_told_what_to_do(book, name, arguments, advice):
    drop_in(book, "thing")
    assert advice in Tools(book).call(name, arguments)["error"]
