"""Rules that compare a book's live skills with its records, tombstones and templates."""

from functools import partial

from skillbook.domain.derived_state import DerivedState, derive_state
from skillbook.domain.naming import section_name
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText, SkillTextError
from skillbook.domain.splice import with_metadata
from skillbook.domain.wording import wording_key
from skillbook.lint.finding import Fix
from skillbook.lint.markdown import missing_headings
from skillbook.lint.skill_file import SkillFile
from skillbook.store.config import Config
from skillbook.store.ledger import Ledger


class BookRules:
    def __init__(self, config: Config, ledger: Ledger, files: list[SkillFile]) -> None:
        self._config = config
        self._ledger = ledger
        self._tombstones: set[str] = set()
        self._rejected_wordings: dict[str, str] = {}
        for file in files:
            if file.skill and file.state == "rejected":
                self._add_tombstone(file.skill)

    def check(self, file: SkillFile) -> None:
        if file.skill:
            derived = self._ledger.derived_state(file.skill.id)
            if not self._check_rejection(file, file.skill, derived):
                self._check_counters(file, file.skill, derived)
            self._check_template(file, file.skill)

    def _add_tombstone(self, skill: Skill) -> None:
        derived = self._ledger.derived_state(skill.id)
        if derived.state(self._config.policy, pinned=False, found="rejected") == "rejected":
            self._tombstones.add(skill.id)
            for text in filter(None, (skill.lesson.text, *derived.aliases)):
                self._rejected_wordings[wording_key(text)] = skill.id or skill.name

    def _check_rejection(self, file: SkillFile, skill: Skill, derived: DerivedState) -> bool:
        if derived.rejections or (skill.id and skill.id in self._tombstones):
            rejected, line = skill.id, file.line_of("id")
            removal = "delete this folder (`skillbook merge` removes a committed one)"
        elif self._rejected_wordings:
            rejected = self._rejected_wordings.get(wording_key(skill.lesson.text), "")
            line, removal = 1, "delete this folder"
        else:
            return False
        if rejected:
            message = (
                f"this is a live copy of the rejected {rejected}; {removal}, "
                f"or bring that back with `skillbook restore {rejected}`"
            )
            file.report("live-tombstone", line, message)
        return bool(rejected)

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


def _with_counter(key: str, count: str, source: str) -> str | None:
    try:
        return with_metadata(SkillText.parse(source.encode()), {key: count}).source
    except SkillTextError:
        return None
