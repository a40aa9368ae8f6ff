"""Make the personal book when it is first needed, and let a project's writer reach it."""

import tempfile
from dataclasses import replace
from pathlib import Path

from skillbook.curation.upkeep import open_writer
from skillbook.curation.writer import Writer
from skillbook.domain.actor import Actor
from skillbook.domain.skill import PERSONAL
from skillbook.errors import InvalidError, SkillbookError
from skillbook.recall.search.resources import SearchResources
from skillbook.store.config import Config, config_text
from skillbook.store.locate import CONFIG_FILE, existing_personal_book, personal_book
from skillbook.store.store import Store


def layered_writer(resources: SearchResources, actor: Actor) -> Writer:
    """Its gate sees every layer, and each of its operations goes to the book that it is for."""

    def personal(dry_run: bool) -> Writer:
        root = _personal_folder()
        try:
            if not existing_personal_book():
                store = _EmptyBook() if dry_run else Store(create_personal_book())
            else:
                store = Store(root)
        except InvalidError as error:  # No fault of the operation, which may be sent again.
            raise SkillbookError(str(error)) from None
        return open_writer(SearchResources(store, shares_vectors_with=resources), actor)

    def queue(even_empty: bool) -> Writer | None:
        store = resources.store.queue if even_empty else resources.store.with_queue()
        if store is resources.store:
            return None
        return layered_writer(SearchResources(store, shares_vectors_with=resources), actor)

    return replace(open_writer(resources, actor), personal=personal, queue=queue)


def create_personal_book() -> Path:
    import filelock

    from skillbook.curation.new_book import create_book
    from skillbook.store.creation import choose_root

    root = _personal_folder()
    try:
        root.parent.mkdir(parents=True, exist_ok=True)
        # The hooks of two projects may need it at the same moment.
        with filelock.FileLock(root.with_name(f".{root.name}.lock")):
            if choose_root(root, in_tree=False) != root:
                raise InvalidError(
                    f"{root} holds other files, so the personal book cannot go there; "
                    "name an empty folder in SKILLBOOK_PERSONAL"
                )
            return create_book(root, in_tree=False)
    except OSError as error:
        raise SkillbookError(
            f"cannot make the personal book in {root}: {error.strerror}; "
            "name another folder in SKILLBOOK_PERSONAL"
        ) from error


def _personal_folder() -> Path:
    if not (root := personal_book()):
        raise InvalidError(
            "this is for the personal book, which SKILLBOOK_PERSONAL turns off; unset that first"
        )
    return root


class _EmptyBook(Store):
    """Stands in for the personal book in a dry run, which must not make one."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="skillbook-")
        Path(self._folder.name, CONFIG_FILE).write_text(config_text(Config()), "utf-8")
        super().__init__(Path(self._folder.name), in_git=False)
        self.layer = PERSONAL
