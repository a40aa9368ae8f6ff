"""An agent of the Claude Agent SDK that learns: python examples/claude_agent.py MODEL PROMPT"""

import asyncio
import sys

import claude_agent_sdk as sdk

from skillbook import Book
from skillbook.adapters.claude_agent_sdk import skillbook_hooks


async def solve(model: str, book: Book, prompt: str) -> str:
    async with book.task(prompt) as task:
        options = sdk.ClaudeAgentOptions(
            model=model, system_prompt=task.playbook, hooks=skillbook_hooks(task)
        )
        async with sdk.ClaudeSDKClient(options) as client:
            await client.query(prompt)
            messages = [message async for message in client.receive_response()]
        task.finish(messages, outcome="failed" if messages[-1].is_error else "success")
    return messages[-1].result


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    print(asyncio.run(solve(sys.argv[1], Book.open(agent="support"), sys.argv[2])))
