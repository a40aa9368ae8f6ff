"""Find the files to read under the paths that the user names."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path

from skillbook.learning.traces.reader import is_stray_file
from skillbook.learning.traces.source import EVENT_FILE

_TRAJECTORY = re.compile(r".*\.traj(?:\.json)?(?:\.zst)?", re.I)
# What the benchmark harnesses write beside a trajectory, and what agents keep beside a session.
_BESIDE_TRAJECTORY = re.compile(
    r"report\.json|eval\.sh|test_output\.txt|.*\.(?:pred|patch|diff|log|config\.yaml)", re.I
)
_BESIDE_SESSION = re.compile(r"sessions-index\.json|agent-.*\.meta\.json|base_state\.json")


def find_run_files(paths: Iterable[Path]) -> list[Path]:
    """Each file once, in order. A missing path or a folder with no runs stays, to be reported."""
    given = {path: sorted(_walk(path)) if os.path.isdir(path) else [path] for path in paths}
    trajectory_folders = {
        file.parent
        for files in given.values()
        for file in files
        if _TRAJECTORY.fullmatch(file.name)
    }

    def is_beside_trajectory(file: Path) -> bool:
        return file.parent in trajectory_folders and bool(_BESIDE_TRAJECTORY.fullmatch(file.name))

    found: dict[str, Path] = {}
    for path, files in given.items():
        wanted = [file for file in files if not is_beside_trajectory(file)]
        if os.path.isdir(path):
            wanted = [file for file in wanted if not _is_left_out(file)] or [path]
        for file in wanted:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def _is_left_out(file: Path) -> bool:
    try:
        stat = file.stat()
    except OSError:
        return False  # `read_runs` reports it.
    return file.is_file() and _warn_if_stray(file, stat.st_mtime_ns, stat.st_size)


@lru_cache(maxsize=1 << 14)
def _warn_if_stray(file: Path, modified: int, size: int) -> bool:
    """Cached, so that a watched folder's files are looked at and named once for each change."""
    if stray := is_stray_file(file):
        logging.getLogger("skillbook").warning(
            "%s holds no run in a known format, so it is left out", file
        )
    return stray


def _walk(root: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    for folder, folders, names in os.walk(root, onerror=unreadable.append):
        folders[:] = [name for name in folders if name[0] != "." and name != "tool-results"]
        names = [name for name in names if name[0] != "." and not _BESIDE_SESSION.fullmatch(name)]
        if names and all(map(EVENT_FILE.fullmatch, names)):
            yield Path(folder)
        else:
            yield from (Path(folder, name) for name in names)
    yield from (Path(error.filename) for error in unreadable)
