"""Keep this machine's files out of a project's `git status`, without touching `.gitignore`."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

import filelock

from skillbook.git.changes import Blob, write_blob
from skillbook.git.repository import Repository


def exclude(repository: Repository, owner: str, paths: Iterable[Path]) -> None:
    """Make these the paths of the owner's block in `info/exclude`. With none, the block goes."""
    top, file = repository.work_tree, (repository.common_dir / "info" / "exclude").resolve()
    inner = sorted(path.relative_to(top).as_posix() for path in paths if path.is_relative_to(top))
    patterns = "".join("/" + re.sub(r"[\\*?\[]", r"\\\g<0>", path) + "\n" for path in inner)
    opening, closing = f"\n# skillbook: {owner}\n", "# skillbook: end\n"
    block = os.fsencode(opening + patterns + closing) if patterns else b""
    old_block = re.compile(os.fsencode(f"{re.escape(opening)}(?:/.*\n)*(?:{closing})?"))
    (repository.common_dir / "skillbook").mkdir(exist_ok=True)
    with filelock.FileLock(repository.common_dir / "skillbook" / "exclude.lock", timeout=5):
        old = file.read_bytes() if file.exists() else b""
        new, replaced = old_block.subn(lambda _: block, old)
        if (new := new if replaced else old + block) != old:
            write_blob(file.parent, file.name, Blob(new))
