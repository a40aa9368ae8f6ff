"""Find the wording of tombstones in live skills, which plain git and editors put past the gate."""

from collections.abc import Iterable
from typing import Any

from skillbook.domain.actor import Audience
from skillbook.domain.contained_wording import (
    Clauses,
    WordingIndex,
    texts_in,
    texts_in_file,
    wordings_of,
)
from skillbook.domain.derived_state import in_force
from skillbook.domain.fields import skill_fields
from skillbook.domain.holds import repeated_in_released_reason
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.wording import wording_key
from skillbook.store.layout import MAIN_FILES, Layout
from skillbook.store.ledger import Ledger
from skillbook.store.parse_cache import ParseCache


class RejectedWording:
    """Reads only the tombstones, through a cache of their own, so `get` needs no full scan.

    Each search gives the IDs of the tombstones that it finds and that no person has allowed there.
    """

    def __init__(self, layout: Layout, ledger: Ledger, cache: ParseCache) -> None:
        self._layout, self._ledger = layout, ledger
        self._index = WordingIndex()
        self._audiences: dict[str, Audience] = {}
        self.texts: dict[str, list[str]] = {}
        """Each tombstone's wordings."""
        folder = layout.state_folder("rejected")
        paths = [f"{folder}/{name}/{MAIN_FILES['rejected']}" for name in layout.names_in(folder)]
        rows = (
            list(filter(None, cache.parsed(layout.place, paths, self._row).values()))
            if paths
            else []
        )
        derived_states = ledger.derived_states((row[0] for row in rows), cache) if rows else {}
        for skill_id, audience, wordings in rows:
            derived = derived_states[skill_id]
            if derived.state(layout.config.policy, pinned=False, found="rejected") == "rejected":
                aliases = [(alias, None) for alias in derived.aliases]
                self._add(skill_id, Audience(*audience), [*wordings, *aliases])

    def __bool__(self) -> bool:
        return bool(self._index)

    def add(self, skill: Skill, aliases: Iterable[str]) -> None:
        """For a skill that its records reject, while a merge has left its folder elsewhere."""
        texts = (*wordings_of(skill.lesson, skill.description), *aliases)
        self._add(skill.id, Audience.of(skill), [(text, None) for text in texts])

    def may_be_among(self, openings: Iterable[int]) -> bool:
        return self._index.may_be_among(openings)

    def in_main_file(self, skill: Skill, text: SkillText) -> list[str]:
        return self.in_texts(skill, texts_in(text)) if self else []

    def in_file(self, skill: Skill, data: bytes) -> list[str]:
        return self.in_texts(skill, texts_in_file(data)) if self else []

    def in_texts(self, skill: Skill, texts: Iterable[str]) -> list[str]:
        return [found for found in self._index.found_in(texts) if self.applies(found, skill)]

    def applies(self, tombstone: str, skill: Skill) -> bool:
        overlaps = self._audiences[tombstone].overlaps(Audience.of(skill))
        return overlaps and tombstone != skill.id and not self._is_allowed(tombstone, skill)

    def _is_allowed(self, tombstone: str, skill: Skill) -> bool:
        rejections = [r for r in self._ledger.records(tombstone) if r.kind in ("reject", "alias")]
        for record in in_force(self._ledger.records(skill.id)):
            if record.kind == "approve":
                released = repeated_in_released_reason(str(record.get("held_because", "")))
                if tombstone in (*record.get("allows", ()), *released):
                    return True
            elif record.kind == "review" and record.get("verdict") == "rejected":
                # The person refused a cut, and what the cut would have left became the tombstone.
                if any(r.get("delta") == record.get("delta") for r in rejections):
                    return True
            elif record.kind == "restore" and all(r.at < record.at for r in rejections):
                # They chose between two skills with the same text.
                wordings = map(wording_key, self.texts[tombstone])
                if wording_key(skill.lesson.text) in wordings:
                    return True
        return False

    def _add(self, skill_id: str, audience: Audience, wordings: list[tuple[str, Any]]) -> None:
        self._audiences[skill_id] = audience
        for text, opening in wordings:
            self.texts.setdefault(skill_id, []).append(text)
            self._index.add(skill_id, text, opening)

    def _row(self, path: str) -> tuple[str, Audience, list[tuple[str, int]]] | None:
        try:
            text = SkillText.parse(self._layout.read(path) or b"")
            skill = Skill(**skill_fields(text, path.split("/")[-2]))
        except (SkillTextError, OSError):
            return None  # The catalog and lint say so.
        texts = wordings_of(skill.lesson, skill.description)
        return skill.id or skill.name, Audience.of(skill), [(t, Clauses(t).opening) for t in texts]
