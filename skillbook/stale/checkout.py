"""Decide which of the paths and scripts that a lesson names are gone from one checkout."""

import logging
import os
import posixpath
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import replace
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from skillbook.domain.skill import Skill
from skillbook.domain.stale import StaleReference
from skillbook.errors import GitError
from skillbook.git.repository import Repository, find_repository
from skillbook.stale.history import (
    ProjectHistory,
    Removed,
    history_file,
    history_stamp,
    keep_history,
    kept_history,
    read_history,
)
from skillbook.stale.mentions import Mention, mentions_in
from skillbook.stale.scripts import PROGRAM, Scripts, removed_scripts, runner_of, scripts_in
from skillbook.store.locate import project_of
from skillbook.store.store import Store

# A file with a folder or with a name of several words, but no placeholder or skill's own file.
_DISTINCTIVE = re.compile(r"(?!path/to/|scripts/|references/|assets/).*(?:[/_-]|[a-z][A-Z]).*\.\w+")


class ProjectCheckout:
    """One look at a checkout. Git is started only if a lesson names something that is not there."""

    def __init__(
        self,
        repository: Repository,
        folder: Path,
        books: Mapping[str, Path],
        *,
        asks_git: bool = True,
    ) -> None:
        """Paths start at `folder` or at the top. Without `asks_git`, the kept history must do.

        `books` has the folder from which the skills' own paths start, for each layer.
        """
        self._books = books
        self.repository, self._asks_git = repository, asks_git
        inner = folder.relative_to(repository.work_tree).as_posix()
        self._tops = {"", "" if inner == "." else inner}
        self._scripts: dict[str, Scripts | None] = {}
        self._folders: dict[str, list[str]] = {}
        self.looked_at: dict[str, bool] = {}
        """For the last skill, each file that decided, and whether its content did."""
        self._is_behind = False
        self.needs_git = False
        """The kept history is old, and a newer one may say more about some skill."""

    @cached_property
    def history(self) -> ProjectHistory:
        known = kept_history(self.repository)
        is_old = known.stamp != history_stamp(self.repository)
        self._is_behind = is_old and not self._asks_git
        if is_old and self._asks_git:
            try:
                known = read_history(self.repository, known)
                keep_history(self.repository, known)
            except GitError as error:
                logging.getLogger("skillbook").warning("stale lessons may be unmarked: %s", error)
        return known

    def marked(self, skill: Skill) -> Skill:
        stale = self.stale_in(skill) if skill.state == "live" else ()
        return replace(skill, stale=stale) if stale else skill

    def stale_in(self, skill: Skill) -> tuple[StaleReference, ...]:
        self.looked_at = {}
        advised, warned_of = mentions_in(skill.body)
        found: dict[tuple[str, str], StaleReference] = {}
        for one in (*advised, *warned_of):
            stale = self._script(one, skill.body) if one.runner else self._path(one, skill.body)
            if not stale or (stale.kind == "path" and self._is_bundled(skill, one.name)):
                continue
            # A lesson that gives the new name too is about the change.
            names = {other.name.removeprefix(PROGRAM) for other in (*advised, *warned_of)}
            if (stale.new_name or one in advised) and stale.new_name not in names:
                found.setdefault((stale.kind, stale.name), stale)
        lacks_name = any(not stale.new_name for stale in found.values())
        if self._is_behind and (lacks_name or not self.history.stamp) and (advised or warned_of):
            self.needs_git = True
            self.looked_at[str(history_file(self.repository))] = True
        return tuple(found.values())

    def _is_bundled(self, skill: Skill, name: str) -> bool:
        return os.path.lexists((self._books.get(skill.layer, Path()) / skill.path).parent / name)

    def _path(self, mention: Mention, text: str) -> StaleReference | None:
        name = mention.name.replace("\\", "/")
        if any(self._exists(posixpath.join(top, name)) for top in self._tops):
            return None
        if name not in self._folders:
            self._folders[name] = list(dict.fromkeys(_folders_with(self.history.files, name)))
        folder = self._lacking(
            mention, text, self._folders[name], lambda at: self._has(posixpath.join(at, name))
        )
        if folder is None:
            return None
        path = posixpath.join(folder, name)
        new = _followed(path, self._moved, self._has)
        # An example's `main.py`, or a skill's `references/a.md`, is the end of many an old path.
        is_guess = folder not in self._tops and not _is_named(folder, mention, text)
        if is_guess and not (new and _DISTINCTIVE.fullmatch(name)):
            return None
        new = new and new.removeprefix(f"{folder}/")
        separator = "\\" if "\\" in mention.name else "/"
        return StaleReference(mention.name, "path", path, new and new.replace("/", separator))

    def _script(self, mention: Mention, text: str) -> StaleReference | None:
        name, files = mention.name, self._files_by_script.get((mention.runner, mention.name), {})
        folder = self._lacking(mention, text, files, lambda at: self._defines(mention, at, name))
        if folder is None:
            return None
        file = files[folder]
        edits = removed_scripts(self.history.scripts.get(file, {}), self._read(file) or {})
        new = _followed(
            name,
            lambda old: edits.get(old) or self._removed.get(f"{file}\0{old}"),
            lambda new: self._defines(mention, folder, new),
        )
        new = new and new.removeprefix(PROGRAM)
        return StaleReference(name.removeprefix(PROGRAM), "script", file, new)

    def _lacking(
        self, mention: Mention, text: str, had: Collection[str], has: Callable[[str], bool]
    ) -> str | None:
        """Of the folders that ever had the thing, the one that the lesson means, if it lacks it."""
        named = [at for at in had if at not in self._tops and _is_named(at, mention, text)]
        tops = [at for at in had if at in self._tops]
        meant = (named if mention.runner and not mention.from_top else []) or tops + named
        if not meant:
            return None if any(map(has, had)) else next(iter(had), None)
        if any(map(has, meant)):
            return None
        # What several packages have, such as `src/index.ts`, is a convention and not one file.
        is_convention = not (mention.from_top or named) and sum(map(has, had)) > 1
        return None if is_convention else meant[0]

    def _exists(self, path: str) -> bool:
        file = f"{self.repository.work_tree}/{path}"
        self.looked_at.setdefault(file, False)
        return os.path.lexists(file)

    def _has(self, path: str) -> bool:
        known = self.history
        unseen = f"\n{path}\n" in known.left_out or f"\n{path}/" in known.left_out
        return self._exists(path) or unseen or path.startswith(tuple(known.submodules))

    @cached_property
    def _removed(self) -> Removed:
        committed = self.history.committed
        return committed | {k: v or committed.get(k, "") for k, v in self.history.recent.items()}

    def _moved(self, path: str) -> str | None:
        """A folder has moved to where most of its files went."""
        if self._removed.get(path):
            return self._removed[path]
        inside = (old for old in self._removed if old.startswith(f"{path}/") and "\0" not in old)
        moves = [(old[len(path) :], self._removed[old]) for old in inside if self._removed[old]]
        places = Counter(new.removesuffix(rest) for rest, new in moves if new.endswith(rest))
        return next((at for at, files in places.items() if files * 2 > len(moves)), None)

    @cached_property
    def _files_by_script(self) -> dict[tuple[str | None, str], dict[str, str]]:
        """For each runner and name, the file that has or had it in each folder."""
        removed = (key.split("\0") for key in self._removed if "\0" in key)
        present = ([file, name] for file, names in self.history.scripts.items() for name in names)
        found: dict[tuple[str | None, str], dict[str, str]] = {}
        for file, name, *_ in (*removed, *present):
            if place := runner_of(file):
                found.setdefault((place[0], name), {})[place[1]] = file
        return found

    def _defines(self, mention: Mention, folder: str, name: str) -> bool:
        """A file that does not parse may define anything, and `test-%` many targets."""
        had = self._files_by_script.get((mention.runner, mention.name), {})
        place = (mention.runner, folder)
        files = {had[folder], *(f for f in self.history.scripts if runner_of(f) == place)}
        return any(
            scripts is None
            or name in scripts
            or any(fnmatchcase(name, n.replace("%", "*")) for n in scripts if "%" in n != "%")
            for scripts in map(self._read, files)
        )

    def _read(self, file: str) -> Scripts | None:
        path = self.repository.work_tree / file
        self.looked_at[str(path)] = True
        if file not in self._scripts:
            try:
                self._scripts[file] = scripts_in(file, path.read_bytes())
            except OSError:
                self._scripts[file] = None if self._has(file) else {}
        return self._scripts[file]


