"""Where each agent keeps its MCP servers, its hooks and its skills."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_STDIO = {"type": "stdio"}
_COPILOT = {"type": "stdio", "tools": ["*"]}


class ServerFile(NamedTuple):
    path: Path
    table: str = "mcpServers"
    settings: Mapping[str, object] = _STDIO
    """Beside the command. Some agents would wait only 5 or 10 seconds for a server to start."""
    one_list: bool = False
    """The program and its arguments are one list."""


class Places(NamedTuple):
    servers: tuple[ServerFile, ...]
    skills: Path
    hooks: Path | None = None


class Host(NamedTuple):
    name: str
    title: str
    next_step: str
    """What the agent itself asks before it uses a project's config."""
    events: Mapping[str, str] = {}
    """Our names for hook events, and the agent's."""
    ticks_per_second: int = 1
    """The unit of a hook's time-out."""
    model: str | None = None
    """The agent's program, which is also its name as a model."""

    def in_project(self, top: Path) -> Places:
        shared = top / ".agents/skills"
        return {
            "claude-code": Places(
                (ServerFile(top / ".mcp.json"),),
                top / ".claude/skills",
                top / ".claude/settings.local.json",
            ),
            "codex": _codex(top / ".codex", shared),
            "cursor": Places((ServerFile(top / ".cursor/mcp.json"),), shared),
            "gemini": _gemini(top / ".gemini", shared),
            "copilot": Places(
                (
                    ServerFile(top / ".github/mcp.json", settings=_COPILOT),
                    ServerFile(top / ".vscode/mcp.json", "servers"),
                ),
                shared,
            ),
            "opencode": _opencode(top, shared),
        }[self.name]

    def for_user(self, home: Path) -> Places:
        shared = home / ".agents/skills"
        claude = _folder("CLAUDE_CONFIG_DIR", home / ".claude")
        copilot = _folder("COPILOT_HOME", home / ".copilot")
        return {
            "claude-code": Places(
                (ServerFile(_folder("CLAUDE_CONFIG_DIR", home) / ".claude.json"),),
                claude / "skills",
                claude / "settings.json",
            ),
            "codex": _codex(_folder("CODEX_HOME", home / ".codex"), shared),
            "cursor": Places((ServerFile(home / ".cursor/mcp.json"),), shared),
            "gemini": _gemini(
                _folder("GEMINI_CLI_HOME", home) / ".gemini",
                _folder("GEMINI_CLI_HOME", home) / ".agents/skills",
            ),
            "copilot": Places(
                (ServerFile(copilot / "mcp-config.json", settings=_COPILOT),), shared
            ),
            "opencode": _opencode(
                _folder("XDG_CONFIG_HOME", home / ".config") / "opencode", shared
            ),
        }[self.name]


def _codex(folder: Path, skills: Path) -> Places:
    server = ServerFile(folder / "config.toml", "mcp_servers", {"startup_timeout_sec": 30})
    return Places((server,), skills, folder / "hooks.json")


def _gemini(folder: Path, skills: Path) -> Places:
    settings = folder / "settings.json"
    return Places((ServerFile(settings, settings={"timeout": 600_000}),), skills, settings)


def _opencode(folder: Path, skills: Path) -> Places:
    name = "opencode.jsonc" if (folder / "opencode.jsonc").exists() else "opencode.json"
    server = ServerFile(folder / name, "mcp", {"type": "local", "timeout": 60_000}, one_list=True)
    return Places((server,), skills)


def _folder(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


_EVENTS = {
    "start": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stop": "Stop",
    "end": "SessionEnd",
}
HOSTS = {
    host.name: host
    for host in (
        Host("claude-code", "Claude Code", "trust the folder if it asks", _EVENTS, model="claude"),
        Host(
            "codex",
            "Codex",
            "trust the folder, and then the hooks with /hooks",
            _EVENTS,
            model="codex",
        ),
        Host("cursor", "Cursor", "enable the server in its MCP settings"),
        Host(
            "gemini",
            "Gemini CLI",
            "trust the folder if it asks",
            {**_EVENTS, "prompt": "BeforeAgent", "stop": "AfterAgent"},
            ticks_per_second=1000,
            model="gemini",
        ),
        Host("copilot", "Copilot", "trust the folder if it asks"),
        Host("opencode", "OpenCode", "see the server with `opencode mcp list`"),
    )
}
