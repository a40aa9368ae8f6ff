"""Find, open and update a pull or merge request, through the host's own program."""

import json
import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple
from urllib.parse import quote, urlencode, urlsplit

from skillbook.errors import GitError
from skillbook.git.remote import Remote, without_noise

_SECONDS = 60
_SHORT_SSH = re.compile(r"(?:[^/]*@)?([^/:@]{2,}):(?!//)(.+)")


class HostError(GitError):
    pass


class HostedRequest(NamedTuple):
    number: int
    url: str
    is_open: bool
    is_merged: bool


@dataclass(frozen=True)
class GitHost(ABC):
    program: ClassVar[str]
    remote: Remote
    """The branch that a request asks to change."""
    scheme: str
    name: str
    project: str

    @abstractmethod
    def link(self, branch: str) -> str:
        """The page on which a person opens the request."""

    @abstractmethod
    def find(self, branch: str) -> HostedRequest | None:
        """The branch's open request, else its latest."""

    @abstractmethod
    def create(self, branch: str, title: str, text: str) -> str:
        """Gives the request's URL."""

    @abstractmethod
    def update(self, number: int, text: str) -> None:
        """The title stays, because people edit it."""

    @property
    def is_installed(self) -> bool:
        return bool(shutil.which(self.program))

    def is_logged_in(self) -> bool:
        try:
            self._run("auth", "status", "--hostname", self.name)
        except HostError:
            return False
        return True

    def _run(self, *arguments: str, stdin: str = "") -> str:
        try:
            done = subprocess.run(
                [shutil.which(self.program) or self.program, *arguments],
                input=stdin.encode(errors="replace"),
                capture_output=True,
                cwd=self.remote.git.root,
                env={**os.environ, "NO_COLOR": "1", "CLICOLOR_FORCE": "0"},
                timeout=_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise HostError(f"{self.program} gave no answer in {_SECONDS} seconds") from None
        except OSError as error:
            raise HostError(f"{self.program} cannot be started: {error.strerror}") from None
        if done.returncode:
            said = without_noise((done.stderr or done.stdout).decode(errors="replace"))
            raise HostError(f"{self.program} failed: {said}")
        return done.stdout.decode(errors="replace")

    def _requests(self, answer: str, number: str, url: str) -> HostedRequest | None:
        """From the JSON of one request, or of a list with the latest first."""
        try:
            parsed: Any = json.loads(answer)
            found = [
                HostedRequest(int(r[number]), r[url], state not in _ENDED, state == "merged")
                for r in (parsed if isinstance(parsed, list) else [parsed])
                for state in [r["state"].lower()]
            ]
        except (ValueError, KeyError, TypeError, AttributeError):
            raise HostError(f"the answer of {self.program} is not a request") from None
        return max(found, key=lambda request: request.is_open, default=None)


_ENDED = ("merged", "closed")


class GitHub(GitHost):
    program = "gh"

    def link(self, branch: str) -> str:
        compared = quote(f"{self.remote.branch}...{branch}")
        return f"{self.scheme}://{self.name}/{self.project}/compare/{compared}?expand=1"

    def find(self, branch: str) -> HostedRequest | None:
        listed = self._pr("list", "--head", branch, "--state", "all", "--json", "number,url,state")
        return self._requests(listed, "number", "url")

    def create(self, branch: str, title: str, text: str) -> str:
        options = ("--base", self.remote.branch, "--head", branch, "--title", title)
        return self._pr("create", *options, "--body-file", "-", stdin=text).strip().split("\n")[-1]

    def update(self, number: int, text: str) -> None:
        try:
            self._pr("edit", str(number), "--body-file", "-", stdin=text)
        except HostError:  # An older gh also asks for classic projects, which GitHub refuses.
            options = ("--hostname", self.name, "--method", "PATCH", "--input", "-")
            path = f"repos/{self.project}/pulls/{number}"
            self._run("api", path, *options, stdin=json.dumps({"body": text}))

    def _pr(self, *arguments: str, stdin: str = "") -> str:
        return self._run("pr", *arguments, "--repo", f"{self.name}/{self.project}", stdin=stdin)


class GitLab(GitHost):
    """Through `glab api`, because only the latest `glab mr` reads a description from a file."""

    program = "glab"

    def link(self, branch: str) -> str:
        ends = {"source_branch": branch, "target_branch": self.remote.branch}
        query = urlencode({f"merge_request[{key}]": name for key, name in ends.items()})
        return f"{self.scheme}://{self.name}/{self.project}/-/merge_requests/new?{query}"

    def find(self, branch: str) -> HostedRequest | None:
        return self._api("GET", "?" + urlencode({"source_branch": branch}))

    def create(self, branch: str, title: str, text: str) -> str:
        ends = {"source_branch": branch, "target_branch": self.remote.branch}
        made = self._api("POST", "", **ends, title=title, description=text)
        return made.url if made else self.link(branch)

    def update(self, number: int, text: str) -> None:
        self._api("PUT", f"/{number}", description=text)

    def _api(self, method: str, rest: str, **fields: str) -> HostedRequest | None:
        path = f"projects/{quote(self.project, safe='')}/merge_requests{rest}"
        body = ("--header", "Content-Type: application/json", "--input", "-") if fields else ()
        options = ("--hostname", self.name, "--method", method, *body)
        answer = self._run("api", path, *options, stdin=json.dumps(fields))
        return self._requests(answer, "iid", "web_url")


def host_of(remote: Remote) -> GitHost | None:
    """Known by its name, else by the program that is logged in to it, else by the CI files."""
    git = remote.git
    as_typed = git.config.get(f"remote.{remote.name}.url".lower(), remote.name)
    expanded = git.text("ls-remote", "--get-url", "--", remote.name)
    if not (address := web_address(expanded) or web_address(as_typed)):
        return None
    hub, lab = GitHub(remote, *address), GitLab(remote, *address)
    if "github" in hub.name or "gitlab" in lab.name:
        return hub if "github" in hub.name else lab
    if known := next((h for h in (hub, lab) if h.is_installed and h.is_logged_in()), None):
        return known
    top = git.repository.work_tree
    return lab if (top / ".gitlab-ci.yml").exists() else hub if (top / ".github").exists() else None


def web_address(url: str) -> tuple[str, str, str] | None:
    """The scheme, host and project of a remote's pages, with no user name or password."""
    if short := _SHORT_SSH.fullmatch(url):
        url = f"ssh://{short[1]}/{short[2]}"
    try:
        parts = urlsplit(url)
        name, port = parts.hostname, parts.port
    except ValueError:
        return None
    project = parts.path.strip("/").removesuffix(".git")
    if not (name and project) or parts.scheme == "file":
        return None
    if parts.scheme in ("http", "https"):
        return parts.scheme, f"{name}:{port}" if port else name, project
    # The two public hosts also take SSH on port 443, under other names.
    real = _behind_alias(name)
    public = re.fullmatch(r"(?:ssh\.|altssh\.)?(git(?:hub|lab)\.com)", real)
    return "https", public[1] if public else name if "." in name else real, project


def _behind_alias(name: str) -> str:
    """People with two accounts give the host another name in their SSH settings."""
    if not (ssh := shutil.which("ssh")):
        return name
    settings = subprocess.run([ssh, "-G", "--", name], input=b"", capture_output=True).stdout
    found = re.search(rb"(?m)^hostname (\S+)", settings)
    return os.fsdecode(found[1]) if found else name
