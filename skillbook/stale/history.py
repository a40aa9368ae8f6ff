"""Ask git what a project has had, and what became of it. The answer is kept for each checkout."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from skillbook.files import file_stamp, write_atomically
from skillbook.git.repository import Repository
from skillbook.stale.scripts import Scripts, removed_scripts, runner_of, scripts_in

if TYPE_CHECKING:
    from skillbook.git.runner import Git

MOST_COMMITS = 10_000
_FORMAT = 1
_RAW = ("--raw", "-z", "--no-abbrev", "--no-ext-diff", "--no-color")
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "none"}  # A partial clone would fetch each file that it lacks.

Removed = dict[str, str]
"""The new name, or nothing, for each path and for each `FILE NUL SCRIPT`."""


@dataclass(slots=True)
class ProjectHistory:
    stamp: str = ""
    head: str = ""
    shallow: str = ""
    """The commits at which a shallow clone's history is cut."""
    committed: Removed = field(default_factory=dict)
    recent: Removed = field(default_factory=dict)
    """Between HEAD, or the base that was given, and the index."""
    files: str = ""
    """Every file that is tracked or was removed, with a line break on each side."""
    left_out: str = ""
    """Likewise, what a sparse checkout has no need to hold."""
    submodules: list[str] = field(default_factory=list)
    scripts: dict[str, Scripts] = field(default_factory=dict)
    """For each file that defines any, as the index has it."""
    lacks_files: bool = False
    """A partial clone lacks old versions of files."""


class _RawChange(NamedTuple):
    old_path: str
    old_blob: str
    new_path: str
    """Empty if it was deleted."""
    new_blob: str


def history_file(repository: Repository) -> Path:
    return repository.git_dir / "skillbook" / "project-history.json"


def history_stamp(repository: Repository) -> str:
    """Commits, checkouts and `git mv` write the index, and whatever moves HEAD writes its log."""
    files = [repository.git_dir / name for name in ("index", "HEAD", "logs/HEAD")]
    files += [repository.common_dir / "shallow", repository.work_tree / ".gitignore"]
    return repr([file_stamp(str(file)) for file in files if file.exists()])


def kept_history(repository: Repository) -> ProjectHistory:
    with contextlib.suppress(OSError, ValueError, TypeError):
        written_as, fields = json.loads(history_file(repository).read_bytes())
        if written_as == _FORMAT:
            return ProjectHistory(**fields)
    return ProjectHistory()


def keep_history(repository: Repository, history: ProjectHistory) -> None:
    fields = {name: getattr(history, name) for name in history.__slots__}
    with contextlib.suppress(OSError):  # A checkout may be read-only.
        write_atomically(history_file(repository), json.dumps([_FORMAT, fields]).encode())


def read_history(
    repository: Repository, known: ProjectHistory, base: str | None = None
) -> ProjectHistory:
    """Reads only the commits that are newer than `known`."""
    from skillbook.git.runner import Git

    git, cut = Git(repository.work_tree, repository), repository.common_dir / "shallow"
    history = ProjectHistory(history_stamp(repository), git.resolve("HEAD") or "")
    if not history.head:
        return history
    history.shallow = cut.read_text() if cut.exists() else ""
    since = []
    is_usable = known.head and known.shallow == history.shallow
    if is_usable and (known.head == history.head or git.is_ancestor(known.head, history.head)):
        history.committed, history.lacks_files = dict(known.committed), known.lacks_files
        since = [f"^{known.head}"]
    if since != [f"^{history.head}"]:
        order = ("--format=", "--no-show-signature", "--topo-order", "--reverse")
        log = ("log", *order, f"-{MOST_COMMITS}", "--diff-filter=DMR", history.head, *since)
        history.committed |= _removed(git, history, *log)
    if base and (commit := git.resolve(base)):
        start = git.merge_base(commit, history.head) or commit
        history.recent = _removed(git, history, "diff-index", "--cached", start)
    history.recent |= _removed(git, history, "diff-index", "--cached", history.head)
    _read_index(git, history)
    return history


def _removed(git: "Git", history: ProjectHistory, *command: str) -> Removed:
    done = git.attempt(*command, *_RAW, "-M", "--", env=_OFFLINE)
    if lacks_files := bool(done.returncode):  # Without them, only unchanged files can be followed.
        history.lacks_files = lacks_files
    raw = git.output(*command, *_RAW, "-M100%", "--", env=_OFFLINE) if lacks_files else done.stdout
    changes = list(_changes(os.fsdecode(raw)))
    of_scripts = {change for change in changes if runner_of(change.old_path)}
    blobs = _blobs(git, history, {b for c in of_scripts for b in (c.old_blob, c.new_blob)})
    removed: Removed = {}
    for change in changes:
        path, old_blob, new_path, new_blob = change
        if path != new_path:
            removed[path] = new_path
        if change in of_scripts and old_blob in blobs:
            stays = runner_of(new_path) == runner_of(path) and new_blob in blobs
            new = scripts_in(new_path, blobs[new_blob]) if stays else {}
            if new is not None:
                gone = removed_scripts(scripts_in(path, blobs[old_blob]) or {}, new)
                removed |= {f"{path}\0{name}": now for name, now in gone.items()}
    return removed


def _changes(raw: str) -> Iterator[_RawChange]:
    fields = iter(raw.split("\0")[:-1])
    for details in fields:
        *_, old_blob, new_blob, status = details.split()
        path = next(fields)
        new_path = next(fields) if status[0] == "R" else "" if status == "D" else path
        if status[0] in "DMR":
            yield _RawChange(path, old_blob, new_path, new_blob)


def _blobs(git: "Git", history: ProjectHistory, names: set[str]) -> dict[str, bytes]:
    names = {name for name in names if name.strip("0")}
    if names and any(key.endswith(".promisor") for key in git.config):
        held = git.text("cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
        history.lacks_files |= not names.issubset(held)
        names.intersection_update(held)
    return git.blobs(names)


def _read_index(git: "Git", history: ProjectHistory) -> None:
    tracked, left_out = {}, []
    for line in git.fields("ls-files", "-z", "-t", "--stage"):
        details, _, path = line.partition("\t")
        tag, mode, tracked[path], _ = details.split()
        left_out += [path] * (tag == "S")
        history.submodules += [f"{path}/"] * (mode == "160000")
    defining = {path: blob for path, blob in tracked.items() if runner_of(path)}
    blobs = _blobs(git, history, set(defining.values()))
    history.scripts = {p: scripts_in(p, blobs.get(b, b"")) or {} for p, b in defining.items()}
    removed = history.committed | history.recent
    paths = {path for path in removed if "\0" not in path}
    # A file that was taken out of git and ignored, as `.env` may be, is still made and used.
    asked = os.fsencode("\0".join(f"./{path}" for path in paths if not removed[path]))
    ignored = git.attempt("check-ignore", "--no-index", "-z", "--stdin", stdin=asked, hooks=True)
    paths -= {path.removeprefix("./") for path in os.fsdecode(ignored.stdout).split("\0")}
    history.files = "\n".join(["", *sorted(paths | tracked.keys()), ""])
    history.left_out = "\n".join(["", *left_out, ""])
