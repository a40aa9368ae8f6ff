"""Choose the skills to export, and pass them to the code for the format."""

import logging
import os
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, get_args

from skillbook.domain.actor import Actor, Audience
from skillbook.domain.skill import Skill
from skillbook.domain.splice import with_metadata
from skillbook.errors import InvalidError
from skillbook.exchange import export_files, export_text, marked_section
from skillbook.exchange.export_rules import SUFFIX_OF_FORMAT, write_rules
from skillbook.exchange.export_topics import Files, topic_skills
from skillbook.exchange.known_rules import DEEPEST_INCLUDE, known_from, text_of
from skillbook.exchange.readers.rules import EXPORT_MARK
from skillbook.git.changes import Blob, read_blob
from skillbook.git.repository import find_repository
from skillbook.recall.bundle import servable_files
from skillbook.recall.reader import Reader, filter_skills
from skillbook.store.catalog import Catalog
from skillbook.store.file_plan import counter_lines
from skillbook.text.plural import count

ExportFormat = Literal["ace", "json", "zip", "agents-md", "topics", "cursor", "claude-rules"]
TopicGrouping = Literal["section", "tag"]

FORMATS = get_args(ExportFormat)
_TEXTS = {"ace": export_text.ace_text, "json": export_text.json_text}
_log = logging.getLogger("skillbook")


@dataclass(frozen=True, slots=True)
class Exported:
    format: str
    skills: tuple[Skill, ...]
    path: Path | None = None
    text: str | None = None
    """The export itself, if it was given no path."""
    topics: tuple[str, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": self.format,
            "path": self.path and str(self.path),
            "skills": [skill.summary() for skill in self.skills],
            "topics": list(self.topics),
            "text": self.text,
        }


def export(
    reader: Reader,
    format: str,
    *,
    path: str | os.PathLike[str] | None = None,
    section: str | None = None,
    tag: str | None = None,
    status: str | None = None,
    min_effectiveness: float | None = None,
    by: str = "section",
    all_scopes: bool = False,
) -> Exported:
    format, target = format.strip().lower(), None if path is None else Path(path).expanduser()
    _check(format, target, by, all_scopes)
    catalog = reader.store.catalog()
    if target:
        _refuse_inside_book(catalog, target)
    chosen = filter_skills(reader.skills(), section, tag, status, min_effectiveness)
    skills = export_text.in_order(chosen if all_scopes else _in_scope(chosen, reader.actor))
    if format in ("json", "zip", "topics"):
        skills = [replace(skill, files=servable_files(catalog, skill)) for skill in skills]
    if target and format in ("agents-md", *SUFFIX_OF_FORMAT):
        skills = _not_stated_in(target, format, skills)
    exported = Exported(format, tuple(skills), target)
    if target is None:
        text = _TEXTS.get(format, export_text.rules_section)(skills)
        return replace(exported, text=text if text.endswith("\n") else text + "\n")
    try:
        return replace(exported, topics=_write(catalog, exported, target, by))
    except OSError as error:
        raise InvalidError(
            f"{target} cannot be written ({error.strerror}); choose another path"
        ) from None


def _check(format: str, target: Path | None, by: str, all_scopes: bool) -> None:
    if format not in FORMATS:
        raise InvalidError(f"{format!r} is not an export format; use one of {', '.join(FORMATS)}")
    if by not in ("section", "tag"):
        raise InvalidError(f"topics are grouped by section or by tag, not by {by!r}")
    if target is None and format in ("zip", "topics", *SUFFIX_OF_FORMAT):
        raise InvalidError(f"the format {format} needs a path to write to; give one with --output")
    if all_scopes and format not in ("json", "zip"):
        raise InvalidError(
            f"the format {format} cannot say whom a lesson is for; export all scopes as json or zip"
        )


def _refuse_inside_book(catalog: Catalog, target: Path) -> None:
    root, place = catalog.layout.root.resolve(), target.resolve()
    if place.is_relative_to(root):
        inner = place.relative_to(root).as_posix()
        if catalog.layout.owns(inner) or inner.split("/")[0] == ".git":
            raise InvalidError(f"{target} is part of the book itself; export to another place")


def _in_scope(skills: list[Skill], actor: Actor) -> list[Skill]:
    """Any agent may come to read an export, so a person gets what an unnamed agent would see."""
    viewer = actor if actor.is_agent else Actor("", True, actor.namespace)
    seen = [skill for skill in skills if viewer.sees(Audience.of(skill))]
    if len(seen) < len(skills):
        _log.warning(
            "the export leaves out %s meant for one agent or namespace; see --agent, --namespace "
            "and --all-scopes",
            count(len(skills) - len(seen), "skill"),
        )
    return seen


def _not_stated_in(target: Path, format: str, skills: list[Skill]) -> list[Skill]:
    """Without what the user's own part of the file, or own files in the folder, say already."""
    if format == "agents-md":
        texts = {target: marked_section.split(text_of(target, None), str(target))[0]}
    else:
        files = {file: text_of(file) for file in target.rglob(f"*{SUFFIX_OF_FORMAT[format]}")}
        texts = {file: text for file, text in files.items() if EXPORT_MARK not in text}
    repository = find_repository(target.resolve())
    top = repository.work_tree if repository else target.resolve().parent
    known = known_from(texts, top, DEEPEST_INCLUDE)
    new = [skill for skill in skills if skill not in known]
    if len(new) < len(skills):
        left_out = count(len(skills) - len(new), "skill")
        _log.warning("the export leaves out %s that %s states already", left_out, target)
    return new


def _write(catalog: Catalog, exported: Exported, target: Path, by: str) -> tuple[str, ...]:
    skills = exported.skills
    match exported.format:
        case "topics":
            topics = topic_skills(skills, by, partial(_bundled, catalog))
            for name in export_files.write_topics(target, topics):
                _log.warning("%s is removed: this export has no lesson for it", target / name)
            return tuple(topics)
        case "cursor" | "claude-rules":
            for path in write_rules(target, skills, exported.format):
                _log.warning("%s is removed: this export has no lesson for it", path)
        case "zip":
            export_files.write_file(target, export_files.zipped(_folders(catalog, skills)))
        case "agents-md":
            export_files.write_section(
                target, export_text.rules_section(skills), is_empty=not skills
            )
        case _:
            export_files.write_file(target, _TEXTS[exported.format](skills).encode())
    return ()


def _folders(catalog: Catalog, skills: tuple[Skill, ...]) -> Files:
    files: Files = {}
    for skill in skills:
        # The file's own counter lines lag behind the records on a branch.
        stated = counter_lines(skill) if skill.id in catalog.entries else {}
        if skill.scope == "agent-private":
            stated |= {"scope": skill.scope, "owner": skill.owner or ""}
        text = with_metadata(catalog.text(skill.path), stated)
        folder = skill.path.split("/")[-2]
        if f"{folder}/SKILL.md" in files:
            folder = skill.path.rpartition("/")[0]
        own = {"SKILL.md": Blob(text.for_agents), **_bundled(catalog, skill)}
        files |= {f"{folder}/{name}": blob for name, blob in own.items()}
    return files


def _bundled(catalog: Catalog, skill: Skill) -> Files:
    folder = (catalog.layout.root / skill.path).parent
    blobs = {name: read_blob((folder / name).resolve()) for name in skill.files}
    return {name: blob for name, blob in blobs.items() if blob}
