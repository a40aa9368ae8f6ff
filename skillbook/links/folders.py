"""Keep the book's best skills linked into the folders that agents list by themselves."""

import json
import logging
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path

import filelock

from skillbook.domain.ids import random_token
from skillbook.git.changes import Blob, write_blob
from skillbook.git.excludes import exclude
from skillbook.git.repository import find_repository
from skillbook.links import files
from skillbook.links.selection import LinkCandidate, best_that_fit, characters_left, link_candidate
from skillbook.recall.bundle import rejected_files
from skillbook.store.catalog import Catalog, CatalogEntry
from skillbook.store.store import LINKS_FILE, Store

_FEW_SKILLS = 20


@dataclass(slots=True)
class LinkedFolder:
    path: str
    """Relative to the book if they are in one project, so that they can move together."""
    agents: dict[str, str | None] = field(default_factory=dict)
    """Those that share the folder, with their namespaces."""
    chosen: list[LinkCandidate] = field(default_factory=list)
    room: int = 0
    key: str = field(default_factory=lambda: random_token(8))
    with_playbook: list[str] = field(default_factory=list)
    """The agents whose start hook has been seen to run."""

    def candidate(self, catalog: Catalog, entry: CatalogEntry) -> LinkCandidate | None:
        only_large = self.agents.keys() <= set(self.with_playbook)
        return link_candidate(catalog, entry, self.agents.values(), only_large=only_large)

    def place(self, store: Store) -> Path:
        return (store.root / self.path).resolve()

    def present(self, store: Store) -> set[str]:
        """The names that we linked and that are still ours."""
        place = self.place(store)
        return {c.name for c in self.chosen if files.is_ours(place / c.name, store.root)}


def refresh_links(store: Store, touched: Collection[str] | None = None) -> None:
    """Never raises. Given the IDs that a write `touched`, it reads only those if it can."""
    if (touched is not None and not touched) or not (store.local_folder / LINKS_FILE).exists():
        return
    few = touched if touched and len(touched) <= _FEW_SKILLS else None
    try:
        with _registry(store) as folders:
            catalog = Catalog(store.layout, store.parse_cache)
            for folder in folders:
                chosen = _updated_choice(store, catalog, folder, few) if few else None
                if chosen is None:
                    _link(store, folders, folder, choose(store, catalog, folder))
                elif _needs_linking(store, folder, chosen, few or ()):
                    _link(store, folders, folder, chosen)
                else:
                    folder.chosen = chosen
    except Exception as error:  # The write has landed, and must be reported as such.
        logging.getLogger("skillbook").warning(
            "the agents' links were not updated (%s); run `skillbook doctor`", error
        )


def note_playbook(store: Store, agent: str) -> None:
    """This agent's hook gives it the playbook, so its folder need not list short lessons again."""
    if any(agent in f.agents and agent not in f.with_playbook for f in _read(store)):
        with _registry(store) as folders:
            for folder in folders:
                if agent in folder.agents:
                    folder.with_playbook = sorted({*folder.with_playbook, agent})
    refresh_links(store)  # A pull or a new day may also have changed what is live.


def add_agent(
    store: Store, place: Path, agent: tuple[str, str | None], top: Path, *, dry_run: bool = False
) -> tuple[set[str], set[str]]:
    """`agent` is a name and a namespace. Gives the names that are linked before and after."""
    place = place.resolve()
    with nullcontext(_read(store)) if dry_run else _registry(store) as folders:
        folder = next((f for f in folders if f.place(store) == place), None)
        if folder is None:
            together = store.root.is_relative_to(top) and place.is_relative_to(top)
            folder = LinkedFolder(os.path.relpath(place, store.root) if together else str(place))
            folders.append(folder)
        folder.agents.update([agent])
        before, chosen = folder.present(store), choose(store, store.catalog(), folder)
        if not dry_run:
            place.mkdir(parents=True, exist_ok=True)
            _link(store, folders, folder, chosen)
        return before, _names(chosen)


def remove_agent(store: Store, place: Path, agent: str, *, dry_run: bool = False) -> set[str]:
    """The links go with the last agent that shares the folder. Gives the names of those."""
    gone: set[str] = set()
    with nullcontext(_read(store)) if dry_run else _registry(store) as folders:
        for folder in [f for f in folders if f.place(store) == place.resolve()]:
            folder.agents.pop(agent, None)
            folder.with_playbook = [name for name in folder.with_playbook if name != agent]
            chosen = choose(store, store.catalog(), folder) if folder.agents else []
            gone |= folder.present(store) - _names(chosen)
            if not dry_run:
                _link(store, folders, folder, chosen)
            if not folder.agents:
                folders.remove(folder)
    return gone


def linked_folder(store: Store, place: Path) -> LinkedFolder | None:
    return next((f for f in _read(store) if f.place(store) == place.resolve()), None)


