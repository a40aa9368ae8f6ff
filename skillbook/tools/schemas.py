"""The types that the tools take and return. Descriptions are short, to save an agent's context."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NotRequired

from pydantic import BeforeValidator, ConfigDict, Field, with_config
from typing_extensions import TypedDict  # Before Python 3.12, pydantic cannot use typing's.

from skillbook.domain.result import DeltaResult, NotApplied
from skillbook.domain.skill import About, Status
from skillbook.domain.triggers import Trigger
from skillbook.errors import InvalidError
from skillbook.text.words import lowered


def _as_lesson(value: object) -> object:
    return {"content": value} if isinstance(value, str) else value


AnyCase = BeforeValidator(lowered)
Ref = Annotated[str, Field(description="A skill's name or ID.")]
Offset = Annotated[int, Field(ge=0, description="The next_offset of the part before.")]
Content = Annotated[
    str, Field(description="One general rule to act on, free of this task's names and secrets.")
]
ErrorPattern = Annotated[str, Field(description="What goes wrong, with the exact error if any.")]
CorrectApproach = Annotated[str, Field(description="What works.")]
When = Annotated[
    Sequence[Trigger],
    Field(
        description='When to show it: {"command": "go test", "without": "-race"}, {"edit": "*.sql",'
        ' "with": "DROP"}, {"error": TEXT}, {"prompt": WORDS} or {"always": true}. No regexes.'
    ),
]
Stop = Annotated[bool, Field(description="Ask a person to deny the calls that it triggers on.")]


@with_config(ConfigDict(extra="forbid"))
class LessonInput(TypedDict):
    content: Content
    error_pattern: NotRequired[ErrorPattern]
    correct_approach: NotRequired[CorrectApproach]
    section: NotRequired[str]
    tags: NotRequired[list[str]]
    private: NotRequired[bool]
    about: NotRequired[About]
    when: NotRequired[Sequence[Trigger]]
    stop: NotRequired[bool]


LessonOrText = Annotated[LessonInput, BeforeValidator(_as_lesson)]


class ListedSkill(TypedDict):
    name: str
    description: str
    layer: NotRequired[str]
    stale: NotRequired[list[str]]


class SkillListing(TypedDict):
    skills: list[ListedSkill]
    total: int
    next_cursor: NotRequired[str]


class FoundSkill(ListedSkill):
    id: str
    status: Status
    effectiveness: float


class FoundSkills(TypedDict):
    skills: list[FoundSkill]
    left_out: NotRequired[int]


class FetchedSkill(FoundSkill):
    section: str
    tags: list[str]
    helpful: int
    harmful: int
    body: str
    files: list[str]
    when: NotRequired[list[Trigger]]
    stop: NotRequired[bool]
    files_left_out: NotRequired[int]
    next_offset: NotRequired[int]


class FiredSkill(TypedDict):
    id: str
    name: str
    lesson: str
    trigger: Trigger
    stops: bool
    layer: str


class FiredSkills(TypedDict):
    skills: list[FiredSkill]


class FetchedFile(TypedDict):
    path: str
    encoding: Literal["utf-8", "base64"]
    content: str
    next_offset: NotRequired[int]


class ProgressAnswer(TypedDict, total=False):
    resume: str
    items: list[Mapping[str, Any]]
    value: Any
    json_part: str
    next_offset: int


class OperationOutcome(TypedDict):
    op: str
    outcome: Literal["applied", "duplicate", "held", "blocked", "queued"]
    id: str | None
    name: str | None
    reason: str | None
    layer: NotRequired[str]


class WriteAnswer(TypedDict):
    commit: str | None
    results: list[OperationOutcome]


def write_answer(delta: DeltaResult, lead: str | None = None) -> WriteAnswer:
    """A verdict of the gate is an answer; a malformed call is an error."""
    if faults := [r for r in delta.results if r.outcome == "invalid"]:
        causes = [fault.reason or "" for fault in faults if not isinstance(fault, NotApplied)]
        raise InvalidError(f"{lead or 'nothing was recorded'}: {'; '.join(causes)}")
    return {"commit": delta.commit, "results": delta.to_dict()["results"]}
