import pytest

from skillbook.curation.context import WriteRequest
from skillbook.curation.operations.stops import propose_stop
from skillbook.curation.writer import PlanResult
from skillbook.domain.actor import Actor

PIP = "Add packages with uv, and never with pip."
WHEN = [{"command": "pip install"}]


@pytest.fixture
def agent(book):
    return book.as_agent("coder")


def stops(book):
    return [found.stops for found in book.triggered(command="pip install requests")]


def test_a_person_turns_it_on_and_off_and_can_undo(book):
    skill = book.add(PIP, when=WHEN, stop=True).id
    assert stops(book) == [True]
    off = book.update(skill, stop=False)
    assert stops(book) == [False]
    book.undo(off.delta)
    assert stops(book) == [True]


def test_an_agents_lesson_goes_live_while_its_stop_waits(book, agent):
    added = agent.add(PIP, when=WHEN, stop=True)
    (waiting,) = book.review()
    assert added.outcome == "applied"
    assert waiting.id in added.results[0].reason
    assert stops(book) == [False]
    assert agent.update(added.id, stop=True).outcome == "duplicate"
    book.approve(waiting.id)
    assert stops(book) == [True]


def test_the_rest_of_an_agents_update_applies(book, agent):
    skill = agent.add(PIP).id
    assert agent.update(skill, when=WHEN, stop=True).outcome == "applied"
    assert stops(book) == [False]
    assert [item.proposed.stop for item in book.review()] == [True]


def test_approving_a_lesson_that_was_held_anyway_is_told_of_the_stop(book, agent):
    held = agent.add(PIP, when=WHEN, stop=True, pinned=True)
    assert held.outcome == "held"
    assert "deny the calls" in book.review()[0].reason


def test_triggers_that_change_after_the_request_need_a_second_look(book, agent):
    skill = agent.add(PIP, when=WHEN, stop=True).id
    agent.update(skill, when=[{"command": "pip"}])
    assert book.approve(book.review()[0].id).outcome == "invalid"


@pytest.mark.parametrize(
    "change",
    [
        {"op": "update", "when": [{"command": "pip"}]},
        {"op": "update", "stop": False},
        {"op": "supersede", "content": "Add packages with poetry, and never by hand."},
    ],
)
def test_an_agent_cannot_change_what_is_stopped(book, agent, change):
    skill = agent.add(PIP, when=WHEN).id
    book.update(skill, stop=True)
    assert agent.apply([{"skill": skill, **change}]).outcome == "held"
    assert stops(book) == [True]


def test_an_agents_hand_edit_does_not_turn_it_on(book, agent):
    file = book.path / book.get(agent.add(PIP, when=WHEN).id).path
    file.write_text(file.read_text().replace("  when:", '  stop: "true"\n  when:'))
    assert agent.commit().outcome == "held"
    assert stops(book) == [False]
    book.approve(book.review()[0].id)
    assert stops(book) == [True]


def test_an_imported_stop_waits(book, tmp_path):
    folder = tmp_path / "theirs/no-pip"
    folder.mkdir(parents=True)
    front = "name: no-pip\ndescription: Use uv.\nmetadata:\n  when: command pip\n  stop: 'true'"
    (folder / "SKILL.md").write_text(f"---\n{front}\n---\n{PIP}\n")
    assert book.import_(folder).outcome == "applied"
    assert stops(book) == [False]
    book.approve(book.review()[0].id)
    assert stops(book) == [True]


def test_it_needs_a_command_or_edit_trigger(book):
    refused = book.add(PIP, when=[{"error": "externally-managed"}], stop=True)
    assert "needs a command or edit trigger" in refused.results[0].reason
    skill = book.add(PIP, when=WHEN, stop=True).id
    assert book.update(skill, when=[]).outcome == "invalid"
    assert book.update(skill, when=[], stop=False).outcome == "applied"


def test_skillbook_proposes_it_once_and_takes_no_for_an_answer(book):
    skill = book.add(PIP, when=WHEN).id

    def propose():
        def plan(context):
            result = propose_stop(context, skill, WriteRequest(Actor("hook", True)), "ignored")
            return PlanResult([result] if result else [])

        return book._writer.write("update", plan).outcome

    assert [propose(), propose()] == ["held", "duplicate"]
    book.dismiss(book.review()[0].id)
    assert propose() is None


def test_combining_keeps_triggers_and_never_widens_a_stop(book):
    first = book.add("Lock the dependencies first.", when=[{"edit": "uv.lock"}]).id
    second = book.add("Read the build log to its end.", when=[{"error": "build failed"}]).id
    book.apply([{"op": "combine", "skills": [first, second]}])
    assert book.get(first).when == [{"edit": "uv.lock"}, {"error": "build failed"}]
    book.apply([{"op": "combine", "skills": [first, book.add(PIP, when=WHEN, stop=True).id]}])
    assert (book.get(first).when, book.get(first).stop) == (WHEN, True)
