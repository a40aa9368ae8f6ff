"""Describe a typed function in JSON Schema, and call it with what a model sent."""

import inspect
import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any, get_type_hints

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError, create_model

from skillbook.errors import InvalidError, SkillbookError

Schema = dict[str, Any]


class Tool:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.name = function.__name__
        self.description = " ".join((function.__doc__ or "").split())
        self._function = function
        self._hints = get_type_hints(function, include_extras=True)

    @cached_property
    def input_schema(self) -> Schema:
        return _compact(self._arguments.model_json_schema())

    @cached_property
    def output_schema(self) -> Schema:
        return TypeAdapter(self._hints["return"]).json_schema(mode="serialization")

    def __call__(self, arguments: Mapping[str, Any] | str | None) -> dict[str, Any]:
        try:
            valid = self._arguments.model_validate(self._given(arguments))
        except ValidationError as error:
            takes = ", ".join(self._arguments.model_fields)
            raise InvalidError(f"{_problems(error)}. {self.name} takes: {takes}") from None
        with readable_errors():
            return dict(self._function(**dict(valid)))

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        fields: dict[str, Any] = {
            name: (self._hints[name], ... if given.default is given.empty else given.default)
            for name, given in inspect.signature(self._function).parameters.items()
        }
        # Ignoring a misspelt argument would lose a lesson without a word.
        config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
        return create_model(self.name, __config__=config, **fields)

    def _given(self, arguments: Mapping[str, Any] | str | None) -> dict[str, Any]:
        """Models send null for what they leave out, and a list as JSON text or as its one item."""
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments.strip() or "{}")
        if not isinstance(arguments, Mapping | None):
            raise InvalidError(f"the arguments of {self.name} are not a JSON object; send one")
        given = {key: value for key, value in (arguments or {}).items() if value is not None}
        for key, schema in self.input_schema["properties"].items():
            if schema.get("type") == "array" and key in given:
                given[key] = as_list(given[key])
        return given


@contextmanager
def readable_errors() -> Iterator[None]:
    """A book can be moved, deleted or locked away while it is served."""
    try:
        yield
    except OSError as error:
        raise SkillbookError(
            f"cannot use {error.filename or 'the book'}: {error.strerror or error}; "
            "go on without the book, and tell the user to run `skillbook doctor`"
        ) from error


def as_list(value: Any) -> Any:
    """One text is one item, never a list of its letters."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        with suppress(ValueError, RecursionError):
            return json.loads(value)
    if isinstance(value, str | Mapping):
        return [value] if value else []
    return value


def _problems(error: ValidationError) -> str:
    """Without the offending values, which may be huge or secret."""
    causes = {"missing": "is required", "extra_forbidden": "is not known"}
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))[:80]}: {causes.get(problem['type'], problem['msg'])}"
        for problem in error.errors(include_input=False)[:10]
    )


def _compact(schema: Schema, definitions: Schema | None = None) -> Schema:
    """With no titles or empty defaults, and no references, which some model APIs refuse."""
    definitions = schema.get("$defs", {}) if definitions is None else definitions
    if len(options := schema.get("anyOf", ())) == 2 and {"type": "null"} in options:
        # To a model, an optional argument is one that it may leave out.
        schema = options[0] | {key: value for key, value in schema.items() if key != "anyOf"}
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]] | schema
    compact = {key: value for key, value in schema.items() if key not in ("title", "$defs", "$ref")}
    if not compact.get("default"):
        compact.pop("default", None)
    if "properties" in compact:
        compact["properties"] = {
            name: _compact(part, definitions) for name, part in compact["properties"].items()
        }
    if "items" in compact:
        compact["items"] = _compact(compact["items"], definitions)
    if "anyOf" in compact:
        compact["anyOf"] = [_compact(part, definitions) for part in compact["anyOf"]]
    return compact
