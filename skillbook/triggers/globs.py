"""Match a path with a glob as .gitignore does, with `{a,b}` for alternatives."""

import os
import re
from fnmatch import fnmatchcase

from skillbook.triggers.file_edits import is_absolute

_MOST_ALTERNATIVES = 100


def glob_matches(glob: str, path: str) -> bool:
    """A glob without a slash matches at any depth, and a folder matches everything in it."""
    return any(_matches(one, path) for one in alternatives(glob.replace("\\", "/")))


def alternatives(glob: str) -> list[str]:
    """`*.ts` and `*.tsx` for `*.{ts,tsx}`."""
    done, waiting = list[str](), [glob]
    while waiting and len(done) < _MOST_ALTERNATIVES:
        one = waiting.pop()
        if "{" in one and (found := re.search(r"\{([^{}]*)\}", one)):
            before, after = one[: found.start()], one[found.end() :]
            waiting += (before + part.strip() + after for part in reversed(found[1].split(",")))
        else:
            done.append(one)
    return done


def _matches(glob: str, path: str) -> bool:
    if is_absolute(path):  # Outside the project, where only a glob that starts there applies.
        glob = os.path.expanduser(glob).replace("\\", "/")
        if not is_absolute(glob):
            return False
    parts = [part for part in glob.split("/") if part not in ("", ".")]
    names = path.strip("/").split("/")
    if "/" not in glob.rstrip("/"):
        parts.insert(0, "**")
    reached = {0}  # How many of the path's names the parts so far can account for.
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {n + 1 for n in reached if n < len(names) and _same(part, names[n])}
        if not reached:
            return False
    # Unlike in .gitignore, `src/*` does not reach into the folders of src.
    return len(names) in reached or not parts or parts[-1] != "*"


def _same(part: str, name: str) -> bool:
    # Web frameworks name folders `[id]`, which as a glob would not match itself.
    return part == name or (any(sign in part for sign in "*?[") and fnmatchcase(name, part))
