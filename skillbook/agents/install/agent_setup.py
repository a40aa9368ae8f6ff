"""What `install` and `uninstall` share: one agent's files, and a report of changes."""

import contextlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.agents.hosts import Host
from skillbook.agents.install import entries
from skillbook.agents.install.commands import book_in
from skillbook.agents.install.config_file import ConfigFile
from skillbook.agents.install.jsonc import Keys
from skillbook.agents.install.plugin import PluginFile
from skillbook.agents.install.target import InstallTarget
from skillbook.errors import SkillbookError
from skillbook.git.excludes import exclude
from skillbook.store.locate import find_book
from skillbook.store.store import Store


class InstallChange(NamedTuple):
    action: str
    """`create`, `update`, `remove` or `keep`."""
    path: str
    what: str


@dataclass(slots=True)
class InstallReport:
    agent: str
    scope: str
    dry_run: bool
    book: Path | None = None
    changes: list[InstallChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    tools_permitted: bool = False
    """Whether the agent may now call skillbook's MCP tools without asking."""

    def to_dict(self) -> dict[str, Any]:
        return {**asdict(self), "changes": [change._asdict() for change in self.changes]}


class AgentSetup:
    """Every file is read and edited before any is written, so one bad file stops them all."""

    def __init__(self, target: InstallTarget, host: Host) -> None:
        self.target, self.host = target, host
        self.places = target.places(host)
        self.manifest = target.manifest()
        self.contents: dict[Path, list[str]] = {}
        """What each config file is for."""
        for place in self.places.servers:
            self.contents.setdefault(place.path, []).append("MCP server")
        self.contents.setdefault(self.places.hooks, []).append("hooks")
        self.files = {
            path: PluginFile(path) if path.suffix == ".js" else ConfigFile(path)
            for path in self.contents
        }
        self.hooks_file = self.files[self.places.hooks]
        named = (book_in(words, target.top) for words in self.server_words())
        self._book_in_config = next(filter(None, named), None)

    @property
    def needs_approval(self) -> bool:
        return self.host.name == "claude-code" and not self.target.user_wide

    @property
    def containers(self) -> list[tuple[ConfigFile, Keys]]:
        """The lists and tables that hold our entries, inner ones first."""
        found: list[tuple[ConfigFile, Keys]]
        found = [(self.files[place.path], (place.table,)) for place in self.places.servers]
        keys: list[Keys] = [("hooks", event) for event in self.host.hook_events]
        keys += [("hooks",), *[entries.APPROVED] * self.needs_approval]
        if self.host.name == "claude-code":
            keys += [entries.ALLOWED, entries.ALLOWED[:1]]
        return found + [(self.hooks_file, each) for each in keys]

    def label(self, file: ConfigFile, keys: Keys = ()) -> str:
        return "#".join((self.target.name_of(file.path), *map(str, keys)))

    def server_words(self) -> list[list[str]]:
        """The command of each server that we may have registered."""
        found = (entries.server_command(self.files[p.path], p) for p in self.places.servers)
        return [words for words in found if words and entries.is_own_server(words)]

    def hook_commands(self) -> dict[str, str]:
        """By the agent's name for each event."""
        file, events = self.hooks_file, self.host.hook_events
        return {event: line for event in events for _, line in entries.own_hooks(file, event)}

    def installed_store(self) -> Store | None:
        """The book of the last install, if it is still there."""
        installed = self.manifest.agents.get(self.host.name)
        with contextlib.suppress(SkillbookError):
            if book := installed.book if installed else self._book_in_config:
                return Store(find_book(book))
        return None

    def file_changes(self) -> list[InstallChange]:
        changes = []
        for path, file in self.files.items():
            if file.changed:
                file.refuse_if_unwritable()
            action = "remove" if file.deleted else "create" if file.original is None else "update"
            what = " and ".join(self.contents[path])
            changes.append(
                InstallChange(action if file.changed else "keep", self.target.shown(path), what)
            )
        return changes

    def save_files(self) -> None:
        for file in self.files.values():
            if file.changed:
                file.save()

    def save_manifest(self) -> None:
        if repository := self.target.repository:
            hidden = (self.target.top / name for name in self.manifest.hidden)
            exclude(repository, f"install {repository.git_dir.name}", hidden)
        self.target.keep(self.manifest)
