"""Find the JSON in a reply, and check it against the shape that was asked for."""

import json
import re
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from skillbook.learning.llm.interface import BadReplyError


class ReplySchema(BaseModel):
    """Lenient in what it reads, while its schema asks for every field and no other."""

    model_config = ConfigDict(
        coerce_numbers_to_str=True,
        str_strip_whitespace=True,
        json_schema_serialization_defaults_required=True,
        json_schema_extra={"additionalProperties": False},
    )


S = TypeVar("S", bound=ReplySchema)

_THINKING = re.compile(r"\A\s*<think(?:ing)?>.*?(?:</think(?:ing)?>|\Z)", re.S)


def without_thinking(text: str) -> str:
    return _THINKING.sub("", text).strip()


def parse_reply(text: str, reply_type: type[S]) -> S:
    """The last object that fits, as a model may quote an example or a draft before its answer."""
    problem = None
    for candidate in reversed(list(_objects_in(text))):
        try:
            return reply_type.model_validate(candidate)
        except ValidationError as error:
            problem = problem or "; ".join(
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors()[:3]
            )
    if problem:
        raise BadReplyError(f"the reply does not fit the schema ({problem})")
    raise BadReplyError("the reply holds no complete JSON object")


def _objects_in(text: str) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False, object_hook=_without_nulls)
    position = 0
    while (start := text.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(text, start)
            yield found
        except json.JSONDecodeError as error:
            position = max(error.pos, start + 1)  # Part of a broken object is no answer.
        except (RecursionError, ValueError):
            return


def _without_nulls(fields: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None}
