"""Any text survives a trip through the frontmatter, and every other byte stays."""

import difflib
import random

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from skills_ref.parser import parse_frontmatter

from skillbook.domain import splice
from skillbook.domain.delta_parsing import parse_delta
from skillbook.domain.derived_state import derive_state
from skillbook.domain.fields import skill_fields
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.record import parse_records
from skillbook.domain.skill_text import SkillText
from skillbook.errors import InvalidError
from skillbook.store.config import load_config
from tests.lessons import JITTER

QUICK = settings(max_examples=150, derandomize=True, deadline=None, database=None)
TEXTS = st.text() | st.lists(st.sampled_from([*"-:#\"'\\\n\r\t {[&*!|>%", "---", "no"])).map(
    "".join
)
FILES = st.sampled_from(
    [
        "---\nname: a\ndescription: b\n---\nBody\n",
        "\ufeff---\r\nname: a  # why\r\ndescription: >\r\n  b\r\n\r\non: no\r\n---\r\n\r\nBody",
        "---\nname: é😀\ndescription: b\nmetadata:\n    v: 1.10\n    l:\n    - x\n# end\n---\n",
        "---\nmetadata: {v: '1'}\nname: a\ndescription: 'b'\n---\nBody\n---\nMore\n",
        "---\nname: a\ndescription: |\n  b\nmetadata:\n---\nBody\n",
    ]
)


@QUICK
@given(description=TEXTS, tag=TEXTS)
def test_a_new_file_gives_both_parsers_the_text_back(description, tag):
    text = splice.render("a-b", description, {"tags": tag}, "Body")
    assert (text.front["description"], text.metadata["tags"]) == (description, tag)
    assert text.front == yaml.load(text.source[text.front_start : text.front_end], yaml.CBaseLoader)
    front, _ = parse_frontmatter(text.source)
    assert (front["description"], front["metadata"]["tags"]) == (description, tag)


@QUICK
@given(source=FILES, first=TEXTS, second=TEXTS)
def test_an_edit_changes_only_its_own_line(source, first, second):
    original = SkillText.parse(source.encode())
    once = splice.with_metadata(original, {"helpful": first})
    twice = splice.with_metadata(once, {"helpful": second})
    assert twice.metadata == {**original.metadata, "helpful": second}
    assert twice.data == splice.with_metadata(original, {"helpful": second}).data
    changes = difflib.SequenceMatcher(None, source.split("\n"), twice.source.split("\n"))
    lost = [
        line
        for how, a, b, _, _ in changes.get_opcodes()
        if how != "equal"
        for line in changes.a[a:b]
    ]
    assert all(line.startswith("metadata: {") for line in lost)
    assert splice.with_field(twice, "description", first).front["description"] == first


def mangled(data, chance):
    pieces = [
        b"\n",
        b": ",
        b"[",
        b"{",
        b'"',
        b"*a",
        b"&a ",
        b"!!",
        b"\xff",
        b"\0",
        b"null",
        b"[1]",
        b"-1",
    ]
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(data))
        data = data[:start] + chance.choice(pieces) + data[start + chance.choice([0, 1, 5, 20]) :]
    return data


def read_config(data, folder):
    (folder / "fuzzed.toml").write_bytes(data)
    return load_config(folder / "fuzzed.toml")


PARSERS = {
    "skills/*/SKILL.md": lambda data, _: skill_fields(SkillText.parse(data), "folder"),
    "evidence/*/*.jsonl": lambda data, _: derive_state(parse_records(data)[0]),
    "inbox/*.yaml": lambda data, _: parse_delta([InboxEntry.from_yaml(data).operation]),
    "skillbook.toml": read_config,
}


@pytest.mark.parametrize("pattern", PARSERS)
def test_a_mangled_file_is_read_or_refused_and_never_crashes(book, tmp_path, pattern):
    skill = book.add(JITTER, tags=["a"], valid_until="2999-01-01").id
    book.vote(skill, "helpful", task="t")
    book.as_agent("qa").update(skill, "Another text.")
    sample, chance, outcomes = next(book.path.glob(pattern)).read_bytes(), random.Random(3), set()
    for _ in range(1500):
        try:
            outcomes.add(repr(PARSERS[pattern](mangled(sample, chance), tmp_path)))
        except InvalidError as error:
            outcomes.add(str(error))
    assert len(outcomes) > 3
