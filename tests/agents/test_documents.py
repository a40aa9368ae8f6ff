"""Adding an entry and taking it out again gives back the user's bytes."""

import json
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbook.agents.install.commands import shell_line, words_of
from skillbook.agents.install.jsonc import JsonDocument
from skillbook.agents.install.toml import TomlDocument

ENTRY = {"command": "C:/Program Files/é.exe", "args": ["serve"]}
VALUES = st.recursive(
    st.none() | st.integers() | st.text('a/*"\\,}]:\n'),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('k/*",', max_size=3), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@given(VALUES, st.sampled_from([None, 0, 2, "\t"]), st.sampled_from(["\n", "\r\n"]))
def test_any_json_survives(value, indent, newline):
    data = {"list": [value], "table": {"theirs": value}}
    text = json.dumps(data, indent=indent).replace("\n", newline)
    document = JsonDocument(text)
    document.set(("list", 1), ENTRY)
    document.set(("table", "ours"), ENTRY)
    assert json.loads(document.text) == {
        "list": [value, ENTRY],
        "table": {"theirs": value, "ours": ENTRY},
    }
    document.remove(("list", 1))
    document.remove(("table", "ours"))
    assert document.text == text


@pytest.mark.parametrize(
    "text",
    [
        '{\n  "a": 1 // why, "b": 2\n}\n',
        '// Title\n{\n    "a": "http://x", /* one\n two */\n}',
        "{\n  // nothing yet\n}",
        '{"a": 1.50, "b": 1e3 /* c */ }',
        '{"a": 1, "a": 2}',
        "{}",
    ],
)
def test_comments_and_spellings_survive(text):
    document = JsonDocument(text)
    before = document.data
    document.set(("ours",), ENTRY)
    assert JsonDocument(document.text).data == {**before, "ours": ENTRY}
    document.remove(("ours",))
    assert document.text == text


@pytest.mark.parametrize(
    "text",
    [
        '{"ours": 0, "a": 1}',
        '{ // note\n"ours": 0, "a": 1}',
        '{"a": 1, // note\n"ours": 0}',
        '{\n "ours": 0 /* note */,\n "a": 1,\n}',
    ],
)
def test_an_entry_that_the_user_has_moved_is_removed_alone(text):
    document = JsonDocument(text)
    document.remove(("ours",))
    assert document.data == {"a": 1}
    assert ("note" in document.text) == ("note" in text)


@pytest.mark.parametrize("text", ['{"a": 1 /* open', '{"a": }', "{,}", "{'a': 1}", '{"a": 1} x'])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        JsonDocument(text)


@pytest.mark.parametrize(
    "text",
    [
        'model = "o3"',
        '# Mine\r\n[mcp_servers.docs]\r\ncommand = "d" # kept\r\n\r\n[tui]\r\nx = 1\r\n',
        "[mcp_servers]\n",
        'mcp_servers.docs.command = "d"\n',
        'mcp_servers = {docs = {command = "d"}}\n',
    ],
)
def test_toml_survives(text):
    document, before = TomlDocument(text), tomllib.loads(text)
    if "mcp_servers" in before:
        document.set(("mcp_servers", "ours"), ENTRY)
    else:
        document.set(("mcp_servers",), {"ours": ENTRY})
    assert tomllib.loads(document.text)["mcp_servers"]["ours"] == ENTRY
    document.remove(("mcp_servers", "ours"))
    assert document.text == text


def test_the_comment_above_the_next_table_stays():
    ours = '[mcp_servers.ours]\ncommand = "x"\n\n[mcp_servers.ours.env]\nA = "1"\n'
    document = TomlDocument(f"a = 1\n\n{ours}\n# About the next\n[tui]\nx = 1\n")
    document.remove(("mcp_servers", "ours"))
    assert document.text == "a = 1\n\n# About the next\n[tui]\nx = 1\n"


def test_each_shell_gets_its_own_quoting():
    words = ["C:/Ann's $apps/skillbook.exe", "hook", "--book", "C:/b"]
    assert words_of(shell_line(words, powershell=False)) == words
    expected = "& 'C:/Ann''s $apps/skillbook.exe' hook --book C:/b"
    assert shell_line(words, powershell=True) == expected
    assert shell_line(words[1:], powershell=True) == "hook --book C:/b"
