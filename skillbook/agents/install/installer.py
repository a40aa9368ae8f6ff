"""Register the server, set the hooks, write the gateway skill and link the best skills."""

import os
from pathlib import Path

from skillbook.agents.hooks.queue import queue_note, why_hooks_only_queue
from skillbook.agents.hosts import HOSTS, Host
from skillbook.agents.install import entries, gateway, permissions
from skillbook.agents.install.agent_setup import AgentSetup, InstallChange, InstallReport
from skillbook.agents.install.commands import Commands
from skillbook.agents.install.config_file import ConfigFile
from skillbook.agents.install.target import InstallChoices, InstallTarget
from skillbook.book import Book
from skillbook.errors import InvalidError, NotFoundError
from skillbook.git.runner import Git
from skillbook.links import folders as links
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK, find_book, is_above
from skillbook.store.store import Store


def install(
    target: InstallTarget,
    host: Host,
    book: Path | None,
    namespace: str | None,
    *,
    dry_run: bool = False,
) -> InstallReport:
    if not target.user_wide and target.top == Path.home().resolve():
        raise InvalidError("your home folder is no project; run this in one, or add --user")
    return _Installation(target, host, book, namespace, dry_run).run()


class _Installation(AgentSetup):
    def __init__(
        self,
        target: InstallTarget,
        host: Host,
        book: Path | None,
        namespace: str | None,
        dry_run: bool,
    ) -> None:
        super().__init__(target, host)
        self.report = InstallReport(host.name, target.scope, dry_run)
        # Running it again without options keeps the earlier choices.
        earlier = self.manifest.agents.get(host.name, InstallChoices(None))
        namespace = earlier.namespace if namespace is None else namespace or None
        self.installed = InstallChoices(self._book(book), namespace)

    def run(self) -> InstallReport:
        report, book = self.report, self.installed.book
        report.book = book
        self._note_what_is_there()
        self._put_servers()
        self._put_hooks()
        self._permit_tools()
        report.changes += self.file_changes()
        if book and not (book / CONFIG_FILE).exists():
            report.changes.insert(0, InstallChange("create", self.target.shown(book), "a new book"))
            if not report.dry_run:
                Book.init(book)
        store = Store(book) if book and (book / CONFIG_FILE).exists() else None
        if not report.dry_run:
            self._save(store)
        self._put_gateway(store)
        if store:
            self._put_links(store)
        self._add_notes(store)
        return report

    def _book(self, named: Path | None) -> Path | None:
        if named or os.environ.get("SKILLBOOK_BOOK"):
            return find_book(named)
        if earlier := self.installed_store():
            return earlier.root
        try:
            nearest = find_book()
        except NotFoundError:
            if self.target.repository:
                return self.target.repository.main_work_tree / HIDDEN_BOOK
            if self.target.user_wide:
                return None
            raise
        repository = None if self.target.user_wide else self.target.repository
        if repository and is_above(nearest, repository):
            return repository.main_work_tree / HIDDEN_BOOK
        # One project's lessons must not reach every other project unasked.
        in_project = nearest.name == HIDDEN_BOOK and nearest.parent != self.target.top
        private = self.target.user_wide and (in_project or why_hooks_only_queue(Book.open(nearest)))
        return None if private else nearest

    def _note_what_is_there(self) -> None:
        found, name_of = self.manifest.found_empty, self.target.name_of
        for file, keys in self.containers:
            if file.get(keys) in ({}, []):
                found.add(self.label(file, keys))
        if list(self.hooks_file.get(())) == [*entries.VERSION]:
            found.add(self.label(self.hooks_file, entries.VERSION))
        for file in self.files.values():
            if file.original is not None and file.is_blank:
                found.add(self.label(file))
        for folder in (self.places.skills, *(path.parent for path in self.files)):
            nearest = next(filter(Path.is_dir, (folder, *folder.parents)))
            if not os.listdir(nearest):
                found.add(name_of(nearest))

    def _put_servers(self) -> None:
        for place in self.places.servers:
            file = self.files[place.path]
            existing = entries.server_command(file, place)
            if existing is None or entries.is_own_server(existing):
                entries.put_server(file, place, self._commands(file).server)
            else:
                self._note(
                    f"{self.target.shown(place.path)} has a server named skillbook that starts in "
                    "another way, and it is kept. To have it replaced, remove it and install again."
                )

    def _put_hooks(self) -> None:
        commands = self._commands(self.hooks_file)
        for event, ours in self.host.hook_events.items():
            entries.put_hook(self.hooks_file, self.host, event, commands.hook(ours))
        if self.needs_approval and self.server_words():
            entries.add_to_list(self.hooks_file, entries.APPROVED, entries.NAME)

    def _permit_tools(self) -> None:
        """Not for a server that the user starts in another way, whose tools may be any."""
        permission = permissions.tool_permission(self)
        if not (permission and self.server_words()):
            if advice := permissions.BY_HAND.get(self.host.name):
                self._note(advice)
            return
        if not permission.is_given:
            permission.give()
            self.manifest.permitted.add(self.host.name)
        self.report.tools_permitted = permission.is_given
        if permission.is_given:
            self._note(
                f"{self.target.shown(permission.file.path)} permits {self.host.title} to call "
                "skillbook's own MCP tools without asking, so that it can propose what you teach "
                "it. They reach only the book."
            )

    def _commands(self, file: ConfigFile) -> Commands:
        shared = self._is_shared(file)
        commands = Commands.of(self.target, self.host.name, self.installed, shared=shared)
        shown = self.target.shown(file.path)
        if shared and commands.is_portable:
            self._note(f"Git sees {shown}, so it names `skillbook` alone: keep that on PATH.")
        elif shared:
            self._note(
                f"{shown} now holds a path of this machine, so do not commit that. To share it, "
                "put skillbook on PATH and the book in the project, and install again."
            )
        return commands

    def _is_shared(self, file: ConfigFile) -> bool:
        """A file that is new, or local by its name, stays out of git. Others may be committed."""
        if not (self.target.repository and file.target.is_relative_to(self.target.top)):
            return False
        git, name = Git(self.target.top), self.target.name_of(file.target)
        if git.fields("ls-files", "-z", "--", name):
            return True
        if file.original is None or ".local." in file.path.name:
            self.manifest.hidden.add(name)
            return False
        return git.attempt("check-ignore", "-q", "--", name, hooks=True).returncode != 0

    def _save(self, store: Store | None) -> None:
        earlier = self.installed_store()
        if earlier and (store is None or earlier.root != store.root):
            links.remove_agent(earlier, self.places.skills, self.host.name)
        if self.target.repository and not gateway.is_foreign(self.places.skills):
            self.manifest.hidden.add(
                self.target.name_of(self.places.skills.resolve() / gateway.NAME)
            )
        self.manifest.agents[self.host.name] = self.installed
        self.save_manifest()
        self.save_files()

    def _put_gateway(self, store: Store | None) -> None:
        skills = self.places.skills
        shown = self.target.shown(skills / gateway.NAME)
        if gateway.is_foreign(skills):
            return self._note(f"{shown} is a skill of your own, so no gateway skill is written.")
        action = "update" if gateway.is_present(skills) else "create"
        action = "keep" if gateway.is_current(skills) else action
        around = store if store and links.is_inside_book(store, skills) else None
        try:
            if action != "keep" and not self.report.dry_run:
                gateway.write(skills, around)
        except OSError:
            if not around:
                raise
            return self._note(f"{shown} is left out: inside the book it has to be a symbolic link.")
        return self.report.changes.append(InstallChange(action, shown, "gateway skill"))

    def _put_links(self, store: Store) -> None:
        skills, agent = self.places.skills, (self.host.name, self.installed.namespace)
        before, after = links.add_agent(
            store, skills, agent, self.target.top, dry_run=self.report.dry_run
        )
        for name in sorted(before | after):
            action = "remove" if name not in after else "keep" if name in before else "create"
            self.report.changes.append(
                InstallChange(action, self.target.shown(skills / name), "link")
            )

    def _add_notes(self, store: Store | None) -> None:
        if not self.installed.book:
            self._note("Each project's own book is used, so no skill is linked. --book names one.")
        if store and (note := queue_note(Book.open(store.root))):
            self._note(note)
        if {"claude-code", "copilot"} <= {*self.manifest.agents, self.host.name} and (
            self.host in (HOSTS["claude-code"], HOSTS["copilot"]) and not self.target.user_wide
        ):
            self._note(
                "Copilot CLI prefers .mcp.json, so its MCP calls here count as claude-code's."
            )

    def _note(self, text: str) -> None:
        if text not in self.report.notes:
            self.report.notes.append(text)
