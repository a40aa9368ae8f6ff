"""Make a new book, and adopt the skills that its folder has already."""

import logging
import posixpath
from pathlib import Path

from skillbook.curation.context import WriteContext
from skillbook.curation.upkeep import open_writer
from skillbook.curation.writer import PlanResult
from skillbook.domain.actor import Actor
from skillbook.domain.ids import new_id
from skillbook.errors import GitError, SkillbookError
from skillbook.git.changes import write_blob
from skillbook.git.runner import Git
from skillbook.recall.search.resources import SearchResources
from skillbook.store.creation import choose_root, create_repository, first_files, hide_from_project
from skillbook.store.history import commit_message
from skillbook.store.layout import Layout
from skillbook.store.locate import CONFIG_FILE, HIDDEN_BOOK
from skillbook.store.store import Store


def create_book(path: Path | None, *, in_tree: bool) -> Path:
    """Doing it again changes nothing, and finishes what an interrupted first try left."""
    root = choose_root(path, in_tree=in_tree)
    try:
        if (root / CONFIG_FILE).exists() and _is_committed(root):
            if root.name == HIDDEN_BOOK:  # It may be a clone, which nothing has hidden yet.
                hide_from_project(root)
            return root
        root.mkdir(parents=True, exist_ok=True)
        if not in_tree:
            create_repository(root)
        _first_commit(root, in_tree)
    except OSError as error:
        raise SkillbookError(
            f"cannot make a book in {root}: {error.strerror}; choose a folder that you can write to"
        ) from error
    resources = SearchResources(Store(root))
    if next(resources.store.layout.main_files(), None):
        _adopt(resources)
    return root


def _is_committed(root: Path) -> bool:
    try:
        return CONFIG_FILE in Git(root).fields("ls-files", "-z", "--", CONFIG_FILE)
    except GitError:
        return False


def _first_commit(root: Path, in_tree: bool) -> None:
    git = Git(root)
    if what := git.unfinished():
        raise GitError(f"a git {what} is under way in {root}; finish or abort it first")
    changes = first_files(root, git, in_tree=in_tree)
    write_blob(root, CONFIG_FILE, changes.files[CONFIG_FILE])
    with Store(root).locked() as transaction:
        message = commit_message("Start a skillbook", (), new_id("dlt"), git.person)
        transaction.commit(changes, message, git.status([CONFIG_FILE]))


def _adopt(resources: SearchResources) -> None:
    from skillbook.curation.worktree.hand_edits import adopt_all

    store = resources.store

    def plan(context: WriteContext) -> PlanResult:
        return PlanResult(adopt_all(context), independent=True)

    writer = open_writer(resources, Actor("", is_agent=False))
    for result in writer.write("adopt", plan, judges_text=False).results:
        if result.outcome != "applied":
            logging.getLogger("skillbook").warning("a skill was not adopted: %s", result.reason)
    _name_inner_skills(store.layout)


def _name_inner_skills(layout: Layout) -> None:
    for main, _ in layout.main_files():
        files = layout.own_files(posixpath.dirname(main))
        if inner := [path for path in files if path != main and path.endswith("/SKILL.md")]:
            logging.getLogger("skillbook").warning(
                "%s contains other SKILL.md files (%d), which stay its bundled files; "
                "move one out to make it a skill of its own",
                posixpath.dirname(main),
                len(inner),
            )
