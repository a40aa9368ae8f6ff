"""For the OpenAI Agents SDK: `agent = with_skillbook(Agent(...))`.

It uses tool guardrails, because the SDK's run hooks can neither deny a call nor add to a result.
"""

import copy
import inspect
from dataclasses import replace
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from agents import (
    Agent,
    FunctionTool,
    ToolGuardrailFunctionOutput,
    ToolInputGuardrail,
    ToolInputGuardrailData,
    ToolOutputGuardrail,
    ToolOutputGuardrailData,
)

from skillbook.learning.traces.objects import result_text
from skillbook.tasks.task import current_task

T = TypeVar("T")

_CAUSES: WeakKeyDictionary[Any, Exception] = WeakKeyDictionary()
"""What a tool raised, by its call's context. The SDK tells the model only that it failed."""


def with_skillbook(agent: Agent[T]) -> Agent[T]:
    """A copy that has the playbook, and whose function tools get lessons and heed `stop`."""

    async def instructions(context: Any, _: Agent[T]) -> str:
        own, playbook = await agent.get_system_prompt(context) or "", current_task().playbook
        return own if playbook in own else f"{own}\n\n{playbook}".strip()

    tools = [_guarded(tool) if isinstance(tool, FunctionTool) else tool for tool in agent.tools]
    return agent.clone(instructions=instructions, tools=tools)


def _guarded(tool: FunctionTool) -> FunctionTool:
    """Ours come last, so that the tool's own guardrails decide first."""
    tool = copy.copy(tool)
    tool.tool_input_guardrails = [*(tool.tool_input_guardrails or ()), ToolInputGuardrail(_before)]
    tool.tool_output_guardrails = [
        *(tool.tool_output_guardrails or ()),
        ToolOutputGuardrail(_after),
    ]
    return tool


def _before(data: ToolInputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    if denial := current_task().before_call(call.tool_name, call.tool_arguments):
        return ToolGuardrailFunctionOutput.reject_content(denial)
    if config := call.run_config:

        async def note_cause(failure: Any) -> Any:
            _CAUSES[call] = failure.error
            message = config.tool_error_formatter and config.tool_error_formatter(failure)
            return await message if inspect.isawaitable(message) else message

        call.run_config = replace(config, tool_error_formatter=note_cause)
    return ToolGuardrailFunctionOutput.allow()


def _after(data: ToolOutputGuardrailData) -> ToolGuardrailFunctionOutput:
    call = data.context
    result = _CAUSES.pop(call, None) or data.output
    if lessons := current_task().after_call(call.tool_name, call.tool_arguments, result):
        shown = result_text(data.output)
        return ToolGuardrailFunctionOutput.reject_content(f"{shown}\n\n{lessons}")
    return ToolGuardrailFunctionOutput.allow()
