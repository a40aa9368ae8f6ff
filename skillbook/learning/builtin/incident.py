"""What the reflector keeps of a run, and what it makes of it. No field holds a run's own values."""

from dataclasses import dataclass
from typing import Literal

from skillbook.domain.lesson import Lesson

Kind = Literal[
    "no-program",  # python: command not found
    "no-route",  # HTTP 404
    "shortage",  # not enough stock
    "state",  # only open tickets can be assigned
    "mismatch",  # the amounts do not add up
    "forbidden",  # a voucher cannot be used for a refund
    "unavailable",  # the room is not available
    "not-found",  # customer not found
    "rule",  # the date must be YYYY-MM-DD
    "other",
]


@dataclass(frozen=True, slots=True)
class ClassifiedError:
    """An error message with the incident's values masked, and what it is about."""

    message: str
    kind: Kind
    subject: str = ""
    detail: str = ""
    instructs: bool = False  # The message itself says what to do.
    outline: str = ""  # The message without the settings that it names, if it names any.
    option: str = ""  # An option that the program does not know, without its dashes.


@dataclass(frozen=True, slots=True)
class Cure:
    """One change that the trace shows between a refused call and an accepted one."""

    observed: str  # Completes "It went through after ...".
    advice: str | None = None  # None if the change suits that incident only.
    label: str = ""  # A few words for the skill's name.
    conditional: bool = False  # The advice needs the error beside it, to say when it applies.
    form: str = ""  # The way to write a value, if that is all that changed.
    named: bool = False  # The error itself names this cure.
    guessed: bool = False  # Nothing but its timing ties this change to the error.
    trigger: tuple[tuple[str, str], ...] = ()  # Fires on exactly the commands that need it.


@dataclass(frozen=True, slots=True)
class Incident:
    signature: str
    tool: str  # A tool's name, or a command and its subcommand.
    medium: Literal["tool", "shell", "reply"]
    error: ClassifiedError
    fixes: tuple[Cure, ...] = ()
    parameter: str = ""  # The argument that the error is about.
    lookup: str = ""  # The tool whose result held the accepted value.
    working_form: str = ""
    resent: bool = False  # The same call was sent again, and refused again.
    general_purpose: bool = False  # A program such as `git`, whose errors depend on the occasion.
    old_signatures: tuple[str, ...] = ()  # What earlier versions called this mistake.
    error_text: str = ""  # Words of the output by which this error is known again.
    in_session: bool = False
    run_key: str = ""
    run_failed: bool = False

    @property
    def advice(self) -> str:
        """The part of the cure that carries over to other tasks."""
        return " ".join(dict.fromkeys(fix.advice for fix in self.fixes if fix.advice))


@dataclass(frozen=True, slots=True)
class DrawnLesson:
    signatures: tuple[str, ...]
    lesson: Lesson
    name: str
    description: str
    section: str
    tags: tuple[str, ...]
    run_keys: tuple[str, ...]
    when: tuple[dict[str, str], ...] = ()  # Triggers, such as {"command": "go test"}.
    waits: bool = False  # One session shows it, so it waits for a second one or for a person.
