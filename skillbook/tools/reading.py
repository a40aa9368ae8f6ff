"""The tools that find and fetch skills."""

import base64
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from skillbook.book import Book
from skillbook.domain.limits import DESCRIPTION_CHARACTERS
from skillbook.domain.naming import clip
from skillbook.domain.skill import PROJECT, Skill
from skillbook.errors import InvalidError
from skillbook.tools.paging import first_page, part_of
from skillbook.tools.schemas import (
    FetchedFile,
    FetchedSkill,
    FiredSkill,
    FiredSkills,
    FoundSkill,
    FoundSkills,
    ListedSkill,
    Offset,
    Ref,
    SkillListing,
)
from skillbook.triggers.query import TriggeredSkill

_LONGEST_LESSON = 2000


class ReadTools:
    _book: Callable[[], Book]

    def list_skills(
        self,
        cursor: Annotated[str, Field(description="The next_cursor of the page before.")] = "",
        section: str = "",
        tag: str = "",
    ) -> SkillListing:
        """List the skills' names and descriptions, a page at a time. To find the ones for a task,
        search_skills is cheaper."""
        skills = self._book().list(section=section, tag=tag)
        # A place in the order, not a number: skills come and go between two pages.
        name, slash, skill_id = cursor.rpartition("/")
        if cursor and not slash:
            raise InvalidError("that is not a cursor; pass a page's next_cursor, or none to start")
        rest = [skill for skill in skills if (skill.name, skill.id) > (name, skill_id)]
        is_layered = [*self._book().layers] != [PROJECT]  # Else the word would only cost tokens.
        page = first_page(map(_listed_with_layer if is_layered else _listed, rest))
        listing: SkillListing = {"skills": page, "total": len(skills)}
        if len(page) < len(rest):
            last = rest[len(page) - 1]
            listing["next_cursor"] = f"{last.name}/{last.id}"
        return listing

    def search_skills(
        self,
        query: Annotated[str, Field(description="The task, a question or an exact error.")],
        limit: Annotated[int, Field(ge=1)] = 5,
        min_effectiveness: Annotated[
            float, Field(ge=-1, le=1, description="Above 0: only what has helped more than harmed.")
        ] = -1,
    ) -> FoundSkills:
        """Find lessons from earlier work, best first. Use it before a task and when an error
        appears. An empty result means that the book has nothing on the subject."""
        if not query.strip():
            raise InvalidError("the query is empty; say what you are doing, or call list_skills")
        floor = min_effectiveness if min_effectiveness > -1 else None
        skills = self._book().search(query, limit, min_effectiveness=floor)
        matches: FoundSkills = {"skills": first_page(map(_found, skills))}
        if left_out := len(skills) - len(matches["skills"]):
            matches["left_out"] = left_out
        return matches

    def triggered_skills(
        self,
        command: Annotated[str, Field(description="A shell line.")] = "",
        edit: Annotated[str, Field(description="A file's path.")] = "",
        content: Annotated[str, Field(description="What the edit writes.")] = "",
        tool: str = "",
        arguments: dict[str, Any] | None = None,
        error: Annotated[str, Field(description="What the call printed.")] = "",
        prompt: str = "",
    ) -> FiredSkills:
        """The lessons that one command, edit, tool call, error or prompt triggers. If one stops,
        follow it instead of making the call."""
        found = self._book().triggered(
            command=command,
            edit=edit,
            content=content,
            tool=tool,
            arguments=arguments,
            error=error,
            prompt=prompt,
        )
        return {"skills": list(map(_fired, found))}

    def get_skill(self, skill: Ref, offset: Offset = 0) -> FetchedSkill:
        """Read a skill, and the names of its files. A candidate is unproven: check it before you
        rely on it."""
        found = self._book().get(skill)
        body, next_offset = part_of(found.body, offset)
        fetched: FetchedSkill = {
            "id": found.id,
            "name": found.name,
            "description": _listed(found)["description"],
            "layer": found.layer,
            "status": found.status,
            "effectiveness": round(found.effectiveness, 3),
            "section": found.section,
            "tags": list(found.tags),
            "helpful": found.helpful,
            "harmful": found.harmful,
            "body": body,
            "files": first_page(found.files),
        }
        if found.stale:
            fetched["stale"] = list(map(str, found.stale))
        if found.when:
            fetched["when"], fetched["stop"] = found.when, found.stop
        if left_out := len(found.files) - len(fetched["files"]):
            fetched["files_left_out"] = left_out
        if next_offset:
            fetched["next_offset"] = next_offset
        return fetched

    def get_skill_file(
        self,
        skill: Ref,
        path: Annotated[str, Field(description="Relative to the skill's folder.")],
        offset: Offset = 0,
    ) -> FetchedFile:
        """Read one of a skill's files."""
        data = self._book().get_file(skill, path)
        text = as_text(data)
        part, next_offset = part_of(
            base64.b64encode(data).decode() if text is None else text, offset
        )
        file: FetchedFile = {
            "path": path,
            "encoding": "base64" if text is None else "utf-8",
            "content": part,
        }
        if next_offset:
            file["next_offset"] = next_offset
        return file


def as_text(data: bytes) -> str | None:
    try:
        return None if b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def _listed(skill: Skill) -> ListedSkill:
    description = skill.description
    if len(description) > DESCRIPTION_CHARACTERS:
        description = clip(description, DESCRIPTION_CHARACTERS)
    listed: ListedSkill = {"name": skill.name, "description": description}
    if skill.stale:
        listed["stale"] = list(map(str, skill.stale))
    return listed


def _listed_with_layer(skill: Skill) -> ListedSkill:
    return {**_listed(skill), "layer": skill.layer}


def _found(skill: Skill) -> FoundSkill:
    effectiveness = round(skill.effectiveness, 3)
    return {
        "id": skill.id,
        **_listed_with_layer(skill),
        "status": skill.status,
        "effectiveness": effectiveness,
    }


def _fired(found: TriggeredSkill) -> FiredSkill:
    skill = found.skill
    is_short = 0 < len(skill.body) <= _LONGEST_LESSON
    return {
        "id": skill.id,
        "name": skill.name,
        "lesson": skill.stale_note + (skill.body if is_short else _listed(skill)["description"]),
        "trigger": found.trigger,
        "stops": found.stops,
        "layer": skill.layer,
    }
