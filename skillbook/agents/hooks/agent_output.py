"""Say a hook's reply as its agent understands it. No reply approves or rewrites a call."""

import json
import re

from skillbook.agents.hooks.event import HookEvent, HookReply
from skillbook.triggers.call import DENIAL_TAG

Output = dict[str, object]

_EVENT_NAMES = {
    "start": "SessionStart",
    "subagent": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "result": "PostToolUse",
}
_SIGNS = {"<": "less-than sign", ">": "greater-than sign"}


def output_text(event: HookEvent, reply: HookReply) -> str:
    """What to print, which is nothing for an empty reply."""
    # Text at the end of a turn would make the agent go on.
    takes_context = event.takes_context_before_tool or event.name != "tool"
    context = reply.context if takes_context and event.name in _EVENT_NAMES else ""
    if event.agent == "gemini":
        context += _escapes_explained(context)
    said = HookReply(
        _tagged(context),
        denial=_tagged(reply.denial, DENIAL_TAG) if event.name == "tool" else "",
        notice=reply.notice,
    )
    output = _FORMATS.get(event.agent, _claude_code)(event, said)
    output = {key: value for key, value in output.items() if value}
    lines = [output] if output else []
    if event.agent == "copilot" and reply.notice:
        lines.insert(0, {"type": "progress", "message": reply.notice})
    return "".join(json.dumps(line) + "\n" for line in lines)


def _tagged(text: str, tag: str = "<skillbook>") -> str:
    """The trace readers strip this tag, so that no lesson is learned from itself."""
    if not text.strip():
        return ""
    inner = re.sub(r"(?i)<(?=\s*/?\s*skillbook)", "&lt;", text.strip())
    return f"{tag}\n{inner}\n</skillbook>"


def _escapes_explained(context: str) -> str:
    """Gemini CLI turns `2>&1` into `2&gt;&1`, and the signs in this sentence likewise."""
    signs = " and ".join(
        f"{sign} stands for the {name}" for sign, name in _SIGNS.items() if sign in context
    )
    return signs and f"\n\nIn this text, {signs}. Write the plain sign in a command or a file."


def _decision(reply: HookReply) -> Output:
    fields: Output = {"additionalContext": reply.context} if reply.context else {}
    if reply.denial:
        fields |= {"permissionDecision": "deny", "permissionDecisionReason": reply.denial}
    return fields


def _wrapped(event: HookEvent, fields: Output) -> Output:
    name = event.text("hook_event_name") or _EVENT_NAMES.get(event.name)
    return {"hookSpecificOutput": fields and {"hookEventName": name, **fields}}


def _claude_code(event: HookEvent, reply: HookReply) -> Output:
    """Codex reads the same."""
    return {**_wrapped(event, _decision(reply)), "systemMessage": reply.notice}


def _gemini(event: HookEvent, reply: HookReply) -> Output:
    denial = {"decision": "deny", "reason": reply.denial} if reply.denial else {}
    return {**_claude_code(event, HookReply(reply.context, notice=reply.notice)), **denial}


def _copilot(event: HookEvent, reply: HookReply) -> Output:
    return _decision(reply)


def _cursor(event: HookEvent, reply: HookReply) -> Output:
    if reply.denial:
        return {"permission": "deny", "agent_message": reply.denial, "user_message": reply.notice}
    goes_on = event.name == "prompt" and bool(reply.context)
    return {"continue": goes_on, "additional_context": reply.context}


def _opencode(event: HookEvent, reply: HookReply) -> Output:
    """For skillbook's own plugin."""
    return {"context": reply.context, "denial": reply.denial, "notice": reply.notice}


_FORMATS = {"gemini": _gemini, "copilot": _copilot, "cursor": _cursor, "opencode": _opencode}
