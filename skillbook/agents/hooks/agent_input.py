"""Read what each agent sends to a hook."""

import json
import re

Sent = dict[str, object]


def text_in(sent: Sent, *keys: str) -> str:
    """The first of these that holds text."""
    return next((value for key in keys if isinstance(value := sent.get(key), str) and value), "")


def running_agent(installed_for: str, sent: Sent) -> str:
    """Cursor and Copilot also run the hooks that were installed for Claude Code."""
    if installed_for != "claude-code":
        return installed_for
    if "cursor_version" in sent:
        return "cursor"
    transcript = text_in(sent, "transcript_path", "transcriptPath").lower()
    copilots = not transcript or "copilot" in transcript or transcript.endswith("events.jsonl")
    return "copilot" if "timestamp" in sent and copilots else installed_for


def working_folder(sent: Sent) -> str:
    roots = sent.get("workspace_roots")  # Cursor gives `cwd` only with a tool call.
    return text_in(sent, "cwd") or (str(roots[0]) if isinstance(roots, list) and roots else "")


def typed_prompt(sent: Sent) -> str:
    """Gemini CLI puts what the start hook said in front of the person's words."""
    prompt = text_in(sent, "prompt")
    if prompt.startswith("<hook_context>"):
        return prompt.partition("</hook_context>")[2].lstrip()
    return prompt


def tool_arguments(sent: Sent) -> Sent:
    """A patch may come as bare text."""
    given = sent.get("tool_input")
    return _object(given) or ({"input": given} if given and isinstance(given, str) else {})


def tool_result(agent: str, sent: Sent) -> tuple[str, bool | None]:
    """A tool's output, and whether it failed, which is None if the agent does not say."""
    if error := text_in(sent, "error", "error_message"):
        return error, True
    if agent == "gemini":
        return _gemini_result(_object(sent.get("tool_response")))
    if agent == "copilot" and "tool_result" in sent:
        return _copilot_result(_object(sent["tool_result"]))
    response = sent.get("tool_response")
    if agent == "cursor":
        response = _object(sent.get("tool_output")) or sent.get("tool_output")
    if not isinstance(response, dict):
        # Claude Code has another event for a failure. Codex gives the output alone.
        return _text(response), False if agent == "claude-code" else None
    printed = (text_in(response, key) for key in ("stdout", "stderr", "output"))
    parts = response.get("content")  # A file's content is a string, and is no output.
    text = _text(parts) if isinstance(parts, list) else "\n".join(filter(None, printed))
    return text, any(response.get(key) for key in ("exitCode", "isError", "interrupted"))


def _gemini_result(response: Sent) -> tuple[str, bool]:
    if error := text_in(_object(response.get("error")), "message"):
        return error, True
    text = _text(response.get("llmContent"))
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    if not text.startswith("Output: "):
        return text, False
    lines = text.removeprefix("Output: ").split("\n")
    failed = False
    for label in ("Process Group PGID: ", "Background PIDs: ", "Signal: ", "Exit Code: "):
        if len(lines) > 1 and lines[-1].startswith(label):
            failed |= label in ("Signal: ", "Exit Code: ") and lines[-1] != "Exit Code: 0"
            lines.pop()
    return "" if lines == ["(empty)"] else "\n".join(lines), failed


def _copilot_result(result: Sent) -> tuple[str, bool]:
    text = text_in(result, "text_result_for_llm")
    output, _, last_line = text.rpartition("\n")
    if status := re.fullmatch(r"<.* with exit code (-?\d+)>", last_line[:200]):
        return output, status[1] != "0"
    return text, result.get("result_type", "success") != "success"


def _text(content: object) -> str:
    """Of a string, or of a list of parts."""
    if isinstance(content, list):
        return "\n".join(text_in(part, "text") for part in content if isinstance(part, dict))
    return content if isinstance(content, str) else ""


def _object(value: object) -> Sent:
    """Cursor and Copilot send some objects as JSON inside a string."""
    if isinstance(value, str) and value.startswith("{"):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return {}
    return value if isinstance(value, dict) else {}
