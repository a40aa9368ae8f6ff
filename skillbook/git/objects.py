"""Write files and commits to git's objects alone: no working file, index or branch changes."""

import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from skillbook.git.changes import Blob
from skillbook.git.runner import Git, TreeEntry, nul_list


def store_files(git: Git, files: Mapping[str, Blob | TreeEntry | None]) -> dict[str, TreeEntry]:
    """The entry of each file that is not None."""
    blobs = {path: file for path, file in files.items() if isinstance(file, Blob)}
    entries = {path: file for path, file in files.items() if isinstance(file, TreeEntry)}
    if not blobs:
        return entries
    with tempfile.TemporaryDirectory(prefix="skillbook-") as folder:
        names = [Path(folder, str(number)) for number in range(len(blobs))]
        for name, blob in zip(names, blobs.values(), strict=True):
            name.write_bytes(blob.data)
        listed = "".join(f"{name.as_posix()}\n" for name in names).encode()
        shas = git.text("hash-object", "-w", "--stdin-paths", stdin=listed).split()
    pairs = zip(blobs.items(), shas, strict=True)
    return entries | {path: TreeEntry(blob.mode, sha) for (path, blob), sha in pairs}


def commit_files(
    git: Git,
    start: str,
    files: Mapping[str, TreeEntry | None],
    message: str,
    parents: Sequence[str],
) -> str:
    """A commit with the tree of `start`, changed by `files`, whose paths start at the top."""
    absent = TreeEntry("0", "0" * len(start))
    lines = (f"{' '.join(entry or absent)}\t{path}" for path, entry in files.items())
    with tempfile.TemporaryDirectory(prefix="skillbook-") as folder:
        top, env = git.top, {"GIT_INDEX_FILE": f"{folder}/index"}
        top.output("read-tree", start, env=env)
        top.output(
            "update-index", "-z", "--replace", "--index-info", stdin=nul_list(lines), env=env
        )
        tree = top.text("write-tree", env=env)
    options = [argument for parent in parents for argument in ("-p", parent)]
    options += ["-S"] if git.enabled("commit.gpgsign") else []
    return git.text("commit-tree", *options, tree, stdin=message.encode(), env=git.identity)
