"""Compose the SKILL.md text that an operation asks for."""

import re
from dataclasses import replace

from skillbook.domain import splice
from skillbook.domain.actor import Actor
from skillbook.domain.delta import NewSkill, SkillFields
from skillbook.domain.fields import split_tags
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import SECTIONS, generate_description, generate_name
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.triggers import format_triggers
from skillbook.errors import InvalidError
from skillbook.store.config import Config

_PARTS = ("content", "error_pattern", "correct_approach")


def new_text(
    op: NewSkill, skill_id: str, author: Actor, config: Config, replaces: Skill | None = None
) -> SkillText:
    if replaces:
        kept = ("section", "scope", "namespace", "owner", "pinned")
        inherited = {field: getattr(replaces, field) for field in kept}
        inherited["tags"] = list(replaces.tags)
        op = op.model_copy(update={k: v for k, v in inherited.items() if getattr(op, k) is None})
    lesson = _with_parts(Lesson.from_body(op.content or ""), op, _PARTS[1:])
    section = op.section or ("pitfalls" if lesson.error_pattern else SECTIONS[0])
    namespace = op.namespace or (None if op.scope == "global" else author.namespace)
    scope = op.scope or ("agent-shared" if namespace else None)
    owner = op.owner or (author.name if scope == "agent-private" and author.is_agent else None)
    filled = {"section": section, "namespace": namespace, "scope": scope, "owner": owner}
    metadata = _metadata(op.model_copy(update=filled)) | {
        "supersedes": replaces.id if replaces else None,
        "source-id": op.source_id,
        "id": skill_id,
        "status": "candidate",
        "helpful": "0",
        "harmful": "0",
    }
    template = config.templates.get(section)
    body = lesson.body if op.error_pattern or op.correct_approach else op.content or ""
    return splice.render(
        op.name or generate_name(op.title or lesson.text, skill_id),
        op.description or generate_description(lesson, split_tags(op.tags)),
        {key: value for key, value in metadata.items() if value},
        _fill(template.body, lesson) if template and template.body else body,
    )


def edited_text(text: SkillText, skill: Skill, op: SkillFields, body: str | None) -> SkillText:
    if body is None and any(getattr(op, part) is not None for part in _PARTS):
        given = Lesson.from_body(op.content or "")
        lesson = skill.lesson if op.content is None else _with_parts(skill.lesson, given, _PARTS)
        body = _with_parts(lesson, op, _PARTS[1:]).body
        if op.content and Lesson.from_body(body).text == given.text:
            body = op.content if not (op.error_pattern or op.correct_approach) else body
    if body is not None:
        if not body:
            raise InvalidError("the update leaves no text; to remove a skill, reject it")
        text = splice.with_body(text, body)
    # A description that was made from the old text would go on saying the old thing.
    generated = skill.description == generate_description(skill.lesson, skill.tags)
    if op.description or op.description == "" or generated:
        tags = skill.tags if op.tags is None else split_tags(op.tags)
        description = op.description or generate_description(Lesson.from_body(text.body), tags)
        text = splice.with_field(text, "description", description)
    if op.name:
        text = splice.with_field(text, "name", op.name)
    return splice.with_metadata(text, _metadata(op))


def _with_parts(lesson: Lesson, source: Lesson | SkillFields, parts: tuple[str, ...]) -> Lesson:
    given = {part: getattr(source, part) for part in parts}
    return replace(lesson, **{part: text for part, text in given.items() if text is not None})


def _metadata(op: SkillFields) -> dict[str, str | None]:
    """The keys that the operation sets, with None for those that it clears."""
    values = {
        "section": op.section,
        "tags": None if op.tags is None else ", ".join(split_tags(op.tags)),
        "namespace": op.namespace,
        "scope": op.scope,
        "owner": op.owner,
        "valid-from": op.valid_from,
        "valid-until": op.valid_until,
        "pinned": None if op.pinned is None else "true" if op.pinned else "",
        "about": "" if op.about == "project" else op.about,
        "machine": op.machine or (op.about and ""),
        "when": None if op.when is None else format_triggers(op.when),
        "stop": None if op.stop is None else "true" if op.stop else "",
    }
    return {key: value or None for key, value in values.items() if value is not None}


def _fill(template: str, lesson: Lesson) -> str:
    """A part that the template has no place for follows it, so that nothing is lost."""
    body = re.sub(r"\{(content|error_pattern|correct_approach)\}",
                  lambda slot: getattr(lesson, slot[1]) or "", template)  # fmt: skip
    rest = {
        part: None if f"{{{part}}}" in template else getattr(lesson, part) for part in _PARTS[1:]
    }
    return Lesson(body.strip(), **rest).body
