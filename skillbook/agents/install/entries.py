"""Our entries in an agent's config: how they are found, written and taken out again."""

import re
from collections.abc import Iterator
from typing import Any

from skillbook.agents.hosts import Host, ServerFile
from skillbook.agents.install.config_file import ConfigFile
from skillbook.agents.install.jsonc import Keys

NAME = "skillbook"
APPROVED = ("enabledMcpjsonServers",)
"""Claude Code starts a project's server only if it is listed here."""
ALLOWED = ("permissions", "allow")
"""Claude Code asks about each tool call that no rule here covers."""
VERSION = ("version",)
"""Cursor and Copilot read no file of hooks without it."""

_HOOK_COMMAND = re.compile(r"""(?:^|[\s/\\'"])skillbook(?:\.exe)?['"]? hook \w""", re.I)
# Codex allows its last hook no more than 3 seconds.
_SECONDS = {"start": 15, "subagent": 15, "prompt": 15, "tool": 5, "result": 5, "stop": 5, "end": 3}


def server_command(file: ConfigFile, place: ServerFile) -> list[str] | None:
    """The words that start the server named skillbook; empty for one that is reached by URL."""
    entry = file.get((place.table, NAME))
    if entry is None:
        return None
    command = file.get((place.table, NAME, "command")) or []
    words = command if isinstance(command, list) else [command]
    return [str(word) for word in (*words, *file.get((place.table, NAME, "args"), []))]


def is_own_server(words: list[str] | None) -> bool:
    """Not one that the user reaches by URL, or starts through a container or a script."""
    program = words[: words.index("serve")] if words and "serve" in words else []
    named = bool(program) and re.search(r"(?:^|[/\\])skillbook(?:\.exe)?$", program[-1], re.I)
    return bool(named) and (len(program) == 1 or program[-2] == "-m")


def put_server(file: ConfigFile, place: ServerFile, words: list[str]) -> None:
    """What the user has added to the entry stays, and so does `--read-only`."""
    existing = server_command(file, place)
    words = [*words, *(word for word in existing or () if word == "--read-only")]
    launch: dict[str, Any] = {"command": words[0], "args": words[1:]}
    launch = {"command": words} if place.one_list else launch
    if existing is None:
        file.set((place.table, NAME), {**launch, **place.settings})
    for key, value in launch.items():
        file.set((place.table, NAME, key), value)
    for keys, value in missing_settings(file, place).items():
        file.set(keys, value)


def missing_settings(file: ConfigFile, place: ServerFile) -> dict[Keys, Any]:
    """What an older install did not write. The user's own `env_vars` stay."""
    missing: dict[Keys, Any] = {
        (key,): value for key, value in place.file_settings.items() if file.get((key,)) is None
    }
    if isinstance(wanted := place.settings.get("env_vars"), list):
        keys = (place.table, NAME, "env_vars")
        if absent := [name for name in wanted if name not in file.get(keys, [])]:
            missing[keys] = [*file.get(keys, []), *absent]
    return missing


def remove_server(file: ConfigFile, place: ServerFile) -> None:
    for key, value in place.file_settings.items():
        if file.get((key,)) == value:
            file.remove((key,))
    file.remove((place.table, NAME))


def own_hooks(file: ConfigFile, event: str) -> Iterator[tuple[Keys, str]]:
    for number, entry in enumerate(file.get(("hooks", event), [])):
        keys: Keys = ("hooks", event, number)
        group = entry.get("hooks") if isinstance(entry, dict) else None
        handlers = {keys: entry}
        if isinstance(group, list):
            handlers = {(*keys, "hooks", index): handler for index, handler in enumerate(group)}
        for place, handler in handlers.items():
            command = str(handler.get("command")) if isinstance(handler, dict) else ""
            if _HOOK_COMMAND.search(command):
                yield place, command


def put_hook(file: ConfigFile, host: Host, event: str, command: str) -> None:
    """The event has the agent's name for it."""
    if found := next(own_hooks(file, event), None):
        return file.set((*found[0], "command"), command)
    if not host.groups_hooks and file.get(VERSION) is None:
        file.set(VERSION, 1)
    timeout = _SECONDS[host.hook_events[event]] * host.ticks_per_second
    handler = {"type": "command", "command": command, "timeout": timeout}
    return _append(file, ("hooks", event), {"hooks": [handler]} if host.groups_hooks else handler)


def remove_hooks(file: ConfigFile, host: Host) -> None:
    for event in host.hook_events:
        for keys, _ in reversed(list(own_hooks(file, event))):
            is_whole_group = keys[-2] == "hooks" and len(file.get(keys[:-1])) == 1
            file.remove(keys[:-2] if is_whole_group else keys)


def add_to_list(file: ConfigFile, keys: Keys, value: object) -> None:
    if value not in file.get(keys, []):
        _append(file, keys, value)


def remove_from_list(file: ConfigFile, keys: Keys, value: object) -> None:
    if value in file.get(keys, []):
        file.remove((*keys, file.get(keys).index(value)))


def _append(file: ConfigFile, keys: Keys, value: Any) -> None:
    file.set((*keys, len(file.get(keys, []))), value)
