"""Inbox entries say why they wait in codes, so that no program reads their English."""

import re

import pytest

from skillbook.domain.inbox_entry import InboxEntry
from tests.lessons import JITTER, QUOTING

RETRY = "Always retry a failed payment request three times."


def codes(book, result):
    assert result.outcome == "held"
    stored = (book.path / f"inbox/{result.id}.yaml").read_bytes()
    return InboxEntry.from_yaml(stored).codes


def test_each_hold_stores_its_codes(book):
    agent = book.as_agent("bot")
    book.reject(book.add(RETRY).id)
    skill = book.add(JITTER).id
    near = agent.add("When a payment request fails, send it again up to three times.")
    assert codes(book, near) == ["near-tombstone"]
    assert codes(book, agent.add("Never add random jitter to cache TTLs.")) == ["contradiction"]
    assert codes(book, agent.reject(skill)) == ["agent-limit"]
    assert codes(book, agent.add(f"{QUOTING} !`date`", pinned=True)) == ["screen", "agent-limit"]


@pytest.mark.parametrize(
    ("reason", "expected"),
    [
        ("it is close to the tombstone str-1 (rejected because: slow; it hangs)", "near-tombstone"),
        ("it seems to contradict the skill str-1", "contradiction"),
        (
            "the screen found this: '!`' runs a shell command; remove the `!`; "
            "an agent asks to pin it; it is close to a rejected lesson outside your scope",
            "screen agent-limit near-tombstone",
        ),
        (
            "it is close to the tombstone str-1; it lacks the heading 'Why', which its section "
            'requires; this book reviews everything (review = "all")',
            "near-tombstone missing-heading review-all",
        ),
        ("its paths cannot act in a standard skill; part of it repeats str-1", "import repeat"),
        ("str-2 seems to contradict str-1; approve to archive str-2", "contradiction"),
        ("str-2 is close to str-1 (cosine 0.91), as a rewording would be", "near-duplicate"),
        ("it held until 2020-01-01; approve to archive it, or dismiss", "expired"),
        ("the book is full at 90 tokens; raise [policy] budget", "over-budget"),
        ("two branches edited the same passage; the other edit stands", "merge-conflict"),
        ("ask Dana first; it is close to the tombstone str-1", "other near-tombstone"),
    ],
)
def test_an_entry_of_the_first_release_gets_its_codes_from_its_reason(reason, expected):
    fields = {"id": "str-3", "at": "", "actor": "", "delta": "", "operation": {"op": "add"}}
    entry = InboxEntry.from_yaml(InboxEntry(reason=reason, **fields).to_yaml())
    assert (entry.codes, entry.hold_codes) == (None, expected.split())


def test_stored_codes_do_not_depend_on_the_reason(book):
    result = book.as_agent("bot").add(JITTER, pinned=True)
    stored = (book.path / f"inbox/{result.id}.yaml").read_bytes()
    reworded = re.sub(rb"reason: .*", b"reason: it is close to being ready", stored)
    assert InboxEntry.from_yaml(reworded).hold_codes == ["agent-limit"]
