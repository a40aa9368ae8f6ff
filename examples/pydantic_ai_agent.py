"""A Pydantic AI agent that learns: python examples/pydantic_ai_agent.py PROVIDER:MODEL PROMPT"""

import asyncio
import sys
from datetime import date

from pydantic_ai import Agent, ModelRetry

from skillbook import Book
from skillbook.adapters.pydantic_ai import SkillbookCapability


def change_booking(booking: str, day: str) -> str:
    """Move a booking to another day."""
    try:
        return f"Booking {booking} is now on {date.fromisoformat(day)}."
    except ValueError as error:
        raise ModelRetry(str(error)) from error


async def solve(model, book: Book, prompt: str) -> str:
    agent = Agent(model, tools=[change_booking], capabilities=[SkillbookCapability()])
    async with book.task(prompt) as task:
        result = await agent.run(prompt, instructions=task.playbook)
        task.finish(result, outcome="success")
    return result.output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(solve(sys.argv[1], Book.open(agent="support"), sys.argv[2])))
