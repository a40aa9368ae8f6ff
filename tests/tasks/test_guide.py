"""The code blocks of docs/python.md run as they are written, and do what it says."""

import ast
import asyncio
import re
from pathlib import Path

from tests.tasks.bookings import LESSON, PROMPT, RIGHT, WRONG
from tests.tasks.frameworks import PydanticAI
from tests.tasks.test_frameworks import raising

GUIDE = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")
REFUNDS = [("refund", {"notify": False}), ("refund", {"notify": True})]


def test_every_block_runs(book, monkeypatch):
    driver, refunded = PydanticAI(), []
    from pydantic_ai import Agent

    def refund(notify: bool) -> str:
        refunded.append(notify)
        return "Refunded"

    def booking_agent(*calls):
        return Agent(driver.model(calls), tools=[raising(driver.error)])

    def run(block, **more):
        names.update(more)
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if awaitable := eval(compile(block, "python.md", "exec", flags), names):
            asyncio.run(awaitable)
        return {skill.content: skill.helpful for skill in book.list()}

    monkeypatch.chdir(book.path)
    names = {"prompt": PROMPT, "asyncio": asyncio, "refund": refund, "answers": []}
    first, adapter, loop, server = re.findall(r"(?s)```python\n(.*?)```", GUIDE)
    assert run(first, agent=booking_agent(WRONG, RIGHT)) == {LESSON: 0}
    assert LESSON in " ".join(GUIDE.split())
    assert run(adapter, model=driver.model(REFUNDS))[names["rule"]] == 1
    assert run(loop, calls=REFUNDS, run_tool=lambda _, given: refund(**given))[names["rule"]] == 2
    assert (refunded, names["rule"] in names["answers"][0]) == ([True, True], True)
    assert run(server, agent=booking_agent(RIGHT))[LESSON] == 1
