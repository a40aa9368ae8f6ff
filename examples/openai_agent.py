"""An agent of the OpenAI Agents SDK that learns: python examples/openai_agent.py MODEL PROMPT"""

import asyncio
import sys
from datetime import date

from agents import Agent, Runner, function_tool

from skillbook import Book
from skillbook.adapters.openai_agents import with_skillbook


@function_tool
def change_booking(booking: str, day: str) -> str:
    """Move a booking to another day."""
    return f"Booking {booking} is now on {date.fromisoformat(day)}."


async def solve(model, book: Book, prompt: str) -> str:
    agent = with_skillbook(Agent("Support", model=model, tools=[change_booking]))
    async with book.task(prompt) as task:
        result = await Runner.run(agent, prompt)
        task.finish(result, outcome="success")
    return result.final_output


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(solve(sys.argv[1], Book.open(agent="support"), sys.argv[2])))
