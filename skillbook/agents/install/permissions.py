"""Let an agent call skillbook's own MCP tools without asking each time."""

from typing import NamedTuple

from skillbook.agents.install import entries
from skillbook.agents.install.agent_setup import AgentSetup
from skillbook.agents.install.config_file import ConfigFile
from skillbook.agents.install.jsonc import Keys

_CLAUDE_RULE = f"mcp__{entries.NAME}"
_SERVER_SETTINGS = {"codex": ("default_tools_approval_mode", "approve"), "gemini": ("trust", True)}
# OpenCode asks about no MCP tool unless the user has told it to.
BY_HAND = {
    "cursor": "Cursor asks before it calls skillbook's tools. Add them to its MCP allowlist.",
    "copilot": "Copilot asks before it calls skillbook's tools. Allow them for good when it does, "
    "or start it with `--allow-tool skillbook`.",
}


class Permission(NamedTuple):
    file: ConfigFile
    keys: Keys
    value: object
    in_list: bool = False

    @property
    def is_given(self) -> bool:
        if self.in_list:
            return self.value in self.file.get(self.keys, [])
        return bool(self.file.get(self.keys) == self.value)

    def give(self) -> None:
        """A value that the user has set is theirs, and stays."""
        if self.in_list:
            entries.add_to_list(self.file, self.keys, self.value)
        elif self.file.get(self.keys) is None:
            self.file.set(self.keys, self.value)

    def withdraw(self) -> None:
        """A setting inside the server's entry goes when the entry does."""
        if self.in_list:
            entries.remove_from_list(self.file, self.keys, self.value)


def tool_permission(setup: AgentSetup) -> Permission | None:
    """None if the agent's files have no place for one."""
    places = setup.places
    if setup.host.name == "claude-code":
        return Permission(setup.hooks_file, entries.ALLOWED, _CLAUDE_RULE, in_list=True)
    if setup.host.name in _SERVER_SETTINGS:
        (key, value), server = _SERVER_SETTINGS[setup.host.name], places.servers[0]
        return Permission(setup.files[server.path], (server.table, entries.NAME, key), value)
    return None
