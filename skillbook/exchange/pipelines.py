"""Write the CI pipeline file that lints pull requests and runs `merge` on the main branch."""

import json
import logging
import re
from importlib.metadata import PackageNotFoundError, distribution
from importlib.resources import files
from pathlib import Path
from urllib.parse import urlsplit

from skillbook.domain.naming import slug
from skillbook.errors import InvalidError
from skillbook.git.runner import Git
from skillbook.store.layout import Layout

_log = logging.getLogger("skillbook")

_VARIABLE = {"github": "${{ vars.SKILLBOOK_SOURCE }}", "gitlab": "$SKILLBOOK_SOURCE"}
_URL = re.compile(r"(?:git\+)?(?:https|ssh|file)://[\w.~%+:/@#=&-]+", re.ASCII)
_SSH_SHORTHAND = re.compile(r"\A([\w.-]+@[\w.-]+):(?!//)")


def write_pipeline(book_root: Path, host: str, source: str | None = None) -> Path:
    """Leaves the file for its owner to read and commit. Doing it again changes nothing."""
    if host not in _VARIABLE:
        raise InvalidError(f"there is no pipeline for {host!r}; use github or gitlab")
    git, url = Git(book_root), _pip_url(source) if source else _own_source()
    name = "-".join(filter(None, ("skillbook", slug(git.prefix))))
    text = _filled(host, name, Layout.load(book_root), git.prefix, url or _VARIABLE[host])
    top = git.repository.work_tree
    path = top / (f".github/workflows/{name}.yml" if host == "github" else ".gitlab-ci.yml")
    if host == "gitlab" and _holds_other_text(path, text) and not _is_ours(path, name):
        included, path = path.read_bytes(), top / f".gitlab/{name}.yml"
        if f"{name}.yml".encode() not in included:
            _log.warning("add `- local: .gitlab/%s.yml` under `include:` in .gitlab-ci.yml", name)
    if _holds_other_text(path, text):
        raise InvalidError(f"{path} exists and differs; edit it, or delete it to get a new one")
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
    if not url:
        _log.warning(
            "the pipeline does not know where to install skillbook from; set the repository's "
            "variable SKILLBOOK_SOURCE to a git+https URL, or write it again with --ci-source URL"
        )
    return path


def _filled(host: str, name: str, layout: Layout, prefix: str, source: str) -> str:
    config, templates = layout.config, files(__package__) / "ci"
    branch = config.sync_branch or config.trunk
    settings = {"book": f"./{prefix}", "trunk": config.trunk, "branch": branch}
    for value in settings.values():
        if "$" in value or not value.isprintable():
            raise InvalidError(f"a CI host would expand {value!r}; rename it without `$`")
    settings |= {"source": source, "branch_pattern": re.sub(r"[+!]", r"\\\g<0>", branch)}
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


def _holds_other_text(path: Path, text: str) -> bool:
    return path.exists() and path.read_bytes().splitlines() != text.encode().splitlines()


def _is_ours(path: Path, name: str) -> bool:
    return f"\n{name}-settle:".encode() in path.read_bytes()
