"""Choose which skills to link, since an agent lists only so many."""

from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from skillbook.domain import limits
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.dates import today
from skillbook.domain.fields import skill_fields
from skillbook.domain.naming import is_valid_name
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.recall.bundle import bundled_files
from skillbook.recall.context import is_long
from skillbook.recall.lookup import why_not_current
from skillbook.store.catalog import Catalog, CatalogEntry

# Claude Code and Codex list about 8,000 characters. A quarter is left for other folders' skills.
LISTING_CHARACTERS = 6_000
_CHARACTERS_AROUND_AN_ENTRY = 80  # Codex prints its path, others some tags.
_RESERVED = ("skillbook", "synced")


class LinkCandidate(NamedTuple):
    """Sorts best first: pinned, then what has helped most, then what is verified."""

    unpinned: bool
    ineffectiveness: float
    unverified: bool
    id: str
    name: str
    folder: str
    cost: int


def link_candidate(
    catalog: Catalog, entry: CatalogEntry, namespaces: Iterable[str | None], *, only_large: bool
) -> LinkCandidate | None:
    """Any agent may read the folder, so nothing private goes in, and nothing that will expire.

    `only_large` leaves out what a line of the playbook says in full.
    """
    skill = entry.skill
    if (
        why_not_current(catalog, entry, today())
        or not entry.derived.has_origin
        or skill.valid_until
        or skill.status == "disputed"
        or (skill.effectiveness < 0 and not skill.pinned)
        or skill.scope == "agent-private"
        or not all(Actor("", True, space).sees(Audience.of(skill)) for space in namespaces)
        or not (is_valid_name(skill.name) and skill.path.endswith("/SKILL.md"))
        or skill.name in _RESERVED
        or (only_large and not is_long(skill) and not bundled_files(catalog.layout, skill))
    ):
        return None
    rank = (not skill.pinned, -skill.effectiveness, skill.status != "verified", skill.id)
    return LinkCandidate(*rank, skill.name, entry.folder, _cost(skill.name, skill.description))


def best_that_fit(choices: Iterable[LinkCandidate], room: int) -> list[LinkCandidate]:
    by_name = {choice.name: choice for choice in sorted(choices, reverse=True)}
    ranked = sorted(by_name.values())
    totals = accumulate(choice.cost for choice in ranked)
    return [choice for choice, total in zip(ranked, totals, strict=True) if total <= room]


def characters_left(folders: Iterable[Path]) -> int:
    """What the listing has left after these skills, which are not ours to remove."""
    room = LISTING_CHARACTERS
    for folder in folders:
        if room <= 0:
            break
        try:
            with (folder / "SKILL.md").open("rb") as file:
                text = SkillText.parse(file.read(limits.SKILL_FILE_BYTES + 1))
            room -= _cost(folder.name, skill_fields(text, folder.name)["description"])
        except (OSError, SkillTextError):
            continue  # An agent lists no more of it than a name.
    return room


def _cost(name: str, description: str) -> int:
    return 2 * len(name) + len(description) + _CHARACTERS_AROUND_AN_ENTRY
