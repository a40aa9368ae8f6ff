"""A LangChain agent that learns: python examples/langchain_agent.py PROVIDER:MODEL PROMPT"""

import asyncio
import sys
from datetime import date

from langchain.agents import create_agent

from skillbook import Book
from skillbook.adapters.langchain import SkillbookMiddleware


def change_booking(booking: str, day: str) -> dict:
    """Move a booking to another day."""
    try:
        return {"ok": True, "booking": booking, "day": str(date.fromisoformat(day))}
    except ValueError as error:
        return {"ok": False, "error": str(error)}


async def solve(model, book: Book, prompt: str) -> str:
    agent = create_agent(model, [change_booking], middleware=[SkillbookMiddleware()])
    async with book.task(prompt) as task:
        state = await agent.ainvoke({"messages": [("user", prompt)]})
        task.finish(state, outcome="success")
    return state["messages"][-1].text


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(solve(sys.argv[1], Book.open(agent="support"), sys.argv[2])))
