"""Take the credentials out of a run, before a model or the book sees any of it."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skillbook.domain.run import Run, Step
from skillbook.text.secrets import Redactor
from skillbook.text.secrets.names import kind_named


def redact_run(run: Run) -> Run:
    """Unlike `redact` on each text, this sees arguments' names, and secrets that come again."""
    redactor = Redactor()

    def read(text: str) -> str:
        redactor.read(text)
        return text

    def with_arguments_read(step: Step) -> Step:
        arguments = _read_arguments(redactor, step.arguments)
        return step if arguments == step.arguments else replace(step, arguments=arguments)

    steps = tuple(map(with_arguments_read, run.steps))
    return replace(run, steps=steps).map_text(read).map_text(redactor.redact)


def _read_arguments(redactor: Redactor, value: Any, name: str = "") -> Any:
    """Read each value beside its name. A secret number comes back as text, to be redacted."""
    if isinstance(value, Mapping):
        field = _field_named_in(value)
        return {
            key: _read_arguments(redactor, item, field if field and key in _CONTENTS else str(key))
            for key, item in value.items()
        }
    if isinstance(value, list | tuple):
        _read_command(redactor, value)
        return [_read_arguments(redactor, item, name) for item in value]
    if isinstance(value, str | int) and (_names_a_secret(name) or name.lower().endswith("cookie")):
        return str(value) if redactor.read(str(value), f'{name}="', '"') else value
    return value


_CONTENTS = ("value", "text")


def _field_named_in(arguments: Mapping[Any, Any]) -> str | None:
    """The secret that `{"name": "DB_PASS", "value": ...}` sets, or that a browser tool types."""
    if not any(key in arguments for key in _CONTENTS):
        return None
    labels = (v for k, v in arguments.items() if k not in _CONTENTS and isinstance(v, str))
    words = (word for label in labels if len(label) < 80 for word in re.findall(r"[\w-]+", label))
    return next(filter(_names_a_secret, words), None)


def _names_a_secret(name: str) -> bool:
    return kind_named(name[-100:].encode(errors="replace")) is not None


def _read_command(redactor: Redactor, words: list[Any] | tuple[Any, ...]) -> None:
    """A list may be a command, as in `["sshpass", "-p", ...]`."""
    if all(isinstance(word, str) for word in words) and any(w.startswith("-") for w in words):
        for place, word in enumerate(words[1:40], 1):
            redactor.read(word, " ".join(w[:200] for w in words[:place]) + " ")
