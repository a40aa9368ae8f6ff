"""The back end for OpenAI, Anthropic, Gemini and OpenAI-compatible servers, on pydantic-ai."""

import importlib.util
from collections.abc import Callable
from typing import Any

from skillbook.learning.llm.interface import Prompt, Reply, SetupError
from skillbook.learning.llm.spec import ModelSpec

_SDKS = {"anthropic": "anthropic", "google": "google.genai"}

# From the most help to none: OpenAI's form, llama-cpp-python's form, and the prompt alone.
_FORMATS: tuple[Callable[[dict[str, Any]], dict[str, Any] | None], ...] = (
    lambda schema: {"type": "json_schema", "json_schema": {"name": "reply", "schema": schema}},
    lambda schema: {"type": "json_object", "schema": schema},
    lambda schema: None,
)


class ApiBackend:
    def __init__(self, spec: ModelSpec) -> None:
        if not all(map(_installed, ("pydantic_ai", _SDKS.get(spec.provider, "openai")))):
            raise SetupError(
                f"{spec} needs skillbook's `models` extra; in a clone of skillbook, run "
                '`pip install ".[models]"`'
            )
        if not spec.key and (spec.key_env or not spec.address):
            raise SetupError(f"{spec} needs a key; set {' or '.join(spec.key_variables)}")
        self._spec = spec
        self._first_format = 0

    def complete(self, prompt: Prompt) -> Reply:
        from skillbook.learning.llm.providers import FormatRefusedError, request

        if prompt.schema is None or self._spec.provider in _SDKS:
            return request(self._spec, prompt, None)
        index = self._first_format
        while True:
            try:
                reply = request(self._spec, prompt, _FORMATS[index](prompt.schema))
            except FormatRefusedError:
                index += 1
            else:
                self._first_format = index
                return reply


def _installed(module: str) -> bool:
    try:
        return importlib.util.find_spec(module) is not None
    except ModuleNotFoundError:
        return False
