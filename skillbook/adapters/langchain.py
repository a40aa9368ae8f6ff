"""For LangChain: `create_agent(model, tools, middleware=[SkillbookMiddleware()])`.

A LangGraph `ToolNode` takes its `wrap_tool_call` and `awrap_tool_call`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langchain.agents.middleware import AgentMiddleware
from langchain_core.messages import SystemMessage, ToolCall, ToolMessage
from langgraph.errors import GraphBubbleUp

from skillbook.learning.traces.frameworks import langchain_error
from skillbook.tasks.task import current_task


class SkillbookMiddleware(AgentMiddleware[Any, Any, Any]):
    """Adds the playbook, denies what a `stop` lesson names, and adds lessons to results."""

    def wrap_model_call(self, request: Any, handler: Any) -> Any:
        return handler(_with_playbook(request))

    async def awrap_model_call(self, request: Any, handler: Any) -> Any:
        return await handler(_with_playbook(request))

    def wrap_tool_call(self, request: Any, handler: Any) -> Any:
        with _noting_errors(call := request.tool_call):
            return _denial(call) or _with_lessons(call, handler(request))

    async def awrap_tool_call(self, request: Any, handler: Any) -> Any:
        with _noting_errors(call := request.tool_call):
            return _denial(call) or _with_lessons(call, await handler(request))


def _with_playbook(request: Any) -> Any:
    playbook, system = current_task().playbook, request.system_message or SystemMessage("")
    return (
        request
        if playbook in system.text
        else request.override(system_message=_extended(system, playbook))
    )


def _denial(call: ToolCall) -> ToolMessage | None:
    if denial := current_task().before_call(call["name"], call["args"]):
        return ToolMessage(denial, tool_call_id=call["id"], name=call["name"], status="error")
    return None


def _with_lessons(call: ToolCall, result: Any) -> Any:
    if not isinstance(result, ToolMessage):
        return result  # A Command, which steers the graph.
    failed = result.status == "error"
    output = langchain_error(result.content) if failed else result.content
    lessons = current_task().after_call(call["name"], call["args"], output, failed=failed or None)
    return _extended(result, lessons) if lessons else result


def _extended(message: SystemMessage | ToolMessage, text: str) -> Any:
    if isinstance(message.content, str):
        return message.model_copy(update={"content": f"{message.content}\n\n{text}".lstrip()})
    return message.model_copy(
        update={"content": [*message.content, {"type": "text", "text": text}]}
    )


@contextmanager
def _noting_errors(call: ToolCall) -> Iterator[None]:
    task = current_task()
    try:
        yield
    except GraphBubbleUp:
        raise  # An interrupt, which is no failure.
    except Exception as error:
        task.after_call(call["name"], call["args"], error)
        raise
