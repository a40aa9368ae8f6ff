"""The same stories, through each framework's own agent, messages and extension point."""

import asyncio
import runpy
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest
from pydantic import BaseModel

from skillbook import InvalidError
from tests.tasks import frameworks
from tests.tasks.bookings import ERROR, LESSON, PROMPT, RIGHT, WRONG, add_lesson

ROOT = Path(__file__).parents[2]
NAMES = ["PydanticAI", "LangChain", "LangGraph", "OpenAIAgents", "ClaudeAgentSDK"]


@pytest.fixture(params=NAMES)
def driver(request):
    return getattr(frameworks, request.param)()


def raising(error, ran=None):
    def change_booking(booking: str, day: str) -> str:
        """Move a booking."""
        (ran if ran is not None else []).append(day)
        if not day.startswith("20"):
            raise error(ERROR)
        return "Moved"

    return change_booking


def work(book, driver, calls, tools=None, adapter=True, finish=True):
    async def main():
        async with book.task("Change a booking") as task:
            given = tools(task) if callable(tools) else tools or [raising(driver.error)]
            result = await driver.run(given, calls, task.playbook, adapter=adapter)
            task.finish(result if finish else None, outcome="success")
        return task

    return asyncio.run(main())


@pytest.mark.parametrize("adapter", [False, True])
def test_one_run_teaches_and_five_that_follow_the_lesson_vote(book, driver, commits, adapter):
    work(book, driver, [WRONG, RIGHT], adapter=adapter)
    [skill] = book.list()
    assert (skill.content, skill.helpful, commits()) == (LESSON, 0, 1)
    for _ in range(5):
        work(book, driver, [RIGHT], adapter=adapter)
        assert driver.heard.count(LESSON) == 1
        assert commits() == 1
    assert (book.get(skill.id).helpful, book.get(skill.id).status) == (5, "verified")
    assert len(book.runs()) == 1


def test_learn_takes_the_result_the_messages_and_saved_json(book, driver, tmp_path):
    result = asyncio.run(driver.run([raising(driver.error)], [WRONG, RIGHT]))
    texts = driver.saved(result)
    files = [tmp_path / f"{number}.json" for number in range(len(texts))]
    for file, text in zip(files, texts, strict=True):
        file.write_text(text)
    for given in (result, [result], driver.messages(result), *texts, texts[0].encode(), *files):
        report = book.learn(given, outcome="success", dry_run=True)
        assert [op["content"] for op in report.operations] == [LESSON], given
        assert not report.unlearned


@dataclass
class Answer:
    ok: bool
    error: str | None = None


class Reply(BaseModel):
    ok: bool
    error: str | None = None


@pytest.mark.parametrize("shape", [dict, Answer, Reply])
def test_a_failure_that_shows_only_in_the_returned_value_teaches(book, driver, shape):
    def change_booking(booking: str, day: str):
        """Move a booking."""
        return shape(ok=True, error=None) if day.startswith("20") else shape(ok=False, error=ERROR)

    result = asyncio.run(driver.run([change_booking], [WRONG, RIGHT]))
    [added] = book.learn(result, outcome="success", dry_run=True).operations
    assert (added["content"], added["when"]) == (LESSON, [{"error": ERROR}])


@pytest.mark.parametrize("finish", [True, False])
def test_an_adapter_learns_an_errors_cause_even_without_messages(book, driver, finish):
    work(book, driver, [WRONG, RIGHT], finish=finish)
    assert [(skill.content, skill.when) for skill in book.list()] == [(LESSON, [{"error": ERROR}])]


def test_an_error_brings_its_lesson_to_the_model(book, driver):
    skill = add_lesson(book)
    work(book, driver, [WRONG, RIGHT])
    assert driver.heard.count(LESSON) == 2  # In the playbook, and with the result.
    assert [(each.id, each.helpful) for each in book.list()] == [(skill, 1)]


def test_a_call_that_worked_brings_its_lesson_beside_the_result(book, driver):
    book.add("Tell the guest about the fee.", when=[{"command": "change_booking"}])
    work(book, driver, [RIGHT])
    assert driver.heard.count("about the fee") == 2
    assert "Moved" in driver.heard