def checkout_for(
    store: Store, books: Mapping[str, Path], here: Path | None = None, *, asks_git: bool = True
) -> ProjectCheckout | None:
    """Of the project that a book serves, for someone in the folder `here`. None if it has none."""
    book, in_tree = store.root, store.in_tree
    folder = book if in_tree and (book / ".git").exists() else project_of(book, here)
    ours = find_repository((here or Path.cwd()).resolve())
    # A book in a folder of several repositories serves whichever the reader is in.
    if ours and (ours.main_work_tree == folder or not find_repository(folder)):
        folder = ours.work_tree if ours.main_work_tree.is_relative_to(folder) else folder
    repository = find_repository(folder)
    if not repository or (repository.work_tree == book and not in_tree):
        return None
    return ProjectCheckout(repository, folder, books, asks_git=asks_git)


def _is_named(folder: str, mention: Mention, text: str) -> bool:
    """As a folder or a package, and not by a word such as "core" that happens to be its name."""
    if (name := folder.rpartition("/")[2]) not in text:
        return False
    word = rf"(?<![\w.-]){re.escape(name)}(?![\w-])"
    as_folder = rf"(?:[`/]|\bcd |\bworkspace | -[\w-]+[ =]){word}|{word}(?:/| folder| dir| package)"
    return bool(re.search(as_folder, text.replace(mention.name, "")))


def _folders_with(files: str, name: str) -> Iterator[str]:
    """Searching one long text is quicker than building an index of it at every read."""
    at = files.find(name)
    while at > 0:
        if files[at - 1] in "\n/" and files[at + len(name)] in "\n/":
            yield files[files.rfind("\n", 0, at) + 1 : at].rstrip("/")
        at = files.find(name, at + 1)


def _followed(
    name: str, renamed: Callable[[str], str | None], exists: Callable[[str], bool]
) -> str | None:
    """The name that it has now, after any number of renames."""
    seen = {name}
    while (new := renamed(name)) and new not in seen:
        if exists(new):
            return new
        seen.add(name := new)
    return None
