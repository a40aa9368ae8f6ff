"""Tell this machine from the others that share a personal book."""

from skillbook.domain.ids import random_token
from skillbook.domain.skill import Skill
from skillbook.files import write_atomically
from skillbook.store.locate import state_folder


def machine_id() -> str:
    """Random, because a host's name changes with its network and tells whose it is."""
    if not _saved_id():
        write_atomically(state_folder() / "machine", random_token(10).encode())
    return _saved_id()


def is_for_another_machine(skill: Skill) -> bool:
    return bool(skill.machine) and skill.machine != _saved_id()


def _saved_id() -> str:
    try:
        return (state_folder() / "machine").read_text("ascii", "replace").strip()
    except OSError:
        return ""