def test_stop_denies_a_call_once_and_the_denial_teaches_nothing(book, driver):
    skill = book.add(LESSON, when=[{"command": "change_booking", "without": "day=20"}], stop=True)
    ran = []
    work(book, driver, [WRONG, RIGHT], [raising(driver.error, ran)])
    assert ran == ["2026-03-04"]
    assert "This call was not run" in driver.heard
    assert [(each.id, each.helpful) for each in book.list()] == [(skill.id, 1)]
    assert (book.stats().benefit.stopped, book.runs()) == (1, [])
    work(book, driver, [WRONG, WRONG], [raising(driver.error, ran)])
    assert ran == ["2026-03-04", "4 March"]


def test_the_tasks_tools_work_in_the_framework_and_share_one_commit(book, driver, commits):
    skill, new = add_lesson(book), "Offer a voucher before a refund."
    commits()
    calls = [
        ("get_skill", {"skill": "no-such-skill"}),
        RIGHT,
        ("vote_skill", {"skill": skill, "vote": "harmful"}),
        ("propose_lesson", {"content": new}),
    ]
    work(book, driver, calls, lambda task: [raising(driver.error), *task.tools.functions()])
    assert "no skill has the ID or name" in driver.heard
    assert {(s.content, s.helpful, s.harmful) for s in book.list()} == {(LESSON, 0, 1), (new, 0, 0)}
    assert commits() == 1


@pytest.mark.parametrize("name", ["PydanticAI", "LangChain", "LangGraph"])
def test_arguments_that_fail_validation_bring_their_lesson(book, name):
    driver, text = getattr(frameworks, name)(), "Always pass `day` to `change_booking`."
    skill = book.add(text, when=[{"error": "day: Field required"}]).id
    work(book, driver, [("change_booking", {"booking": "B-17"}), RIGHT])
    assert (driver.heard.count(text), book.get(skill).helpful) == (2, 1)


def test_the_agents_sdk_still_hides_a_cause_and_calls_the_users_formatter(book):
    driver = frameworks.OpenAIAgents()
    from agents import RunConfig

    work(book, driver, [WRONG])
    assert ERROR not in driver.heard
    config = RunConfig(tool_error_formatter=lambda failure: f"Sorry: {failure.error}")
    with book.task(PROMPT):
        asyncio.run(driver.run([raising(ValueError)], [WRONG], adapter=True, run_config=config))
    assert f"Sorry: {ERROR}" in driver.heard


def test_an_error_whose_cause_is_hidden_is_no_trigger(book):
    work(book, frameworks.OpenAIAgents(), [WRONG, RIGHT], adapter=False)
    assert [(skill.content, skill.when) for skill in book.list()] == [(LESSON, [])]


def test_langchain_without_an_event_loop_and_without_a_task(book):
    driver, skill = frameworks.LangChain(), add_lesson(book)
    agent = driver.agent([raising(driver.error)], [WRONG, RIGHT], adapter=True)
    with pytest.raises(InvalidError, match=r"inside `with book\.task"):
        agent.invoke({"messages": [("user", PROMPT)]})
    with book.task(PROMPT) as task:
        task.finish(agent.invoke({"messages": [("user", PROMPT)]}), outcome="success")
    assert (driver.heard.count(LESSON), book.get(skill).helpful) == (2, 1)


@pytest.mark.parametrize("name", [name for name in NAMES if name != "LangGraph"])
def test_the_example_learns_and_then_votes(book, name, monkeypatch):
    driver = getattr(frameworks, name)()
    solve = runpy.run_path(str(ROOT / "examples" / driver.example))["solve"]

    def model(calls):
        if name != "ClaudeAgentSDK":
            return driver.model(calls)

        def client(options):
            async def receive():
                for message in await driver.play(options, [raising(ValueError)], calls):
                    yield message

            stand_in = SimpleNamespace(query=lambda _: asyncio.sleep(0), receive_response=receive)
            return nullcontext(stand_in)

        monkeypatch.setattr(driver.sdk, "ClaudeSDKClient", client)
        return "scripted"

    for calls in ([WRONG, RIGHT], [RIGHT]):
        assert asyncio.run(solve(model(calls), book, PROMPT)) == "Done."
    assert LESSON in driver.heard
    assert [(skill.content, skill.helpful) for skill in book.list()] == [(LESSON, 1)]
