"""Read another repository through a clone that lasts only as long as it is needed."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skillbook.errors import GitError
from skillbook.git.remote import without_noise
from skillbook.git.repository import Repository
from skillbook.git.runner import Git, error_text

# Any other transport is a program, which an address from someone else's file would choose.
_TRANSPORTS = {"GIT_ALLOW_PROTOCOL": "file:git:http:https:ssh"}


@contextmanager
def temporary_clone(source: str, start: Path, branch: str | None, commit: str) -> Iterator[Git]:
    """Its HEAD is the tip of `branch`, unless `commit` is given: then it has that, if it can.

    A relative path as the source begins at `start`.
    """
    with tempfile.TemporaryDirectory(prefix="skillbook-", ignore_cleanup_errors=True) as scratch:
        folder = Path(scratch).resolve()
        git = Git(folder, Repository(folder, folder / ".git", folder / ".git"))
        local = start / source
        address = str(local) if source and local.exists() else source

        def download(*arguments: str) -> None:
            if (done := git.attempt(*arguments, env=_TRANSPORTS)).returncode:
                raise GitError(
                    f"cannot fetch {without_noise(f'{source}: {error_text(done)}')}\n"
                    "Check the address and your access, and try again."
                )

        chosen = [f"--branch={branch}"] if branch and not commit else []
        options = ("--quiet", "--bare", "--template=", "--no-local", "--depth=1", *chosen)
        download("clone", *options, "--", address, ".git")
        if commit and not git.resolve(commit):
            deeper = ["--unshallow"] if (folder / ".git/shallow").exists() else []
            download(
                "fetch", "--quiet", "--tags", *deeper, "--", address, "+refs/heads/*:refs/all/*"
            )
        yield git
