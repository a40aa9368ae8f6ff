"""The keyword options of `Book`'s methods, spelled out for editors and type checkers."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from skillbook.domain.skill import About, Scope, WritableLayer

if TYPE_CHECKING:
    from skillbook.evaluation.adapt import Adaptation
    from skillbook.evaluation.tasks import TaskSource

VoteKind = Literal["helpful", "harmful"]
RunOutcome = Literal["success", "failed", "unknown"]


class SkillOptions(TypedDict, total=False):
    """In an update, an option that is left out stays as it is, and an empty one is cleared."""

    error_pattern: str | None
    correct_approach: str | None
    name: str | None
    description: str | None
    section: str | None
    tags: Sequence[str] | str | None
    scope: Scope | None
    namespace: str | None
    owner: str | None
    valid_from: date | str | None
    valid_until: date | str | None
    pinned: bool | None
    about: About | None
    machine: str | None
    """Filled in for a lesson about a machine: the ID of the one where it holds."""
    layer: WritableLayer | None
    """Where a new skill goes, if `about` should not decide. In an update, it moves the skill."""
    when: Sequence[Mapping[str, str | bool]] | None
    stop: bool | None
    reason: str | None


class AddOptions(SkillOptions, total=False):
    title: str | None
    """Words to make the name from."""
    source_id: str | None
    runs: Sequence[Mapping[str, str]]
    mistakes: Sequence[str]


class UpdateOptions(SkillOptions, total=False):
    body: str | None
    """The whole body, in place of its parts."""
    if_version: str | None


class ApproveOptions(AddOptions, total=False):
    content: str | None
    body: str | None


class EventOptions(TypedDict, total=False):
    """Give a command, an edit, a tool call or a prompt. An error may go with any call, or alone."""

    command: str | None
    edit: str | os.PathLike[str] | None
    content: str | None
    """What the edit writes."""
    tool: str | None
    arguments: Mapping[str, Any] | None
    error: str | None
    """What the tool printed."""
    prompt: str | None
    folder: str | os.PathLike[str] | None
    """The project's top, from which globs start. The default is the book's project."""


class ModelOptions(TypedDict, total=False):
    model: str | Mapping[str, Any] | None
    """One model for every role, or a mapping in the shape of the `[models]` table."""
    jobs: int
    timeout: float | None
    max_calls: int | None
    max_tokens: int | None


class LearnOptions(ModelOptions, total=False):
    rounds: int
    captured: bool
    """The runs come from a person's own work, so their task text is not committed."""


class TaskOptions(ModelOptions, total=False):
    generator: str | Callable[[dict[str, Any], str], str | Mapping[str, Any]] | None
    score: str | Callable[[dict[str, Any], str], Any] | None
    budget: int


class AdaptOptions(TaskOptions, total=False):
    validation: "TaskSource | None"
    epochs: int
    batch: int | None
    online: bool
    shard: str | None
    restart: bool
    rounds: int
    progress: "Callable[[Adaptation], None] | None"


class EvaluateOptions(TaskOptions, total=False):
    without: str | None
    compare: bool
    cache: str | os.PathLike[str] | None
    progress: Callable[[int, int], None] | None
