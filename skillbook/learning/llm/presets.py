"""Claude Code, Codex and Gemini CLI as plain models, on the user's own login.

A trace is untrusted text, so the agent gets no tools and attaches no files. It also runs no hooks
and keeps no transcript, or skillbook would go on to learn from its own reflections.
"""

import json
import os
import re
import tomllib
import uuid
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.files import write_atomically
from skillbook.learning.llm.interface import Reply
from skillbook.learning.llm.process import NO_HOOKS, FinishedProcess, run_command
from skillbook.learning.llm.spec import ModelSpec
from skillbook.store.locate import state_folder

# In place of the agent's own instructions for coding, which are most of what a call would cost.
_INSTRUCTIONS = "Follow the instructions at the start of the message. Use no tools."
_CODEX_FEATURES_OFF = (
    *("shell_tool", "hooks", "multi_agent", "goals", "view_image", "sleep_tool", "apps"),
    *("plugins", "browser_use", "computer_use", "image_generation", "memories"),
    "unbounded_connection_retries",
)
_CODEX_SETTINGS = (
    *(f"features.{name}=false" for name in _CODEX_FEATURES_OFF),
    *("agents.enabled=false", 'web_search="disabled"', 'approval_policy="never"', "notify=[]"),
    *("skills.include_instructions=false", 'developer_instructions=""'),
    *("include_permissions_instructions=false", "include_environment_context=false"),
)
_GEMINI_SETTINGS = {
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "context": {"includeDirectoryTree": False},
}
_GEMINI_POLICY = '[[rule]]\ntoolName = "*"\ndecision = "deny"\npriority = 999\n'
_GEMINI_LOGIN_FAILED = 41


class AgentAnswer(NamedTuple):
    finished: FinishedProcess
    reply: Reply
    error: str | None = None
    """In the agent's words."""
    status: int | None = None
    """The HTTP status behind the error, if the agent gives it."""


class Preset(NamedTuple):
    program: str
    how_to_log_in: str
    ask: Callable[[str, ModelSpec, str, Path], AgentAnswer]
    """Takes the program's path, the model, the prompt and an empty folder."""


