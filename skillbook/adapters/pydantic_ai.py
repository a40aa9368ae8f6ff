"""For Pydantic AI: `Agent(model, capabilities=[SkillbookCapability()])`."""

from dataclasses import dataclass, replace
from typing import Any

from pydantic import ValidationError
from pydantic_ai import ModelRetry, ToolFailed, ToolReturn
from pydantic_ai.capabilities import AbstractCapability
from pydantic_ai.exceptions import (
    ApprovalRequired,
    CallDeferred,
    SkipToolExecution,
    ToolFailedError,
    ToolRetryError,
)
from pydantic_ai.messages import ToolCallPart

from skillbook.learning.traces.frameworks import validation_errors
from skillbook.tasks.task import current_task


@dataclass
class SkillbookCapability(AbstractCapability[Any]):
    """Denies the calls that a `stop` lesson names, and adds triggered lessons to results."""

    async def wrap_tool_execute(
        self, ctx: Any, *, call: ToolCallPart, tool_def: Any, args: Any, handler: Any
    ) -> Any:
        if denial := current_task().before_call(call.tool_name, call.args or {}):
            raise ToolFailed(denial)  # Unlike ModelRetry, it uses up none of the tool's retries.
        try:
            result = await handler(args)
        except (ApprovalRequired, CallDeferred, SkipToolExecution):
            raise
        except Exception as error:
            lessons = _after(call, error)
            if lessons and isinstance(error, ModelRetry | ToolRetryError):
                raise ModelRetry(f"{error}\n\n{lessons}") from error
            if lessons and isinstance(error, ToolFailed | ToolFailedError):
                raise ToolFailed(f"{error}\n\n{lessons}") from error
            raise
        full = result if isinstance(result, ToolReturn) else ToolReturn(result)
        if not (lessons := _after(call, full.return_value)):
            return result
        # Beside the value, which keeps its type.
        more = [full.content] if isinstance(full.content, str) else full.content or []
        return replace(full, content=[*more, lessons])

    async def on_tool_validate_error(
        self, ctx: Any, *, call: ToolCallPart, tool_def: Any, args: Any, error: Exception
    ) -> Any:
        cause = validation_errors(error.errors()) if isinstance(error, ValidationError) else error
        if lessons := _after(call, cause, failed=True):
            raise ModelRetry(f"{cause}\n\n{lessons}") from error
        raise error


def _after(call: ToolCallPart, result: object, failed: bool | None = None) -> str:
    return current_task().after_call(call.tool_name, call.args or {}, result, failed=failed)
