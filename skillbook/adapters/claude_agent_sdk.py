"""For the Claude Agent SDK: `ClaudeAgentOptions(hooks=skillbook_hooks(task))`."""

from typing import Any

from claude_agent_sdk import HookMatcher
from claude_agent_sdk.types import HookEvent

from skillbook.learning.traces.text import mapping
from skillbook.tasks.task import AgentTask


def skillbook_hooks(task: AgentTask) -> dict[HookEvent, list[HookMatcher]]:
    """They deny what a `stop` lesson names, and add lessons after a call. They approve nothing."""

    async def before(sent: Any, call_id: str | None, context: Any) -> Any:
        subagent = sent.get("agent_id", "")
        denial = task.before_call(sent["tool_name"], sent["tool_input"], subagent=subagent)
        decision = {"permissionDecision": "deny", "permissionDecisionReason": denial}
        return _reply(sent, decision) if denial else {}

    async def after(sent: Any, call_id: str | None, context: Any) -> Any:
        if sent.get("is_interrupt"):
            return {}
        lessons = task.after_call(
            sent["tool_name"],
            sent["tool_input"],
            sent["error"] if "error" in sent else _output(sent["tool_response"]),
            failed="error" in sent,
            subagent=sent.get("agent_id", ""),
        )
        return _reply(sent, {"additionalContext": lessons}) if lessons else {}

    return {
        "PreToolUse": [HookMatcher(hooks=[before])],
        "PostToolUse": [HookMatcher(hooks=[after])],
        "PostToolUseFailure": [HookMatcher(hooks=[after])],
    }


def _output(response: Any) -> Any:
    streams = [
        mapping(response)[name] for name in ("stdout", "stderr") if name in mapping(response)
    ]
    return streams or response


def _reply(sent: Any, fields: dict[str, str]) -> dict[str, Any]:
    return {"hookSpecificOutput": {"hookEventName": sent["hook_event_name"], **fields}}
