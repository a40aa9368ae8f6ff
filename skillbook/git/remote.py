"""Fetch and push one branch of a remote."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from skillbook.errors import GitError
from skillbook.git.locks import clear_abandoned
from skillbook.git.runner import Git, error_text

_LOST_A_RACE = re.compile(
    r"fetch first|non-fast-forward|cannot lock ref|failed to update ref|incorrect old value"
)
_IF_PROTECTED = (
    "Everything is committed here. If the branch is protected, open a pull request with "
    "`skillbook sync --request`."
)


@dataclass(frozen=True, slots=True)
class Remote:
    git: Git
    name: str
    """A remote's name, or a URL."""
    branch: str

    def __str__(self) -> str:
        return f"{self.name if self._is_named else 'remote'}/{self.branch}"

    def fetch(self) -> str | None:
        """The branch's commit; None if the remote has no such branch yet."""
        local = f"refs/{'remotes' if self._is_named else 'skillbook'}/{self}"
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
        clear_abandoned(self.git.repository.common_dir / f"{local}.lock")
        done = self.git.attempt(
            "fetch", *options, "--no-auto-gc", "--", self.name, f"+refs/heads/{self.branch}:{local}"
        )
        if "couldn't find remote ref" in error_text(done):
            return None
        if done.returncode and "cannot lock ref" not in error_text(done):
            raise GitError(
                f"cannot fetch {self}: {without_noise(error_text(done))}\n"
                "Everything is committed here; sync again when the remote can be reached."
            )
        return self.git.resolve(local)

    def refuse_second_trunk(self) -> None:
        """Git's default branch differs between machines, which would split a book in two."""
        other = {"main": "master", "master": "main"}.get(self.branch)
        if other and self.git.attempt("ls-remote", "--", self.name, f"refs/heads/{other}").stdout:
            raise GitError(
                f"there is no {self}, but the remote has {other}. If the book is there, run "
                f"`skillbook sync --branch {other}`; to make a new branch, name it with --branch."
            )

    def push(self, commit: str, *, hooks: bool, remedy: str = _IF_PROTECTED) -> bool:
        """False if another clone got there first."""
        target = f"{commit}:refs/heads/{self.branch}"
        options = ("--porcelain", "--no-follow-tags", "--recurse-submodules=no")
        done = self.git.attempt("push", *options, "--", self.name, target, hooks=hooks)
        said = (done.stdout + done.stderr).decode(errors="replace")
        if done.returncode and not _LOST_A_RACE.search(said):
            raise GitError(f"cannot push to {self}: {without_noise(said)}\n{remedy}")
        return not done.returncode

    def unpushed_files(self, commit: str, fetched: str | None) -> dict[str, list[str]]:
        """The paths, from the repository's top, that each commit of a push would change."""
        known = fetched or (f"--remotes={self.name}" if self._is_named else None)
        options = ("-z", "-c", "--root", "--name-only", "--no-renames", "--no-relative")
        span = (commit, "--not", known) if known else (commit,)
        log = self.git.text("log", *options, "--no-show-signature", "--format=%x01%h", *span, "--")
        commits = (entry.replace("\0\n", "\0").split("\0") for entry in log.split("\x01")[1:])
        return {short: list(filter(None, paths)) for short, *paths in commits}

    @property
    def _is_named(self) -> bool:
        return f"remote.{self.name}.url".lower() in self.git.config


def without_noise(said: str) -> str:
    """Git's own words, without its hints and without any password in a URL."""
    lines = (line.strip() for line in said.splitlines() if not line.startswith(("hint:", "Done")))
    return re.sub(r"(?<=://)[^/@\s]+@", "", " ".join(filter(None, lines)))


def place_of(url: str, start: Path) -> str:
    """The same text for each way to spell one repository's address. A path begins at `start`."""
    found = re.fullmatch(r"(?!file:)\w+://(?:[^/]*@)?([^/:]+)(?::\d+)?(.*)", url)
    if found := found or re.fullmatch(r"(?:[^/]*@)?([^/:]{2,}):(?!//)(.*)", url):
        place = f"{found[1]}/{found[2].lstrip('/')}".lower()
    else:
        place = (start / os.path.expanduser(url.removeprefix("file://"))).resolve().as_posix()
    return place.rstrip("/").removesuffix(".git").rstrip("/")
