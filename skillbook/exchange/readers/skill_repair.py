"""Repair a SKILL.md's frontmatter to meet the specification, keeping its body and every value."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from skillbook.domain import limits
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import clip, generate_description, is_valid_name, slug
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import quote
from skillbook.errors import InvalidError
from skillbook.lint.spec import MAX_LENGTHS, SPEC_KEYS, check_spec
from skillbook.text.secrets import redact

_BARE_KEY = re.compile(r"\w+(-\w+)*")
_LATE_FRONTMATTER = re.compile(
    r"\A((?:(?!```|~~~).*\n){1,4}?)(---[ \t\r]*\n(?:name|description):(?s:.*?)\n---[ \t\r]*\n)"
)


def repaired(source: str, folder_name: str) -> tuple[SkillText, list[str]]:
    """The text, and what was done to it. A valid file comes back byte for byte."""
    notes: list[str] = []
    source = source if "\n" in source else source.replace("\r", "\n")
    if not source.lstrip().startswith("---"):
        source, moved = _LATE_FRONTMATTER.subn(r"\2\1", source)
        notes.append("its frontmatter is moved to the top" if moved else "it had no frontmatter")
        source = source if moved else f'---\nname: ""\n---\n{source}'
    check = check_spec("SKILL.md", source.lstrip())
    notes += ["a value with a colon is put in quotes"] * bool(check.fixes)
    if check.repeated_keys:
        key = check.repeated_keys[0]
        raise InvalidError(f"has frontmatter in which the key {key!r} appears twice; remove one")
    text = SkillText.parse(check.fixed.encode())
    front = _standard(text, folder_name, notes)
    if front != text.front or _faults(text):
        notes += [] if notes else ["its frontmatter is rewritten in plain YAML"]
        text = _with_front(text, front)
    if faults := _faults(text):
        raise InvalidError(f"cannot be made a standard skill: {faults[0]}")
    return text, notes


def _faults(text: SkillText) -> list[str]:
    findings = check_spec(f"{text.front['name']}/SKILL.md", text.source).findings
    return [finding.message for finding in findings]


def _standard(text: SkillText, folder_name: str, notes: list[str]) -> dict[str, Any]:
    front: dict[str, Any] = {}
    aside: dict[str, Any] = {}
    for key, value in text.front.items():
        if key in SPEC_KEYS or (key.lower() in SPEC_KEYS and key.lower() not in text.front):
            front[key.lower()] = value
        else:
            aside[key] = value
    notes += [f"{', '.join(aside)} moved under metadata"] * bool(aside)
    if front.get("metadata") and not isinstance(front["metadata"], dict):
        aside["source-metadata"] = front.pop("metadata")
    for key, value in _fitted(front, text.body, folder_name).items():
        if front.get(key):
            aside[f"source-{key}"] = front[key]
            notes.append(
                f"its {key} is changed to fit the specification; the original is source-{key}"
            )
        else:
            notes.append(f"its {key} is made from its {'folder' if key == 'name' else 'text'}")
        front[key] = value
    if aside:
        own = front.get("metadata") or {}
        moved = {f"source-{k}" if k in own else k: _as_text(value) for k, value in aside.items()}
        front["metadata"] = moved | own
    return front


def _fitted(front: dict[str, Any], body: str, folder_name: str) -> dict[str, str]:
    """New values for the fields that are missing, too long or not text."""
    fitted = {}
    name = _as_text(front.get("name", "")).strip()
    if not is_valid_name(name) or name != front["name"]:
        # In a slug, the gate would no longer know a secret.
        name = slug(redact(name)) or slug(redact(folder_name))
        name = name[: limits.NAME_CHARACTERS].strip("-")
        fitted["name"] = name if is_valid_name(name) else f"{name}-skill".lstrip("-")
    if not _as_text(front.get("description", "")).strip():
        if not body:
            raise InvalidError("has no description and no text; write one, or remove the file")
        fitted["description"] = generate_description(Lesson.from_body(body), ())
    for key in ("description", "compatibility"):
        value, longest = front.get(key, ""), MAX_LENGTHS[key]
        if key not in fitted and (not isinstance(value, str) or len(value) > longest):
            fitted[key] = clip(_as_text(value), longest)
    return fitted


def _as_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(v, str) and "," not in v for v in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _with_front(text: SkillText, front: dict[str, Any]) -> SkillText:
    ordered = {key: front[key] for key in SPEC_KEYS if front.get(key)}
    comments = _comments(text.source[text.front_start : text.front_end])
    lines = ["---", *comments, *_yaml_lines(ordered, ""), "---", ""]
    return SkillText.parse((text.newline.join(lines) + text.source[text.body_start :]).encode())


def _comments(source: str) -> Iterator[str]:
    """They are what lies between YAML's tokens."""
    end = 0
    for token in yaml.scan(source, Loader=yaml.BaseLoader):
        for comment in re.findall(r"#[^\r\n]*", source[end : token.start_mark.index]):
            yield re.sub("-{3,}", "--", comment)
        end = max(end, token.end_mark.index)


def _yaml_lines(node: dict[str, Any] | list[Any], margin: str) -> Iterator[str]:
    """Block style, which is all that the validator reads."""
    for key, value in node.items() if isinstance(node, dict) else ((None, item) for item in node):
        label = "-" if key is None else f"{key if _BARE_KEY.fullmatch(key) else quote(key)}:"
        if value and not isinstance(value, str):
            yield f"{margin}{label}"
            yield from _yaml_lines(value, margin + "  ")
        else:
            yield f"{margin}{label} {quote(value or '')}"
