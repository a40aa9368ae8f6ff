"""The operations that change a book. `schemas/delta.schema.json` is generated from these."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    JsonValue,
    ModelWrapValidatorHandler,
    PrivateAttr,
    model_validator,
)
from pydantic_core import PydanticCustomError

from skillbook.domain import limits
from skillbook.domain.contained_wording import strings_in
from skillbook.domain.dates import parse_date
from skillbook.domain.fields import split_tags
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import is_valid_name, section_name
from skillbook.domain.skill import About, Scope, WritableLayer
from skillbook.domain.skill_text import tidy
from skillbook.domain.triggers import Trigger, checked_trigger
from skillbook.errors import InvalidError

_NOT_TEXT = re.compile("[\0\ud800-\udfff]")


def _text(text: str) -> str:
    if len(text.encode(errors="replace")) > limits.LESSON_BYTES:
        raise ValueError("is over the 64 KB limit for a lesson; split it")
    if _NOT_TEXT.search(text):
        raise ValueError("contains a NUL or a byte that is not text; pass text, saved as UTF-8")
    return tidy(text)


def _line(text: str) -> str:
    return " ".join(_text(text).split())


def _name(name: str) -> str:
    if not is_valid_name(name):
        raise ValueError("must be at most 64 lower-case letters, digits and single hyphens")
    return name


def _day(text: str) -> str:
    try:
        return text and parse_date(text).isoformat()
    except InvalidError as error:
        raise ValueError(str(error)) from None


def _trigger(given: Trigger) -> Trigger:
    try:
        return checked_trigger(given)
    except InvalidError as error:
        raise ValueError(str(error)) from None


def _keyword(value: object) -> object:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


def _tags(value: object) -> object:
    return list(split_tags(value)) if isinstance(value, str) else value


Text = Annotated[str, AfterValidator(_text)]
Line = Annotated[str, Field(max_length=limits.DESCRIPTION_CHARACTERS), AfterValidator(_line)]
Ref = Annotated[Line, Field(min_length=1, description="A skill's ID or name.")]
StatePath = Annotated[Line, Field(min_length=1, description="Keys joined by dots.")]
Day = Annotated[str, BeforeValidator(str), AfterValidator(_day)]
Layer = Annotated[WritableLayer, BeforeValidator(_keyword)]
Tags = Annotated[
    list[Line],
    Field(max_length=50),
    BeforeValidator(_tags, json_schema_input_type=list[str] | str),
]


class StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class RunLink(StrictModel):
    """A run that showed a lesson."""

    key: Line
    id: Line = ""
    outcome: Line = ""
    basis: Literal["stated", "implied", "observed"] | None = None
    quote: Line | None = Field(default=None, description="The words that the lesson rests on.")

    def to_dict(self) -> dict[str, str]:
        return self.model_dump(exclude_none=True)


class BaseOperation(StrictModel):
    reason: Text | None = None


class SkillFields(BaseOperation):
    """In an update, a field that is left out stays as it is, and an empty one is cleared."""

    content: Text | None = None
    error_pattern: Text | None = None
    correct_approach: Text | None = None
    name: Annotated[str, AfterValidator(_name)] | None = None
    description: Line | None = None
    section: Annotated[Line, AfterValidator(section_name)] | None = None
    tags: Tags | None = None
    scope: Annotated[Scope, BeforeValidator(_keyword)] | None = None
    namespace: Line | None = None
    owner: Line | None = None
    valid_from: Day | None = None
    valid_until: Day | None = None
    pinned: bool | None = None
    about: Annotated[About, BeforeValidator(_keyword)] | None = None
    machine: Line | None = Field(default=None, description="Filled in for a lesson about one.")
    when: list[Annotated[Trigger, AfterValidator(_trigger)]] | None = Field(
        default=None,
        max_length=limits.TRIGGERS,
        description='Triggers, such as {"command": "go test"}.',
    )
    stop: bool | None = Field(
        default=None, description="Deny a call that fires a trigger. A person must approve it."
    )

    _as_given: tuple[str, ...] = PrivateAttr(())

    @property
    def as_given(self) -> tuple[str, ...]:
        """Its section and tags before they were tidied, which would hide a secret in them."""
        return self._as_given

    @model_validator(mode="wrap")
    @classmethod
    def _keep_as_given(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        operation = validate(given)
        if isinstance(given, dict):
            operation._as_given = tuple(strings_in((given.get("section"), given.get("tags"))))
        return operation

    @model_validator(mode="after")
    def _within_limits(self) -> "SkillFields":
        parts = (self.content, self.error_pattern, self.correct_approach)
        if sum(len(part.encode()) for part in parts if part) > limits.LESSON_BYTES:
            raise ValueError("the lesson is over the 64 KB limit; split it")
        if self.valid_from and self.valid_until and self.valid_from > self.valid_until:
            raise ValueError("valid_from is after valid_until; swap them")
        return self


class NewSkill(SkillFields):
    layer: Layer | None = Field(default=None, description="By default, `about` decides.")
    title: Line | None = Field(default=None, description="Words to make the name from.")
    source_id: Line | None = None
    runs: list[RunLink] = []
    mistakes: list[Line] = Field(
        default=[], description="Signatures of the mistakes that it prevents."
    )

    @property
    def lesson(self) -> Lesson:
        return Lesson(self.content or "", self.error_pattern, self.correct_approach)

    @model_validator(mode="after")
    def _says_something(self) -> "NewSkill":
        if not (self.content or self.correct_approach):
            raise PydanticCustomError(
                "empty_lesson", "the lesson is empty; give its text as content"
            )
        return self


class Add(NewSkill):
    op: Literal["add"] = "add"


class Supersede(NewSkill):
    """A new meaning: a new ID and fresh counters, while the old skill goes to the archive."""

    op: Literal["supersede"] = "supersede"
    skill: Ref


class Update(SkillFields):
    op: Literal["update"] = "update"
    skill: Ref
    body: Text | None = Field(default=None, description="The whole body, in place of its parts.")
    layer: Layer | None = Field(default=None, description="Move it there, with its evidence.")
    if_version: Line | None = Field(default=None, description="Refuse if its version differs.")

    @model_validator(mode="after")
    def _body_or_parts(self) -> "Update":
        if self.body is not None and (self.content or self.error_pattern or self.correct_approach):
            raise ValueError("give the whole body or its parts, not both")
        return self


class Combine(SkillFields):
    """The first skill stays and inherits the evidence; the others go to the archive."""

    op: Literal["combine"] = "combine"
    skills: list[Ref] = Field(min_length=2)


class Vote(BaseOperation):
    op: Literal["vote"] = "vote"
    skill: Ref
    vote: Annotated[Literal["helpful", "harmful"], BeforeValidator(_keyword)]
    agent: Line | None = None
    task: Text | None = None


class Archive(BaseOperation):
    op: Literal["archive"] = "archive"
    skill: Ref


class Reject(BaseOperation):
    op: Literal["reject"] = "reject"
    skill: Ref
    if_version: Line | None = Field(default=None, description="Refuse if its version differs.")


class Restore(BaseOperation):
    op: Literal["restore"] = "restore"
    skill: Ref


class Set(BaseOperation):
    op: Literal["set"] = "set"
    path: StatePath
    value: JsonValue = None


class Append(BaseOperation):
    op: Literal["append"] = "append"
    path: StatePath
    value: JsonValue = None


class Increment(BaseOperation):
    op: Literal["increment"] = "increment"
    path: StatePath
    value: int | FiniteFloat = Field(
        default=1, validation_alias=AliasChoices("value", "by", "amount")
    )


StateOperation = Set | Append | Increment
Operation = Add | Supersede | Update | Combine | Vote | Archive | Reject | Restore | StateOperation


def operation_dict(operation: Operation) -> dict[str, Any]:
    """Only what was given, with `op` first."""
    return {"op": operation.op, **operation.model_dump(mode="json", exclude_defaults=True)}
