"""`combine`, and the groups that `refine` proposes. The scripted model shows only plumbing."""

import json
import shlex
import sys

import pytest

from skillbook.text.specifics import dropped_specifics

LESSONS = (
    "Give every outgoing request a time limit.",
    "Pass `timeout=10` to requests.get, which waits forever by default.",
    "Report downloads are slow, so allow them 120 seconds.",
)
WHOLE = "Give every request a time limit: `timeout=10` in requests.get, 120 seconds for reports."
SCRIPT = """
import json, sys
texts = json.loads({texts!r})
prompt = sys.stdin.read()
text = texts[-1] if "Your texts lack" in prompt else texts[0]
group = {{"lessons": {lessons}, "text": text, "description": "Limit each request's time."}}
print(json.dumps({{"groups": [group]}} if '"groups"' in prompt else {{"lessons": []}}))
"""


@pytest.fixture
def ids(book, vote):
    added = [book.add(text).id for text in LESSONS]
    for times, skill in enumerate(added, 1):
        vote(skill, "helpful", times)
    return added


@pytest.fixture
def model(tmp_path_factory):
    """It replies with the first text, and with the last when it is told what that dropped."""

    def make(*texts, lessons=(1, 2, 3)):
        script = tmp_path_factory.mktemp("model") / "model.py"
        script.write_text(SCRIPT.format(texts=json.dumps(texts), lessons=list(lessons)))
        return f"command:{shlex.join([sys.executable, str(script)])}"

    return make


def state(book):
    return {(skill.id, skill.body, skill.description, skill.helpful) for skill in book.list()}


def test_the_command_keeps_the_evidence_says_what_is_lost_and_can_be_undone(book, cli, ids):
    book.update(ids[1], when=[{"edit": "*.py"}], pinned=True)
    before = state(book)
    (result,) = (done := cli("combine", *ids, "--json", "--book", book.path).json)["results"]
    assert "lacks `timeout=10`, `requests.get`, `120`" in result["reason"]
    assert f"{ids[1]} takes its pin to the archive" in result["reason"]
    (kept,) = book.list()
    assert (kept.body, kept.when) == (LESSONS[0], [{"edit": "*.py"}])
    assert kept.helpful == 3  # One voter counts once for each task.
    book.undo(done["delta"])
    assert state(book) == before
    assert cli("combine", ids[0], "--book", book.path).code == 2


def test_an_agent_cannot_combine_a_persons_skills(book, agent, ids):
    assert agent.combine(ids, WHOLE).outcome == "held"
    assert book.combine(ids, WHOLE).results[0].reason is None
    assert [skill.body for skill in book.list()] == [WHOLE]


def test_a_group_only_waits_until_it_is_approved_and_undo_takes_it_back(book, ids, model):
    before = state(book)
    book.refine(model=model(WHOLE))
    assert book.refine(model=model(WHOLE)).results == ()
    (item,) = book.review()
    assert state(book) == before
    assert f"+{WHOLE}" in item.diff
    assert {skill.id for skill in (item.skill, *item.others)} == {*ids}
    approval = book.approve(item.id)
    assert [(skill.body, skill.helpful) for skill in book.list()] == [(WHOLE, 3)]
    book.undo(approval.delta)
    assert state(book) == before
    assert [again.id for again in book.review()] == [item.id]


def test_a_dismissed_group_is_not_proposed_again(book, ids, model):
    book.dismiss(book.refine(model=model(WHOLE)).id)
    assert book.refine(model=model(WHOLE)).results == ()


def test_a_text_that_drops_a_fact_gets_one_more_try(book, ids, model):
    short = WHOLE.replace("120", "more")
    assert "drops `120`" in book.refine(model=model(short)).notes[0]
    assert book.review() == []
    book.refine(model=model(short, WHOLE))
    assert book.review()[0].proposed.body == WHOLE


def test_the_reviewer_is_told_which_lesson_has_left_no_trace(book, ids, model):
    other = book.add("Ask the finance team before changing invoices.").id
    book.refine(model=model(WHOLE, lessons=(1, 2, 3, 4)))
    assert f"keeps the point of {other}," in book.review()[0].reason


def test_a_fact_added_since_is_not_lost_by_approving(book, ids, model):
    book.refine(model=model(WHOLE))
    (item,) = book.review()
    other = item.others[0]
    book.update(other.id, f"{other.body} Set `HTTP_LIMIT` too.")
    assert "would lose `HTTP_LIMIT`" in book.approve(item.id).results[0].reason
    book.refine()
    assert book.review() == []


def test_a_model_does_not_settle_a_contradiction(book, model, from_a_branch):
    book.add("Cache the search results.")
    from_a_branch(lambda clone: clone.add("Never cache the search results."))
    report = book.refine(model=model("Cache the search results.", lessons=(1, 2)))
    assert "seems to contradict" in report.notes[0]
    assert [item.op for item in book.review()] == ["archive"]


def test_a_reply_about_lessons_that_do_not_exist_changes_nothing(book, ids, model):
    report = book.refine(model=model(WHOLE, lessons=(1, 9)))
    assert "did not group all the lessons" in report.notes[0]
    assert book.review() == []


@pytest.mark.parametrize(
    ("old", "new", "dropped"),
    [
        ("Wait 30 seconds.", "Wait 300 seconds.", ["30"]),
        ("Push with --force.", "Push with --force-with-lease.", ["--force"]),
        ("Edit src/a.py and MAX_SIZE.", "Edit `src/a.py`.", ["MAX_SIZE"]),
        ("Run:\n```sh\nmake all\n```", "Run make.", ["make all"]),
        ("1. Build.\n2. Ship, e.g. today.", "Build, then ship.", []),
        ("Run `make  dist`.", "1. Run make dist.", []),
    ],
)
def test_dropped_specifics(old, new, dropped):
    assert dropped_specifics([old], new) == dropped
