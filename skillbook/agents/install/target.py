"""Where an install goes, a project or the user's home, and the manifest that it leaves."""

import hashlib
import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from skillbook.agents.hosts import ConfigPaths, Host
from skillbook.files import write_atomically
from skillbook.git.repository import Repository, find_repository
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK


class InstallChoices(NamedTuple):
    book: Path | None
    """None: whichever book is nearest to the agent."""
    namespace: str | None = None


@dataclass(slots=True)
class InstallManifest:
    agents: dict[str, InstallChoices] = field(default_factory=dict)
    found_empty: set[str] = field(default_factory=set)
    """Folders, files and keys that were there already. `uninstall` clears other empties."""
    hidden: set[str] = field(default_factory=set)
    """What install made, and keeps out of `git status`."""
    permitted: set[str] = field(default_factory=set)
    """The agents for which install, and not the user, permitted skillbook's tools."""


@dataclass(frozen=True, slots=True)
class InstallTarget:
    top: Path
    user_wide: bool = False
    repository: Repository | None = None

    @classmethod
    def project(cls, folder: Path) -> "InstallTarget":
        """The repository around the folder, else the nearest folder with a book, else itself."""
        folder, home = folder.resolve(), Path.home().resolve()
        repository = find_repository(folder)
        if repository and repository.work_tree.name == HIDDEN_BOOK:
            return cls.project(repository.work_tree.parent)
        if repository and repository.work_tree != home:  # Dotfiles make no project.
            return cls(repository.work_tree, repository=repository)
        above = (place for place in (folder, *folder.parents) if place != home)
        return cls(next((p for p in above if (p / HIDDEN_BOOK / CONFIG_FILE).exists()), folder))

    @classmethod
    def user(cls) -> "InstallTarget":
        return cls(Path.home().resolve(), user_wide=True)

    @property
    def scope(self) -> str:
        return "user" if self.user_wide else "project"

    def places(self, host: Host) -> ConfigPaths:
        return host.for_user(self.top) if self.user_wide else host.in_project(self.top)

    def name_of(self, path: Path) -> str:
        """Relative where it can be, so that a manifest moves with its project."""
        return (path.relative_to(self.top) if path.is_relative_to(self.top) else path).as_posix()

    def shown(self, path: Path) -> str:
        return "~/" * (self.user_wide and path.is_relative_to(self.top)) + self.name_of(path)

    def manifest(self) -> InstallManifest:
        """Without one, `install` and `uninstall` still go by the config files."""
        try:
            saved = json.loads(self._manifest_file.read_bytes())
            agents = {
                name: InstallChoices(book and self.top / book, namespace)
                for name, (book, namespace) in saved["agents"].items()
            }
            permitted = set(saved.get("permitted", ()))
            return InstallManifest(
                agents, set(saved["found_empty"]), set(saved["hidden"]), permitted
            )
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            return InstallManifest()

    def keep(self, manifest: InstallManifest) -> None:
        agents = {
            name: [book and self.name_of(book), namespace]
            for name, (book, namespace) in manifest.agents.items()
        }
        lists = {
            key: sorted(getattr(manifest, key)) for key in ("found_empty", "hidden", "permitted")
        }
        if agents:
            write_atomically(
                self._manifest_file, json.dumps({"agents": agents, **lists}).encode(), durable=True
            )
        elif self._manifest_file.exists():
            self._manifest_file.unlink()
            above = Path(os.environ.get("XDG_STATE_HOME") or Path.home().resolve())
            self.remove_empty_folders(self._manifest_file.parent, manifest, above)

    def remove_empty_folders(
        self, folder: Path, manifest: InstallManifest, top: Path | None = None
    ) -> None:
        for place in (folder, *folder.parents):
            if place in (self.top, top) or self.name_of(place) in manifest.found_empty:
                return
            if place.is_symlink() or (place.exists() and os.listdir(place)):
                return
            if place.exists():
                place.rmdir()

    @property
    def _manifest_file(self) -> Path:
        if self.repository:
            return self.repository.git_dir / "skillbook" / "installed.json"
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home().resolve() / ".local/state")
        key = "user" if self.user_wide else hashlib.sha256(bytes(self.top)).hexdigest()[:16]
        return state / "skillbook" / f"installed-{key}.json"
