"""Write the CI pipeline file that lints pull requests and runs `merge` on the main branch."""

import hashlib
import json
import logging
import re
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from skillbook.domain.naming import slug
from skillbook.errors import InvalidError
from skillbook.files import write_atomically
from skillbook.git.runner import Git
from skillbook.store.layout import Layout

_log = logging.getLogger("skillbook")

_VARIABLE = {"github": "${{ vars.SKILLBOOK_SOURCE }}", "gitlab": "$SKILLBOOK_SOURCE"}
_URL = re.compile(r"(?:git\+)?(?:https|ssh|file)://[\w.~%+:/@#=&-]+", re.ASCII)
_SSH_SHORTHAND = re.compile(r"\A([\w.-]+@[\w.-]+):(?!//)")
_SOURCE_LINE = re.compile(r'(?m)^ +SOURCE: "([^"\\\n]+)"$')
# When a released template changes, add its `_digest`, so that unedited copies are upgraded.
_EARLIER_VERSIONS = ("110236e4f796aa8e", "7426c9439dc4973e")


def write_pipeline(book_root: Path, host: str, source: str | None = None) -> Path:
    """Leaves the file for its owner to read and commit. Doing it again changes nothing."""
    if host not in _VARIABLE:
        raise InvalidError(f"there is no pipeline for {host!r}; use github or gitlab")
    git, layout = Git(book_root), Layout.load(book_root)
    top, name = git.repository.work_tree, "-".join(filter(None, ("skillbook", slug(git.prefix))))
    path = top / (f".github/workflows/{name}.yml" if host == "github" else ".gitlab-ci.yml")
    if host == "gitlab" and path.exists() and f"\n{name}-settle:" not in (main := _text(path)):
        path = top / f".gitlab/{name}.yml"
        if f"{name}.yml" not in main:
            _log.warning("add `- local: .gitlab/%s.yml` under `include:` in .gitlab-ci.yml", name)
    settings, old = _settings(layout, git.prefix), _text(path) if path.exists() else None
    old_source = _source_in(old or "")
    is_outdated = old is not None and _digest(old, name, settings) in _EARLIER_VERSIONS
    url = _pip_url(source) if source else old_source or _own_source()
    text = _filled(host, name, settings | {"source": url or _VARIABLE[host]})
    if old not in (None, text) and not is_outdated:
        raise InvalidError(
            f"{path} exists and differs from today's pipeline{_known_fault(old or '')}; move it "
            "aside, run this again, and carry your own changes over"
        )
    if old != text:
        write_atomically(path, text.encode())
    if is_outdated:
        _log.warning("%s was from an earlier skillbook, and is now up to date", path)
    if url in (None, _VARIABLE[host]):
        _log.warning(
            "the pipeline does not know where to install skillbook from; set the repository's "
            "variable SKILLBOOK_SOURCE to a git+https URL, or write it again with --ci-source URL"
        )
    return path


def _settings(layout: Layout, prefix: str) -> dict[str, str]:
    config = layout.config
    branch = config.sync_branch or config.trunk
    settings = {"book": f"./{prefix}", "trunk": config.trunk, "branch": branch}
    for value in settings.values():
        if "$" in value or not value.isprintable():
            raise InvalidError(f"a CI host would expand {value!r}; rename it without `$`")
    return settings | {"branch_pattern": re.sub(r"[+!]", r"\\\g<0>", branch)}


def _filled(host: str, name: str, settings: dict[str, str]) -> str:
    templates = files(__package__) / "ci"
    values = {key: json.dumps(value, ensure_ascii=False) for key, value in settings.items()}
    values |= {"name": name, "settle": (templates / "settle.sh").read_text("utf-8").rstrip()}

    def fill(slot: re.Match[str]) -> str:
        margin = slot["margin"] or ""
        return margin + values[slot["key"]].replace("\n", f"\n{margin}")

    template = (templates / f"{host}.yml").read_text("utf-8")
    return re.sub(r"(?m)(?P<margin>^ +)?<<(?P<key>\w+)>>", fill, template)


def _pip_url(source: str) -> str:
    """Always a URL: a bare name would install whatever an index has under it."""
    url = _SSH_SHORTHAND.sub(r"ssh://\1/", source.strip())
    if not _URL.fullmatch(url):
        raise InvalidError("--ci-source is not a URL; give one such as https://HOST/PATH.git@TAG")
    parts = urlsplit(url)
    if parts.password or (parts.username and not parts.scheme.endswith("ssh")):
        raise InvalidError("--ci-source holds a credential, which would be committed; take it out")
    is_archive = parts.path.endswith((".whl", ".tar.gz", ".zip"))
    return url if is_archive or url.startswith("git+") else f"git+{url}"


def _own_source() -> str | None:
    """Where this very skillbook came from, if a CI machine could reach that too."""
    try:
        origin = json.loads(distribution("skillbook").read_text("direct_url.json") or "{}")
        url, commit = origin["url"], origin.get("vcs_info", {}).get("commit_id")
        inner = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
        return (
            None if url.startswith("file:") else _pip_url(url + f"@{commit}" * bool(commit) + inner)
        )
    except (PackageNotFoundError, KeyError, ValueError, InvalidError):
        return None


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", "replace")


def _source_in(text: str) -> str | None:
    found = _SOURCE_LINE.search(text)
    return found[1] if found else None


def _digest(text: str, name: str, settings: dict[str, str]) -> str:
    """The same for every book's copy of one version of a template."""
    text = _SOURCE_LINE.sub("", text)
    for value in settings.values():
        text = text.replace(json.dumps(value, ensure_ascii=False), "")
    return hashlib.sha256(text.replace(name, "skillbook").encode()).hexdigest()[:16]


def _known_fault(text: str) -> str:
    if re.search(r'-lint:\n(?: .*\n)*? .*== "merge_request_event"', text):
        return (
            ", whose lint job has no rule for merge requests: beside jobs that run on branches, "
            "that rule lets failing tests merge"
        )
    return ""
