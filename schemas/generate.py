"""Write the JSON Schemas in this folder from the code's own types: `make generated`."""

import json
from pathlib import Path
from typing import Annotated, Any, get_type_hints

from pydantic import ConfigDict, Field, TypeAdapter, create_model

from skillbook.domain import limits, record
from skillbook.domain.delta import Operation
from skillbook.domain.inbox_entry import InboxEntry
from skillbook.domain.policy import Policy
from skillbook.domain.result import DeltaResult
from skillbook.domain.run import RunStatus
from skillbook.domain.skill import Skill

_OPEN = ConfigDict(extra="allow")


def schemas() -> dict[str, str]:
    """By file name."""
    described = {
        "delta": (_delta(), "What `skillbook apply` takes."),
        "result": (DeltaResult, "What a command that writes prints with --json."),
        "skill": (_skill(), "What `skillbook get --json` prints."),
        "record": (_record(), "One line of a file in evidence/ or unmerged/."),
        "inbox-entry": (InboxEntry, "A YAML file in inbox/."),
        "policy": (Policy, "The [policy] table of skillbook.toml."),
        "run": (_run(), "The plain run format that `skillbook learn` takes."),
    }
    return {
        f"{name}.schema.json": _document(kind, description)
        for name, (kind, description) in described.items()
    }


def _document(kind: Any, description: str) -> str:
    schema = TypeAdapter(kind).json_schema()
    for operation in schema.get("$defs", {}).values():
        if "const" in operation.get("properties", {}).get("op", {}):
            operation["required"] = ["op", *operation.get("required", ())]
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema", "description": description}
    return json.dumps(head | _untitled(schema) | head, indent=2) + "\n"


def _untitled(schema: Any) -> Any:
    """Pydantic's titles only repeat the keys."""
    if isinstance(schema, dict):
        kept = (item for item in schema.items() if item[0] != "title" or isinstance(item[1], dict))
        return {key: _untitled(value) for key, value in kept}
    return [_untitled(item) for item in schema] if isinstance(schema, list) else schema


def _delta() -> Any:
    operations = Annotated[list[Operation], Field(max_length=limits.DELTA_OPERATIONS)]
    return create_model("Delta", operations=(operations, ...))


def _skill() -> Any:
    def type_of(name: str) -> Any:
        return (
            get_type_hints(Skill).get(name) or get_type_hints(getattr(Skill, name).fget)["return"]
        )

    names = Skill(id="", name="", description="", body="").to_dict()
    return create_model("Skill", **{name: (type_of(name), ...) for name in names})


def _record() -> Any:
    required = dict.fromkeys(record.REQUIRED, (str, ...))
    details = {name: (kind | None, None) for name, kind in record.DETAIL_TYPES.items()}
    return create_model("Record", __config__=_OPEN, **required, **details)


def _run() -> Any:
    message = create_model("Message", __config__=_OPEN, role=(str, ...))
    return create_model(
        "Run",
        __config__=_OPEN,
        id=(str | int | None, None),
        task=(str | None, None),
        status=(RunStatus | None, None),
        messages=(list[message], Field(description="In OpenAI's or Anthropic's style.")),
    )


if __name__ == "__main__":
    for file_name, text in schemas().items():
        Path(__file__).with_name(file_name).write_text(text, encoding="utf-8", newline="\n")
