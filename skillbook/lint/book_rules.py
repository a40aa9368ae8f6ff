"""Rules that compare a book's live skills with its records, tombstones and templates."""

import os
from functools import partial

from skillbook.domain.derived_state import DerivedState, derive_state
from skillbook.domain.naming import section_name
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.splice import with_metadata
from skillbook.domain.wording import wording_key
from skillbook.lint.content import read_file
from skillbook.lint.discovery import bundled_files
from skillbook.lint.finding import Fix, finding
from skillbook.lint.markdown import missing_headings
from skillbook.lint.skill_file import SkillFile
from skillbook.store.layout import Layout
from skillbook.store.ledger import Ledger
from skillbook.store.parse_cache import ParseCache
from skillbook.store.rejected_wording import RejectedWording


class BookRules:
    def __init__(self, layout: Layout, ledger: Ledger, files: list[SkillFile]) -> None:
        self._config = layout.config
        self._ledger = ledger
        self.rejected = RejectedWording(layout, ledger, ParseCache(None))
        for skill in (file.skill for file in files if file.skill and file.state != "rejected"):
            if any(record.kind == "reject" for record in ledger.records(skill.id)):
                derived = ledger.derived_state(skill.id)
                if derived.rejections:
                    self.rejected.add(skill, derived.aliases)

    def check(self, file: SkillFile) -> None:
        if file.skill:
            derived = self._ledger.derived_state(file.skill.id)
            if not self._check_rejection(file, file.skill, derived):
                self._check_counters(file, file.skill, derived)
            self._check_template(file, file.skill)

    def _check_rejection(self, file: SkillFile, skill: Skill, derived: DerivedState) -> bool:
        """Whether the whole skill is a rejected one."""
        if derived.rejections or skill.id in self.rejected.texts:
            removal = "delete this folder (`skillbook merge` removes a committed one)"
            file.report("live-tombstone", file.line_of("id"), _copy_of(skill.id, removal))
            return True
        for tombstone in self.rejected.in_main_file(skill, file.text) if file.text else ():
            if wording_key(skill.lesson.text) in map(wording_key, self.rejected.texts[tombstone]):
                file.report("live-tombstone", 1, _copy_of(tombstone, "delete this folder"))
                return True
            file.report("live-tombstone", 1, _contains(tombstone, skill))
        folder = os.path.dirname(file.path)
        for path in bundled_files(folder)[0] if self.rejected else ():
            data = read_file(path) if path != file.path else None
            for tombstone in self.rejected.in_file(skill, data) if isinstance(data, bytes) else ():
                file.findings.append(
                    finding("live-tombstone", path, 1, _contains(tombstone, skill))
                )
        return False

    def _check_counters(self, file: SkillFile, skill: Skill, derived: DerivedState) -> None:
        written = (skill.helpful, skill.harmful)
        if not derived.has_origin:
            if skill.id and written not in ((0, 0), (derived.helpful, derived.harmful)):
                message = (
                    "these counters have no votes on record; record them with `skillbook commit`"
                )
                file.report("counter-drift", file.line_of("helpful"), message, warn=True)
            return
        # Records made off the trunk leave the counters alone until they are folded in.
        if written != (derived.helpful, derived.harmful):
            inherited = self._ledger.inherited(skill.id, filed_only=True)
            derived = derive_state(self._ledger.filed(skill.id), inherited)
        stated = file.text.metadata if file.text else {}
        for key in ("helpful", "harmful") if derived.has_origin else ():
            value, count = stated.get(key, "0"), str(getattr(derived, key))
            if value != count:
                message = (
                    f"`{key}` is {value!r} but the evidence adds up to {count}; "
                    "--fix corrects it, and `skillbook commit` keeps an uncommitted edit of it"
                )
                file.report("counter-drift", file.line_of(key), message)
                file.fixes.append(Fix(file.findings[-1], partial(_with_counter, key, count)))

    def _check_template(self, file: SkillFile, skill: Skill) -> None:
        templates = self._config.templates
        if templates and (template := templates.get(section_name(skill.section))):
            for heading in missing_headings(skill.body, template.headings):
                message = f"skills in {skill.section} need the heading {heading!r}; add it"
                file.report("template", file.line_of("section"), message)


def _copy_of(tombstone: str, removal: str) -> str:
    return (
        f"this is a live copy of the rejected {tombstone}; {removal}, "
        f"or bring that back with `skillbook restore {tombstone}`"
    )


def _contains(tombstone: str, skill: Skill) -> str:
    return (
        f"this has the wording of the rejected {tombstone}, so agents do not get it; take that "
        f"out, or allow it with `skillbook approve {skill.name}`"
    )


def _with_counter(key: str, count: str, source: str) -> str | None:
    try:
        return with_metadata(SkillText.parse(source.encode()), {key: count}).source
    except SkillTextError:
        return None
