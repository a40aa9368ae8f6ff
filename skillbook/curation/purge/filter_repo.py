"""The process that copies a book's repository to its working folder and runs git-filter-repo."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

import git_filter_repo

from skillbook.store.layout import Layout
from skillbook.store.purging.files import FileCleaner

# Every commit stays, with its message, so that all clones arrive at the same commits.
_OPTIONS = (
    *("--force", "--quiet", "--partial", "--preserve-commit-hashes"),
    *("--prune-empty=never", "--prune-degenerate=never", "--replace-refs=update-no-add"),
)
_SUBMODULE = b"160000"


def main() -> None:
    job = json.load(sys.stdin)
    cleaner = FileCleaner(Layout.load(Path(job["book"])), job["text"], job["skills"])
    clean_bytes = cleaner.spellings.replace_in_bytes
    moved: dict[bytes, bytes] = {}

    def clean_file(path: bytes, mode: bytes, blob: Any, files: Any) -> tuple[bytes, bytes, Any]:
        if mode == _SUBMODULE:
            return clean_bytes(path), mode, blob
        data = files.get_contents_by_identifier(blob)
        new_path, cleaned = cleaner.clean(os.fsdecode(path), data)
        moved[path] = os.fsencode(new_path)
        return (
            moved[path],
            mode,
            blob if cleaned == data else files.insert_file_with_contents(cleaned),
        )

    def clean_deletions(commit: Any, _: Any) -> None:
        for change in commit.file_changes:
            if change.type == b"D":
                change.filename = moved.get(change.filename) or clean_bytes(change.filename)
        # A skill that was renamed to be rid of the text may now be deleted and written at one path.
        commit.file_changes.sort(key=lambda change: change.type != b"D")

    subprocess.run(["git", "clone", "--quiet", "--mirror", "--", job["book"], "."], check=True)
    os.environ["GIT_DIR"] = "."  # The user's settings may forbid git to find a bare repository.
    refs = [] if job["revisions"] == ["--all"] else ["--refs", *job["revisions"]]
    git_filter_repo.RepoFilter(
        git_filter_repo.FilteringOptions.parse_args([*_OPTIONS, *refs]),
        file_info_callback=clean_file,
        commit_callback=clean_deletions,
        message_callback=clean_bytes,
        name_callback=clean_bytes,
        email_callback=clean_bytes,
    ).run()


if __name__ == "__main__":
    main()
