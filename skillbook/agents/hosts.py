"""Where each agent keeps its MCP servers, its hooks and its skills."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillbook.agents.hooks.duplicates import PROJECT_HOOKS

_STDIO = {"type": "stdio"}
_COPILOT = {"type": "stdio", "tools": ["*"]}
# Codex passes these to a server only if they are named. They find the book, settings and caches.
_CODEX_VARIABLES = [
    *("SKILLBOOK_BOOK", "SKILLBOOK_NAMESPACE", "SKILLBOOK_EMBEDDER"),
    *("XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_STATE_HOME"),
    *("HF_HOME", "HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_ENDPOINT"),
    *("HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE"),
]


class ServerFile(NamedTuple):
    path: Path
    table: str = "mcpServers"
    settings: Mapping[str, object] = _STDIO
    """Beside the command. Some agents would wait only 5 or 10 seconds for a server to start."""
    one_list: bool = False
    """The program and its arguments are one list."""
    file_settings: Mapping[str, object] = {}
    """At the top of the file, unless the user has set them."""


class ConfigPaths(NamedTuple):
    servers: tuple[ServerFile, ...]
    skills: Path
    hooks: Path


class Host(NamedTuple):
    name: str
    title: str
    next_step: str
    """What the agent itself asks before it uses a project's config."""
    events: Mapping[str, str]
    """Our names for hook events, and the agent's."""
    failure_event: str | None = None
    """What the agent sends in place of its `result` event when a tool has failed."""
    groups_hooks: bool = True
    """An event lists groups of hooks. Otherwise it lists hooks, and the file has a `version`."""
    ticks_per_second: int = 1
    """The unit of a hook's time-out."""
    model: str | None = None
    """The agent's program, which is also its name as a model."""

    @property
    def hook_events(self) -> dict[str, str]:
        """Each of the agent's events that gets a hook, and our name for it."""
        failure = {self.failure_event: "result"} if self.failure_event else {}
        return {theirs: ours for ours, theirs in self.events.items()} | failure

    def in_project(self, top: Path) -> ConfigPaths:
        shared, hooks = top / ".agents/skills", top / PROJECT_HOOKS[self.name]
        return {
            "claude-code": ConfigPaths(
                (ServerFile(top / ".mcp.json"),), top / ".claude/skills", hooks
            ),
            "codex": _codex(top / ".codex", shared),
            "cursor": ConfigPaths((ServerFile(top / ".cursor/mcp.json"),), shared, hooks),
            "gemini": _gemini(top / ".gemini", shared),
            "copilot": ConfigPaths(
                (
                    ServerFile(top / ".github/mcp.json", settings=_COPILOT),
                    ServerFile(top / ".vscode/mcp.json", "servers"),
                ),
                shared,
                hooks,
            ),
            "opencode": _opencode(top, shared, hooks),
        }[self.name]

    def for_user(self, home: Path) -> ConfigPaths:
        shared = home / ".agents/skills"
        claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
        copilot = _folder("COPILOT_HOME", home / ".copilot")
        opencode = _folder("XDG_CONFIG_HOME", home / ".config") / "opencode"
        return {
            "claude-code": ConfigPaths(
                (ServerFile(_folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"),),
                claude / "skills",
                claude / "settings.json",
            ),
            "codex": _codex(_folder("CODEX_HOME", home / ".codex"), shared),
            "cursor": ConfigPaths(
                (ServerFile(home / ".cursor/mcp.json"),), shared, home / ".cursor/hooks.json"
            ),
            "gemini": _gemini(
                _folder("GEMINI_CLI_HOME", home) / ".gemini",
                _folder("GEMINI_CLI_HOME", home) / ".agents/skills",
            ),
            "copilot": ConfigPaths(
                (ServerFile(copilot / "mcp-config.json", settings=_COPILOT),),
                shared,
                copilot / "hooks/skillbook.json",
            ),
            "opencode": _opencode(opencode, shared, opencode / "plugins/skillbook.js"),
        }[self.name]


def _codex(folder: Path, skills: Path) -> ConfigPaths:
    settings = {"startup_timeout_sec": 30, "env_vars": _CODEX_VARIABLES}
    # By itself Codex waits a second for the tools. With `required` on the server it would wait too,
    # but refuse to start once the program is gone. `uninstall` knows our number from the user's.
    wait = {"mcp_optional_startup_grace_ms": 9_900}
    server = ServerFile(folder / "config.toml", "mcp_servers", settings, file_settings=wait)
    return ConfigPaths((server,), skills, folder / "hooks.json")


def _gemini(folder: Path, skills: Path) -> ConfigPaths:
    settings = folder / "settings.json"
    return ConfigPaths((ServerFile(settings, settings={"timeout": 600_000}),), skills, settings)


def _opencode(folder: Path, skills: Path, plugin: Path) -> ConfigPaths:
    name = "opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"
    server = ServerFile(folder / name, "mcp", {"type": "local", "timeout": 60_000}, one_list=True)
    return ConfigPaths((server,), skills, plugin)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


_EVENTS = {
    "start": "SessionStart",
    "subagent": "SubagentStart",
    "prompt": "UserPromptSubmit",
    "tool": "PreToolUse",
    "result": "PostToolUse",
    "stop": "Stop",
    "end": "SessionEnd",
}
_CURSOR_EVENTS = {
    "start": "sessionStart",
    "prompt": "beforeSubmitPrompt",
    "tool": "preToolUse",
    "result": "postToolUse",
    "stop": "stop",
    "end": "sessionEnd",
}
_GEMINI_EVENTS = {
    "start": "SessionStart",
    "prompt": "BeforeAgent",
    "tool": "BeforeTool",
    "result": "AfterTool",
    "stop": "AfterAgent",
    "end": "SessionEnd",
}
_TRUST = "trust the folder if it asks"
HOSTS = {
    host.name: host
    for host in (
        Host("claude-code", "Claude Code", _TRUST, _EVENTS, "PostToolUseFailure", model="claude"),
        Host(
            "codex",
            "Codex",
            "trust the folder, and then the hooks with /hooks",
            _EVENTS,
            model="codex",
        ),
        Host(
            "cursor",
            "Cursor",
            "enable the server in its MCP settings",
            _CURSOR_EVENTS,
            "postToolUseFailure",
            groups_hooks=False,
        ),
        Host("gemini", "Gemini CLI", _TRUST, _GEMINI_EVENTS, ticks_per_second=1000, model="gemini"),
        Host("copilot", "Copilot", _TRUST, _EVENTS, "PostToolUseFailure", groups_hooks=False),
        Host(
            "opencode",
            "OpenCode",
            "see the server with `opencode mcp list`",
            {name: name for name in _EVENTS},  # Our plugin has our own names.
            groups_hooks=False,
        ),
    )
}
