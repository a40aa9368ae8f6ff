"""The merge driver that lets a plain `git pull` merge votes. Nothing else relies on it."""

import json
import re
import shlex
import sys
from pathlib import Path

from skillbook.git.locks import clear_abandoned
from skillbook.git.runner import Git
from skillbook.store.layout import MAIN_FILES, Layout, join


def register_driver(git: Git, layout: Layout) -> None:
    """In the git directory, so that nothing is committed and no clone runs what it was sent."""
    # -P keeps a folder named `skillbook` in the repository from being imported.
    command = (
        f"{shlex.quote(Path(sys.executable).as_posix())} -P -m skillbook merge-driver %O %A %B"
    )
    if "merge.skillbook.driver" not in git.config or _is_stale(
        git.config["merge.skillbook.driver"]
    ):
        clear_abandoned(git.repository.common_dir / "config.lock")
        git.attempt("config", "--local", "merge.skillbook.driver", command)
    attributes = git.repository.common_dir / "info" / "attributes"
    present = attributes.read_bytes() if attributes.exists() else b""
    missing = [line for line in _attribute_lines(git, layout) if line.encode() not in present]
    if missing:
        attributes.parent.mkdir(exist_ok=True)
        with attributes.open("ab") as file:
            file.write("".join(f"\n{line}" for line in missing).encode() + b"\n")


def run_driver(base: Path, ours: Path, theirs: Path) -> bool:
    """Merge into `ours`. If both edited one passage it stays as it is, for `skillbook merge`."""
    from skillbook.store.merge.texts import merged_skill

    contents = [path.read_bytes() for path in (base, ours, theirs)]
    merged = merged_skill(Git(Path.cwd().resolve()), *contents)
    if merged.other is None:
        ours.write_bytes(merged.kept)
    return merged.other is None


def _is_stale(command: str) -> bool:
    """It names a Python that has since been removed."""
    python, found, _ = command.partition(" -P -m skillbook ")
    return bool(found) and not Path(*shlex.split(python)).exists()


def _attribute_lines(git: Git, layout: Layout) -> list[str]:
    rules = [(layout.folder("evidence"), "*.jsonl", "union")]
    rules += [(root, MAIN_FILES["live"], "skillbook") for root in layout.live_roots]
    rules += [
        (layout.state_folder(s), MAIN_FILES[s], "skillbook") for s in ("archived", "rejected")
    ]
    lines = []
    for folder, name, driver in rules:
        literal = re.sub(r"[\\*?\[]", r"\\\g<0>", "/" + git.prefix + join(folder, ""))
        lines.append(f"{json.dumps(f'{literal}**/{name}', ensure_ascii=False)} merge={driver}")
    return lines
