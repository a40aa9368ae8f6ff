"""Each reader, from a file's bytes to its entries. No book is needed."""

import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbook.errors import InvalidError, NotFoundError
from skillbook.exchange.readers.formats import decode
from skillbook.exchange.readers.paths import read_path

PLAYBOOK = """## STRATEGIES & INSIGHTS
[sai-00001] helpful=3 harmful=1 :: Naïve times are UTC :: never local.

## CODE SNIPPETS & TEMPLATES
[code-00002] helpful=0 harmful=0 :: Count rows with:
```sql
-- [sai-00009] is older
[sai-00009] SELECT count(*) FROM orders;
```
## Note
Do not load the table.
## OTHERS
[misc-00003] End code blocks with ``` and a newline.
"""


@pytest.fixture
def read(tmp_path):
    def entries(content, name="playbook.txt"):
        data = json.dumps(content) if isinstance(content, dict | list) else content
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return list(read_path(tmp_path / name))

    return entries


def texts(entries):
    return [entry.fields["content"] for entry in entries]


def sections(entries):
    return [entry.fields["section"] for entry in entries]


def test_a_bullet_keeps_its_lines_that_look_like_headings_and_bullets(read):
    first, second, third = entries = read(PLAYBOOK)
    assert (first.source_id, first.counters) == ("sai-00001", (3, 1))
    assert first.fields["content"] == "Naïve times are UTC :: never local."
    assert second.fields["content"].endswith("orders;\n```\n## Note\nDo not load the table.")
    assert (third.source, third.counters) == ("playbook.txt:13", (0, 0))
    assert sections(entries) == ["STRATEGIES & INSIGHTS", "CODE SNIPPETS & TEMPLATES", "OTHERS"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r", "\r\r\n"])
def test_a_file_saved_on_another_system_reads_the_same(read, encoding, newline):
    assert read(PLAYBOOK.replace("\n", newline).encode(encoding)) == read(PLAYBOOK)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\ufeff")))
def test_valid_utf8_is_never_read_as_something_else(word):
    text = f"[a-00001] Naïve “{word}” 時刻"
    assert decode(text.encode(), "file") == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("plain_lines", [0, 3, 3000])
@pytest.mark.parametrize("line", ["é", "- \xd7", "- naïve ½ €5 ±3", "charset=cp1252 “ß”"])
def test_short_and_long_files_with_symbols_are_decoded(encoding, plain_lines, line):
    text = "- Run the tests before you push.\n" * plain_lines + line
    assert decode(text.encode(encoding), "file") == text


def test_headings_need_no_marks(read):
    entries = read(
        "Mine\n\nSTRATEGIES AND HARD RULES\n[shr-00001] One.\nTROUBLESHOOTING AND PITFALLS:\n"
        "\n[ts-00002] Two:\nRun the linter\n\nDeploy Notes\n- [dep-00003] Three."
    )
    assert texts(entries) == ["One.", "Two:\nRun the linter", "Three."]
    assert sections(entries)[1:] == ["TROUBLESHOOTING AND PITFALLS", "Deploy Notes"]


def test_a_last_line_that_is_one_word_or_a_comment_stays_in_its_bullet(read):
    entries = read(
        "## A\n[a-00001] Run:\nchecks\n[a-00002] Keep:\n\nFinal Answer\n# check\n[a-00003] End."
    )
    assert texts(entries) == ["Run:\nchecks", "Keep:\n\nFinal Answer\n# check", "End."]


def test_a_code_block_that_never_ends_swallows_no_bullet(read):
    entries = read("[a-00001] Try:\n```py\nx\n[a-00002] Two.\n[a-00003] Or:\n```\ny\n```")
    assert texts(entries) == ["Try:\n```py\nx", "Two.", "Or:\n```\ny\n```"]


@pytest.mark.parametrize(
    "line",
    [
        "[a-00001] helpful=2 harmful=1 :: Retry.",
        "[a-00001] helpful=2 harmful=1 Retry.",
        "  * [a-00001]  Harmful=1, Helpful=2 ::Retry.",
        "- [a-00001] Retry. (helpful=2, harmful=1, neutral=0)",
        "[a-00001] helpful=2 harmful=1 :: [a-00001] helpful=9 harmful=0 :: Retry.",
    ],
)
def test_counters_in_any_spelling(read, line):
    (entry,) = read(line)
    assert (entry.fields["content"], entry.counters) == ("Retry.", (2, 1))


def test_a_counter_that_is_no_number_is_a_fault_of_that_entry_alone(read):
    bad, good = read("[a-00001] helpful=-2 harmful=x :: One.\n[a-00002] Two.")
    assert "whole numbers" in bad.fault and good.fault is None


@pytest.mark.parametrize(
    ("item", "inactive"),
    [
        ({"content": "Retry.", "helpful": 2, "harmful": 1}, False),
        ({"content": "Retry.", "helpful": "2", "harmful": 1.0, "status": "INVALID"}, True),
        ({"insight": "Retry.", "helpful_count": 2, "harmful_count": 1, "active": False}, True),
        (
            {"content": "Retry.", "bullet_helpful": 2, "bullet_harmful": 1, "deprecated_at": "x"},
            True,
        ),
    ],
)
@pytest.mark.parametrize("collection", ["bullets", "skills", "memories"])
def test_every_store_gives_text_counters_and_state(read, collection, item, inactive):
    (entry,) = read({collection: {"a-00001": item}}, "store.json")
    assert (entry.fields["content"], entry.counters) == ("Retry.", (2, 1))
    assert (entry.source_id, entry.inactive) == ("a-00001", inactive)


def test_aegis_lines_keep_their_scope(read):
    memory = {"memory_type": "strategy", "agent_id": "qa", "namespace": "default"}
    lines = [
        {**memory, "content": "One.", "scope": "agent-private"},
        {**memory, "content": "Two.", "scope": "agent-shared", "namespace": "shop"},
        {**memory, "content": "Three.", "scope": "agent-shared", "shared_with_agents": ["dev"]},
    ]
    private, shared, narrow = read("\n".join(map(json.dumps, lines)), "export.jsonl")
    assert (private.fields["owner"], private.fields["namespace"]) == ("qa", None)
    assert (shared.fields["owner"], shared.fields["namespace"]) == (None, "shop")
    assert narrow.hold_message and not shared.hold_message


def test_two_entries_under_one_json_key_are_both_read(read):
    entries = read('{"skills": {"a": {"content": "One."}, "a": {"content": "Two."}}}', "s.json")
    assert texts(entries) == ["One.", "Two."]


def test_ace_frameworks_report(read):
    first, second = read(
        "# ACE Skillbook\n\n## io\n\n### `io-00001`\n\n**Issue:** Uploads\n\n**Insight:** Retry.\n"
        "## Note\nTwice.\n\n*Tags: helpful=2, harmful=0, neutral=0*\n\n## db\n\n### `db-00002`\n\n"
        "Index it.\n\n**Evidence:** It was slow\n",
        "book.md",
    )
    assert first.fields["content"] == "Retry.\n## Note\nTwice."
    assert (first.fields["error_pattern"], first.counters) == ("Uploads", (2, 0))
    assert (second.fields["section"], second.fields["reason"]) == ("db", "Evidence: It was slow")


def test_ace_frameworks_table_and_one_that_is_cut_short(read):
    entry, missing = read('Use these.\nskills[2]{id,content,helpful}:\n  a-1,"One, \\"two\\".",4\n')
    assert (entry.fields["content"], entry.counters) == ('One, "two".', (4, 0))
    assert "announces 2 rows" in missing.fault


RULES = """# CLAUDE.md

## Testing
- Run `pytest -q` before you commit.
- Never mock the database.
  - Use the fixture `db`.

### Slow tests
Mark them like this:

```python
# not a heading
- not a bullet

@slow
```

To release:
1. Tag the commit.
2. Push the tag.

Never
-----
- push to main without review
"""


def test_rules_keep_their_headings_code_and_steps(read):
    entries = read(RULES, "CLAUDE.md")
    assert texts(entries) == [
        "**Testing:**\n\nRun `pytest -q` before you commit.",
        "**Testing:**\n\nNever mock the database.\n- Use the fixture `db`.",
        "**Testing > Slow tests:**\n\nMark them like this:\n\n"
        "```python\n# not a heading\n- not a bullet\n\n@slow\n```",
        "**Testing > Slow tests:**\n\nTo release:\n\n1. Tag the commit.\n2. Push the tag.",
        "**Never:**\n\npush to main without review",
    ]
    assert sections(entries) == [*["Testing"] * 4, "Never"]


@pytest.mark.parametrize(
    "globs", ["*.py,src/*.{c,h}", '["*.py", "src/*.{c,h}"]', "\n  - *.py\n  - 'src/*.{c,h}'"]
)
def test_a_cursor_rule_says_which_files_it_is_for(read, globs):
    (entry,) = read(f"---\nglobs: {globs}\nalwaysApply: false\n---\nUse four spaces.", "a.mdc")
    assert entry.fields["content"].endswith("Applies to files that match `*.py`, `src/*.{c,h}`.")
    assert entry.source == f"a.mdc:{5 + globs.count(chr(10))}"


def test_a_rules_file_that_quotes_a_bullet_is_still_rules(read):
    entries = read(
        "# Notes\nWrite bullets so:\n```\n[a-00001] helpful=0 harmful=0 :: x\n```", "n.md"
    )
    assert [entry.source_id for entry in entries] == [None]


def test_no_word_of_a_real_rules_file_is_lost(shared_data):
    files = [*shared_data.glob("playbooks/rules/*/*"), *shared_data.glob("delivery/*.md.txt")]
    assert len(files) > 10
    for file in files:
        kept = [re.findall(r"[^\W\d]+", text) for text in texts(read_path(file))]
        body = file.read_text(encoding="utf-8").split("\n---\n")[-1]
        for line in body.split("\n"):
            if not line.startswith(("#", "This file provides guidance")):
                for sentence in re.split(r"[.!?]\W* ", line):
                    words = set(re.findall(r"[^\W\d]+", sentence))
                    assert any(map(words.issubset, kept)), (file, sentence)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", " \n", "is empty"),
        ("a.txt", "Dear diary, today it rained.", "is not a playbook"),
        ("a.py", "# a comment\nx = 1", "is not a playbook"),
        ("a.json", '{"skills": {\n"a": ', "a.json:2 is not valid JSON"),
        ("a.json", "[" * 100_000, "nests too deeply"),
        ("a.json", [{"role": "user", "content": "hi"}], "`learn` reads runs"),
        ("a.txt", b"\x89PNG\0\0", "NUL bytes"),
        ("a.zip", b"PK\x03\x04", "not a complete ZIP"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_file_of_another_kind_is_refused_with_its_cause(read, name, content, cause):
    with pytest.raises(InvalidError, match=cause):
        read(content, name)


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(NotFoundError, match="gone"):
        list(read_path(tmp_path / "gone"))