def _ask_claude(program: str, spec: ModelSpec, prompt: str, empty: Path) -> AgentAnswer:
    command = [
        *(program, "-p", "--output-format", "json", "--tools", "", "--strict-mcp-config"),
        *("--safe-mode", "--settings", '{"disableAllHooks":true}', "--no-session-persistence"),
        *("--system-prompt", _INSTRUCTIONS, *_model_option(spec)),
    ]
    # By itself it retries a refused key for minutes, and attaches any file that follows an @.
    variables = {**NO_HOOKS, "CLAUDE_CODE_MAX_RETRIES": "0", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1"}
    finished = run_command(command, prompt, spec.timeout, variables, str(empty))
    result = next((e for e in _events(finished.stdout) if e.get("type") == "result"), {})
    usage, text = result.get("usage") or {}, str(result.get("result") or "")
    read = sum(count or 0 for name, count in usage.items() if name.endswith("input_tokens"))
    reply = Reply(text, read, usage.get("output_tokens", 0), result.get("total_cost_usd"))
    error = (text or finished.last_words) if result.get("is_error") else None
    return AgentAnswer(finished, reply, error, result.get("api_error_status"))


def _ask_codex(program: str, spec: ModelSpec, prompt: str, empty: Path) -> AgentAnswer:
    """The user's config stays in force, because it may name a company's `model_provider`."""
    instructions = empty / "instructions.md"
    instructions.write_text(_INSTRUCTIONS, encoding="utf-8")
    servers = ",".join(f"{_toml_text(name)}={{enabled=false}}" for name in _codex_servers())
    settings = (
        *_CODEX_SETTINGS,
        f"model_instructions_file={_toml_text(str(instructions))}",
        f"mcp_servers={{{servers}}}",
    )
    command = [
        *(program, "exec", "--json", "--ephemeral", "--skip-git-repo-check"),
        *("--sandbox", "read-only", *(word for each in settings for word in ("-c", each))),
        *(*_model_option(spec), "-"),
    ]
    finished = run_command(command, prompt, spec.timeout, NO_HOOKS, str(empty))
    text, usage, error = "", {}, None
    for event in _events(finished.stdout):
        match event:
            case {"type": "item.completed", "item": {"type": "agent_message", "text": str(said)}}:
                text = said
            case {"type": "turn.completed", "usage": dict(counted)}:
                usage = counted
            case {"type": "turn.failed", "error": {"message": str(message)}}:
                error = message
    status = re.search(r"\bstatus:? (\d{3})\b", error or "")
    reply = Reply(text, usage.get("input_tokens", 0), usage.get("output_tokens", 0))
    return AgentAnswer(finished, reply, error, int(status[1]) if status else None)


def _codex_servers() -> list[str]:
    config = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex") / "config.toml"
    with suppress(OSError, ValueError):  # Codex itself reports a config that it cannot read.
        return list(tomllib.loads(config.read_text(encoding="utf-8-sig")).get("mcp_servers", ()))
    return []


def _toml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _ask_gemini(program: str, spec: ModelSpec, prompt: str, empty: Path) -> AgentAnswer:
    # Gemini CLI registers every folder that it runs in, so all calls share this one.
    folder, session = state_folder() / "skillbook-model", str(uuid.uuid4())
    write_atomically(folder / ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS).encode())
    (empty / "policy.toml").write_text(_GEMINI_POLICY, encoding="utf-8")
    (empty / "instructions.md").write_text(_INSTRUCTIONS, encoding="utf-8")
    command = [
        *(program, "--output-format", "json", "--extensions", "none", "--session-id", session),
        *("--allowed-mcp-server-names", "none", "--policy", str(empty / "policy.toml")),
        *(*_model_option(spec), "--prompt", ""),
    ]
    variables = {
        **NO_HOOKS,
        "GEMINI_CLI_TRUST_WORKSPACE": "true",  # Otherwise the folder's settings are not read.
        "GEMINI_SYSTEM_MD": str(empty / "instructions.md"),
        "NO_COLOR": "1",
        "NO_BROWSER": "true",  # A lapsed login must fail, not open a page behind the user's back.
    }
    try:
        # It takes whatever follows a bare @ for a file to attach.
        escaped = prompt.replace("@", r"\@")
        finished = run_command(command, escaped, spec.timeout, variables, str(folder))
    finally:
        _delete_gemini_session(session)
    return _gemini_answer(finished)


def _gemini_answer(finished: FinishedProcess) -> AgentAnswer:
    events = (*_events(finished.stdout), *_events(finished.stderr))
    result = next((e for e in events if "response" in e or "error" in e), {})
    models = (result.get("stats") or {}).get("models") or {}
    counts = [model.get("tokens") or {} for model in models.values()]
    reply = Reply(
        re.sub(r"\\{1,2}@", "@", str(result.get("response") or "")),
        sum(count.get("prompt", 0) for count in counts),
        sum(count.get("candidates", 0) + count.get("thoughts", 0) for count in counts),
    )
    failure = result.get("error")
    failure = failure if isinstance(failure, dict) else {"message": failure}
    error = str(failure["message"]) if failure.get("message") else None
    status = 401 if finished.code == _GEMINI_LOGIN_FAILED else failure.get("code")
    return AgentAnswer(finished, reply, error, status if isinstance(status, int) else None)


def _delete_gemini_session(session: str) -> None:
    """Gemini CLI has no switch against saving it."""
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    for file in home.glob(f".gemini/tmp/skillbook-model*/chats/session-*-{session[:8]}.json*"):
        file.unlink(missing_ok=True)


def _model_option(spec: ModelSpec) -> tuple[str, ...]:
    return ("--model", spec.name) if spec.name else ()


def _events(output: str) -> Iterator[dict[str, Any]]:
    """The JSON objects that start a line. Between them are notices, such as one of an update."""
    decoder = json.JSONDecoder()
    for start in re.finditer(r"(?m)^[{\[]", output):
        with suppress(ValueError):
            value = decoder.raw_decode(output, start.start())[0]
            values = value if isinstance(value, list) else [value]
            yield from (event for event in values if isinstance(event, dict))


PRESETS = {
    "claude": Preset("claude", "run `claude` and type /login", _ask_claude),
    "codex": Preset("codex", "run `codex login`", _ask_codex),
    "gemini-cli": Preset("gemini", "run `gemini` and sign in", _ask_gemini),
}
