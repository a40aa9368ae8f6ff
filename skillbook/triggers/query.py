"""Answer a host that asks which skills a call, an error or a prompt triggers."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from skillbook.domain.skill import Skill
from skillbook.domain.triggers import Trigger
from skillbook.errors import InvalidError
from skillbook.triggers.call import ToolCall
from skillbook.triggers.derived import candidate_of
from skillbook.triggers.picking import pick


@dataclass(frozen=True, slots=True)
class TriggeredSkill:
    skill: Skill
    trigger: Trigger
    """The one that fired."""
    derived: bool
    """The skill has no triggers of its own, and this one comes from its text."""
    stops: bool
    """The call should be denied, with the lesson as the reason."""

    def to_dict(self) -> dict[str, Any]:
        why = {"trigger": self.trigger, "derived": self.derived, "stops": self.stops}
        return {**self.skill.summary(), "body": self.skill.body, **why}


def event_from(
    project: os.PathLike[str],
    *,
    command: str | None = None,
    edit: str | os.PathLike[str] | None = None,
    content: str | None = None,
    tool: str | None = None,
    arguments: Mapping[str, Any] | None = None,
    error: str | None = None,
    prompt: str | None = None,
    folder: str | os.PathLike[str] | None = None,
) -> ToolCall | str:
    if content and not edit:
        raise InvalidError("content is what an edit writes; also give the file that is edited")
    if arguments and not tool:
        raise InvalidError("arguments belong to a tool call; also give the tool's name")
    given = sum(map(bool, (command, edit, tool, prompt)))
    if given > 1 or (prompt and error) or not (given or error):
        raise InvalidError(
            "give one command, edit, tool call or prompt; an error may go with a call, or alone"
        )
    if prompt:
        return prompt
    if edit:
        tool, arguments = "Write", {"file_path": os.fspath(edit), "content": content}
    elif not tool:
        tool, arguments = "Bash", {"command": command}
    top = os.path.abspath(folder or project)
    return ToolCall(tool, arguments or {}, error or "", True if error else None, top)


def triggered_skills(
    skills: Sequence[Skill], event: ToolCall | str, limit: int
) -> list[TriggeredSkill]:
    by_id = {skill.id: skill for skill in skills}
    return [
        TriggeredSkill(by_id[fired.id], fired.trigger, not fired.own, fired.stops)
        for fired in pick(map(candidate_of, skills), event, max(limit, 0))
    ]
