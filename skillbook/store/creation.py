"""Decide where a new book goes, and lay down its first files."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from skillbook.errors import GitError, InvalidError
from skillbook.git.changes import TEMPORARY_SUFFIX, FileChanges, read_blob
from skillbook.git.locks import clear_abandoned
from skillbook.git.repository import Repository, find_repository
from skillbook.git.runner import Git
from skillbook.store.config import Config, config_text
from skillbook.store.layout import DATA_FOLDERS, Layout, find_skills
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK

# A SKILL.md in one of these is a sample that its skill bundles.
_BUNDLE_FOLDERS = ("assets", "references", "scripts", "templates", "examples", "tests")
_NO_CONTENT = {".git", ".DS_Store", CONFIG_FILE + TEMPORARY_SUFFIX}
_USUAL_ROOTS = ("skills", ".claude/skills", ".agents/skills")


def choose_root(path: Path | None, *, in_tree: bool) -> Path:
    """A book of its own takes only an empty folder; in any other it goes in `.skillbook/`."""
    folder = (path or Path.cwd()).expanduser().resolve()
    if folder.exists() and not folder.is_dir():
        raise InvalidError(f"{folder} is a file; name a folder for the book")
    repository = find_repository(folder)
    if in_tree and not repository:
        raise GitError(
            f"{folder} is in no git repository to join; run `git init`, or drop --in-tree"
        )
    if in_tree or (folder / CONFIG_FILE).exists():
        return folder
    if path is None and repository:
        top = repository.main_work_tree
        return top if (top / CONFIG_FILE).exists() else top / HIDDEN_BOOK
    empty = not folder.exists() or set(os.listdir(folder)) <= _NO_CONTENT
    return folder if empty else folder / HIDDEN_BOOK


def create_repository(root: Path) -> None:
    """Make the book a repository of its own, which any repository around it ignores."""
    root.mkdir(parents=True, exist_ok=True)
    outer = find_repository(root)
    # `git init` makes the objects' folder last, so one that was killed has none.
    if not (outer and outer.work_tree == root and (outer.common_dir / "objects").exists()):
        git = Git(root, Repository(root, root / ".git", root / ".git"))
        branch = git.config.get("init.defaultbranch") or "main"
        for lock in ("config.lock", "HEAD.lock"):
            clear_abandoned(root / ".git" / lock)
        git.output("init", "--quiet", f"--initial-branch={branch}")
    elif root.name != HIDDEN_BOOK:
        return
    hide_from_project(root)


def hide_from_project(root: Path) -> None:
    """Have the repository around a book of its own ignore it."""
    outer = find_repository(root.parent)
    if not outer or not (root / ".git").is_dir() or root == root.parent:
        return
    exclude = outer.common_dir / "info" / "exclude"
    inner = re.sub(r"[\\*?\[]", r"\\\g<0>", root.relative_to(outer.work_tree).as_posix())
    if not exclude.exists() or os.fsencode(f"/{inner}/") not in exclude.read_bytes().splitlines():
        exclude.parent.mkdir(exist_ok=True)
        with exclude.open("a", encoding="utf-8") as file:
            file.write(f"\n/{inner}/\n")


def first_files(root: Path, git: Git, *, in_tree: bool) -> FileChanges:
    """The config, fitted to the skills and folders that are there already."""
    skills = _existing_roots(root, git)
    taken = any(Path(root, name).exists() for name in DATA_FOLDERS)
    data = "skillbook-data" if taken or (in_tree and not git.prefix) else "."
    config = Config(trunk=_trunk(git), skills=skills, data=data, in_tree=in_tree)
    layout = Layout.load(root) if (root / CONFIG_FILE).exists() else Layout(root, config)
    skills, changes = layout.config.skills, FileChanges()
    changes.write(CONFIG_FILE, layout.read(CONFIG_FILE) or config_text(config).encode())
    # Git takes a folder that a merge empties for renamed, and misplaces a branch's new files.
    for folder in (layout.folder("unmerged"), layout.folder("inbox")):
        changes.write(f"{folder}/.gitkeep", b"")
    if not in_tree and (root / layout.folder("evidence")).is_dir() and not git.resolve("HEAD"):
        # A book that came without its repository, as in a ZIP. Its skills are adopted next.
        for name in {*DATA_FOLDERS} - {"private"}:
            for path in layout.files_in(layout.folder(name)):
                changes.files[path] = read_blob(root / path)
        if (root / skills[0] / ".gitkeep").exists():
            changes.write(f"{skills[0]}/.gitkeep", b"")
    if not (root / skills[0]).exists():
        changes.write(f"{skills[0]}/.gitkeep", b"")
    return changes


def _existing_roots(root: Path, git: Git) -> tuple[str, ...]:
    found = list(find_skills(root, "."))
    ignored = git.attempt(
        "check-ignore", "-z", "--stdin", stdin=os.fsencode("\0".join(found)), hooks=True
    ).stdout.split(b"\0")
    roots = set()
    for parts in (path.split("/")[:-2] for path in found if os.fsencode(path) not in ignored):
        depth = parts.index("skills") + 1 if "skills" in parts else 1
        roots.add("/".join(parts[:depth]) or ".")
    if "." in roots:
        return (".", *_skills_holding_skills(root, (".",)))
    # Skills outside any `skills` folder may be fixtures or templates, unless they are all there is.
    roots = {folder for folder in roots if folder.split("/")[-1] == "skills"} or roots
    outermost = {one for one in roots if not any(one.startswith(f"{top}/") for top in roots)}
    usual = [folder for folder in _USUAL_ROOTS if folder in outermost]
    tops = (*usual, *sorted(outermost - {*usual})) or ("skills",)
    return (*tops, *_skills_holding_skills(root, tops))


def _skills_holding_skills(root: Path, folders: tuple[str, ...]) -> Iterator[str]:
    """Skills that hold other skills. Listing one as a folder of skills sets those apart from it."""
    for folder in folders:
        for main in find_skills(root, folder):
            skill = main.rpartition("/")[0]
            inner = (path.removeprefix(skill).split("/")[1] for path in find_skills(root, skill))
            if any(name.lower() not in _BUNDLE_FOLDERS for name in inner):
                yield from (skill, *_skills_holding_skills(root, (skill,)))


def _trunk(git: Git) -> str:
    """The remote's default branch, else a local main or master, else the current branch."""
    remote = git.attempt("symbolic-ref", "--short", "-q", "refs/remotes/origin/HEAD").stdout
    if remote:
        return os.fsdecode(remote).strip().removeprefix("origin/")
    current = git.status([CONFIG_FILE]).branch
    usual = [name for name in ("main", "master") if git.resolve(f"refs/heads/{name}")]
    return current if current and (current in usual or not usual) else (*usual, "main")[0]
