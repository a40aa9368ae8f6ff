"""Run git commands in a folder, and parse their output. No other module starts git."""

import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from skillbook.domain.actor import Actor
from skillbook.errors import GitError
from skillbook.files import file_stamp
from skillbook.git.repository import Repository, find_repository

_UNFINISHED = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
_MAX_PATHSPECS = 100


class TreeEntry(NamedTuple):
    mode: str
    sha: str


@dataclass(frozen=True, slots=True)
class GitStatus:
    head: str | None
    branch: str | None
    changed: dict[str, str]
    """Path to its two status letters: index, then working tree. `??` is untracked."""


class Git:
    """Runs in the book's folder. Paths are relative to that, unless a method says otherwise."""

    def __init__(self, root: Path, repository: Repository | None = None) -> None:
        found = repository or find_repository(root)
        if found is None:
            raise GitError(f"{root} is not in a git repository; run `git init` there and commit")
        self.root = root
        self.repository = found
        inner = root.relative_to(found.work_tree).as_posix()
        self.prefix = "" if inner == "." else inner + "/"
        self._config_stamp: object = None
        self.unstaged_at: object = None
        """A commit and a stamp of the index at which nothing is known to be staged."""

    @property
    def top(self) -> "Git":
        """Runs at the top of the working tree."""
        return Git(self.repository.work_tree, self.repository) if self.prefix else self

    def attempt(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        hooks: bool = False,
        detached: bool = False,
    ) -> subprocess.CompletedProcess[bytes]:
        """`detached` lets a short command finish even if our process group is killed."""
        try:
            import git
        except ImportError:
            raise GitError("git is not installed, or not on PATH; install it") from None
        options = ["-c", "core.filesRefLockTimeout=5000", "-c", "core.safecrlf=false"]
        if not hooks:
            options += ["-c", f"core.hooksPath={os.devnull}", "--literal-pathspecs"]
            options += ["--no-optional-locks"]
        runner: Any = git.Git(self.root)
        handle = runner.execute(
            [runner.GIT_PYTHON_GIT_EXECUTABLE, *options, *args],
            as_process=True,
            istream=subprocess.PIPE,
            env={**self._overrides(), **(env or {})},
            start_new_session=detached,
        )
        out, err = handle.proc.communicate(stdin)
        if handle.proc.returncode < 0 and not detached:
            # Callers take a failure for an answer, such as "there is no such commit".
            raise GitError(f"git {args[0]} was killed in {self.root}; try again")
        return subprocess.CompletedProcess(args, handle.proc.returncode, out, err)

    def output(self, *args: str, **options: Any) -> bytes:
        done = self.attempt(*args, **options)
        if done.returncode:
            raise GitError(f"git {args[0]} failed in {self.root}: {error_text(done)}")
        return done.stdout

    def text(self, *args: str, **options: Any) -> str:
        return _decode(self.output(*args, **options)).removesuffix("\n")

    def fields(self, *args: str, **options: Any) -> list[str]:
        """The output of a `-z` command."""
        return _decode(self.output(*args, **options)).split("\0")[:-1]

    def _overrides(self) -> dict[str, str]:
        """Inside a git hook these point at the outer repository, and GitPython cannot unset."""
        ours = {
            "GIT_DIR": self.repository.git_dir,
            "GIT_WORK_TREE": self.repository.work_tree,
            "GIT_COMMON_DIR": self.repository.common_dir,
            "GIT_INDEX_FILE": self.repository.git_dir / "index",
            "GIT_OBJECT_DIRECTORY": self.repository.common_dir / "objects",
        }
        inherited = any(name in os.environ for name in ours)
        return {name: str(path) for name, path in ours.items()} if inherited else {}

    @cached_property
    def config(self) -> dict[str, str]:
        """Keys are in lower case. A key with no value is true."""
        pairs = (entry.partition("\n") for entry in self.fields("config", "-z", "--list"))
        return {key.lower(): value if has_value else "true" for key, has_value, value in pairs}

    def forget_old_config(self) -> None:
        """Reading it is a sixth of a vote, so a burst of writes shares one reading."""
        stamp = file_stamp(f"{self.repository.common_dir}/config"), int(time.monotonic())
        if stamp != self._config_stamp:
            self._config_stamp = stamp
            vars(self).pop("config", None)

    def enabled(self, key: str) -> bool:
        return self.config.get(key, "").lower() in ("true", "yes", "on", "1")

    @property
    def identity(self) -> dict[str, str]:
        """The author and committer: git's own where it has them, else a default."""
        identity = {}
        for role in ("author", "committer"):
            for part, default in (("name", "skillbook"), ("email", "skillbook@localhost")):
                variable = f"GIT_{role}_{part}".upper()
                configured = self.config.get(f"{role}.{part}") or self.config.get(f"user.{part}")
                identity[variable] = os.environ.get(variable) or configured or default
        return identity

    @property
    def person(self) -> Actor:
        return Actor(self.identity["GIT_AUTHOR_NAME"], is_agent=False)

    def status(self, paths: Sequence[str]) -> GitStatus:
        options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
        headers, changed = {}, {}
        for line in self.fields("status", *options, "--", *_pathspecs(paths)):
            if line.startswith("#"):
                _, name, value = line.split(" ", 2)
                headers[name] = value
            else:
                parts = line.split(" ", {"1": 8, "u": 10}.get(line[0], 1))
                letters = {"1": parts[1], "u": "UU"}.get(line[0], "??")
                changed[parts[-1].removeprefix(self.prefix)] = letters
        head, branch = headers["branch.oid"], headers["branch.head"]
        return GitStatus(
            None if head == "(initial)" else head,
            None if branch == "(detached)" else branch,
            changed,
        )

    def unfinished(self) -> str | None:
        """The merge, rebase or the like that is under way, if any."""
        git_dir = self.repository.git_dir
        return next((what for name, what in _UNFINISHED.items() if (git_dir / name).exists()), None)

    def resolve(self, ref: str) -> str | None:
        done = self.attempt("rev-parse", "--verify", "-q", "--end-of-options", f"{ref}^{{commit}}")
        return _decode(done.stdout).strip() or None

    def is_ancestor(self, older: str, newer: str) -> bool:
        return not self.attempt("merge-base", "--is-ancestor", "--", older, newer).returncode

    def merge_base(self, one: str, other: str) -> str | None:
        return _decode(self.attempt("merge-base", "--", one, other).stdout).strip() or None

    def tree(self, commit: str, paths: Sequence[str] = (".",)) -> dict[str, TreeEntry]:
        """The files of a commit at or below `paths`; with very many paths, all the book's."""
        entries = {}
        for line in self.fields("ls-tree", "-r", "-z", commit, "--", *_pathspecs(paths)):
            details, _, path = line.partition("\t")
            mode, _, sha = details.split()
            entries[path] = TreeEntry(mode, sha)
        return entries

    def blobs(self, names: Iterable[str]) -> dict[str, bytes]:
        """The content of objects named by SHA or `commit:./path`. Missing ones are left out."""
        names = list(dict.fromkeys(names))
        request = "".join(f"{name}\n" for name in names).encode(errors="surrogateescape")
        reply = self.output("cat-file", "--batch", stdin=request) if names else b""
        found, position = {}, 0
        for name in names:
            end = reply.index(b"\n", position)
            size, position = reply[position:end].rpartition(b" ")[2], end + 1
            if size.isdigit():
                found[name] = reply[position : position + int(size)]
                position += int(size) + 1
        return found

    def file_at(self, commit: str, path: str) -> bytes | None:
        name = f"{commit}:./{path}"
        return self.blobs([name]).get(name)


def error_text(done: subprocess.CompletedProcess[bytes]) -> str:
    said = (done.stderr.strip() or done.stdout.strip()).decode(errors="replace")
    return said or f"exit status {done.returncode}"


def nul_list(items: Iterable[str]) -> bytes:
    return "".join(f"{item}\0" for item in items).encode(errors="surrogateescape")


def _pathspecs(paths: Sequence[str]) -> Sequence[str]:
    # Command lines are short on Windows, and git matches each file against each pathspec.
    return paths if 0 < len(paths) <= _MAX_PATHSPECS else (".",)


def _decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")