def choose(store: Store, catalog: Catalog, folder: LinkedFolder) -> list[LinkCandidate]:
    """What belongs in the folder now. It also measures the folder's room again."""
    place = folder.place(store)
    # A link in the folder where new skills are made could stand in the way of one.
    if place == (store.root / store.layout.config.skills[0]).resolve():
        folder.room = 0
        return []
    others = _others(store, folder)
    folder.room = characters_left(place / name for name in sorted(others))
    entries = (entry for entry in catalog.entries.values() if entry.skill.name not in others)
    choices = (folder.candidate(catalog, entry) for entry in entries)
    chosen = best_that_fit(filter(None, choices), folder.room)
    # A link shows the whole folder. Only those chosen are searched, since that reads every file.
    return [c for c in chosen if not rejected_files(catalog, catalog.entries[c.id].skill)]


def is_inside_book(store: Store, place: Path) -> bool:
    roots = store.layout.live_roots
    return any(place.resolve().is_relative_to((store.root / root).resolve()) for root in roots)


def _updated_choice(
    store: Store, catalog: Catalog, folder: LinkedFolder, touched: Collection[str]
) -> list[LinkCandidate] | None:
    """None if a linked skill now ranks lower, since only the whole book knows the next in line."""
    chosen = {choice.id: choice for choice in folder.chosen}
    for skill_id in touched:
        found, old = catalog.find(skill_id), chosen.get(skill_id)
        new = folder.candidate(catalog, found[0]) if found else None
        if found and found[0].skill.state == "rejected":
            return None  # Any linked skill may have its wording.
        if new and not old and rejected_files(catalog, found[0].skill):
            continue
        if old and (new is None or new > old or new.name != old.name):
            return None
        if new and (old or not os.path.lexists(folder.place(store) / new.name)):
            chosen[skill_id] = new
    return best_that_fit(chosen.values(), folder.room)


def _needs_linking(
    store: Store, folder: LinkedFolder, chosen: list[LinkCandidate], touched: Collection[str]
) -> bool:
    """A link follows an edit by itself, and a copy does not."""
    if {c.folder for c in chosen} != {c.folder for c in folder.chosen}:
        return True
    return not all((folder.place(store) / c.name).is_symlink() for c in chosen if c.id in touched)


def _names(choices: list[LinkCandidate]) -> set[str]:
    return {choice.name for choice in choices}


def _others(store: Store, folder: LinkedFolder) -> set[str]:
    place = folder.place(store)
    return set(os.listdir(place) if place.is_dir() else ()) - folder.present(store)


def _link(
    store: Store, folders: list[LinkedFolder], folder: LinkedFolder, chosen: list[LinkCandidate]
) -> None:
    place, others = folder.place(store), _others(store, folder)
    if not place.is_dir():  # Deleted with its project, perhaps.
        chosen = []
    chosen = [choice for choice in chosen if choice.name not in others]
    old, new = _names(folder.chosen), _names(chosen)
    for name in old - new - others:
        files.remove(place / name)
    for name in old & others:
        logging.getLogger("skillbook").warning(
            "%s was changed by hand, so it is yours now and does not follow the book", place / name
        )
    # Noted before they are made, so that a kill leaves no link that is taken for the user's.
    folder.chosen = chosen
    if old != new and (repository := find_repository(place)):
        exclude(repository, f"links {folder.key}", (place / name for name in new))
    _write(store, folders)
    relative, may_copy = not os.path.isabs(folder.path), not is_inside_book(store, place)
    for choice in chosen:
        source = store.root / choice.folder
        files.put(place / choice.name, source, relative=relative, may_copy=may_copy)


@contextmanager
def _registry(store: Store) -> Iterator[list[LinkedFolder]]:
    """A lock of its own, so that a hook can refresh the links while a long write goes on."""
    store.local_folder.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(store.local_folder / "links.lock", timeout=10):
        folders = _read(store)
        yield folders
        _write(store, folders)


def _read(store: Store) -> list[LinkedFolder]:
    try:
        saved = json.loads((store.local_folder / LINKS_FILE).read_bytes())
        return [
            LinkedFolder(**{**f, "chosen": [LinkCandidate(*c) for c in f["chosen"]]}) for f in saved
        ]
    except (FileNotFoundError, ValueError, TypeError, KeyError):
        return []  # `doctor` notices, and `install` starts it again.


def _write(store: Store, folders: list[LinkedFolder]) -> None:
    file, data = store.local_folder / LINKS_FILE, json.dumps(list(map(asdict, folders))).encode()
    if not folders:
        file.unlink(missing_ok=True)
    elif not file.exists() or file.read_bytes() != data:
        write_blob(store.local_folder, LINKS_FILE, Blob(data))
