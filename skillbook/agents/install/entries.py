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

_HOOK_COMMAND = re.compile(r"""(?:^|[\s/\\'"])skillbook(?:\.exe)?['"]? hook \w""", re.I)
# Codex allows its last hook no more than 3 seconds.
_SECONDS = {"start": 15, "prompt": 15, "stop": 5, "end": 3}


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


def own_hooks(file: ConfigFile, event: str) -> Iterator[tuple[Keys, str]]:
    for number, group in enumerate(file.get(("hooks", event), [])):
        handlers = group.get("hooks") if isinstance(group, dict) else None
        for index, handler in enumerate(handlers if isinstance(handlers, list) else ()):
            command = str(handler.get("command")) if isinstance(handler, dict) else ""
            if _HOOK_COMMAND.search(command):
                yield ("hooks", event, number, "hooks", index), command


def put_hook(file: ConfigFile, host: Host, event: str, command: str) -> None:
    if found := next(own_hooks(file, host.events[event]), None):
        file.set((*found[0], "command"), command)
    else:
        timeout = _SECONDS[event] * host.ticks_per_second
        handler = {"type": "command", "command": command, "timeout": timeout}
        _append(file, ("hooks", host.events[event]), {"hooks": [handler]})


def remove_hooks(file: ConfigFile, host: Host) -> None:
    for event in host.events.values():
        for keys, _ in reversed(list(own_hooks(file, event))):
            alone = len(file.get(keys[:-1])) == 1
            file.remove(keys[:-2] if alone else keys)


def add_to_list(file: ConfigFile, keys: Keys, value: object) -> None:
    if value not in file.get(keys, []):
        _append(file, keys, value)


def remove_from_list(file: ConfigFile, keys: Keys, value: object) -> None:
    if value in file.get(keys, []):
        file.remove((*keys, file.get(keys).index(value)))


def _append(file: ConfigFile, keys: Keys, value: Any) -> None:
    file.set((*keys, len(file.get(keys, []))), value)
