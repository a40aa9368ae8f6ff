"""The options with which `add` and `update` set triggers."""

from collections.abc import Mapping
from typing import Annotated, Any

import typer

from skillbook.domain.triggers import Trigger, parse_triggers


def _option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


_Texts = list[str] | None
OnCommand = Annotated[
    _Texts, _option("--on-command", "WORDS", "Show the lesson when such a command is about to run.")
]
OnEdit = Annotated[
    _Texts, _option("--on-edit", "GLOB", "Show the lesson when a matching file is edited.")
]
OnError = Annotated[
    _Texts, _option("--on-error", "TEXT", "Show the lesson when a tool prints this text.")
]
OnPrompt = Annotated[
    _Texts, _option("--on-prompt", "WORDS", "Show the lesson when a prompt contains these words.")
]
With = Annotated[
    _Texts, _option("--with", "TEXT", "Show it only if the command or the edit contains this text.")
]
Without = Annotated[
    _Texts, _option("--without", "TEXT", "Show it only if the command or the edit lacks this text.")
]
Existing = Annotated[bool, typer.Option("--existing", help="With --on-edit, leave out new files.")]
Always = Annotated[
    bool, typer.Option("--always", help="Show the lesson at the start of every session.")
]
When = Annotated[
    str | None, _option("--when", "LINE", "Give triggers as `skillbook get` prints them.")
]
Stop = Annotated[
    bool | None,
    typer.Option(
        "--stop/--no-stop", help="Deny a command or an edit that fires a trigger, and say why."
    ),
]
NoTriggers = Annotated[
    bool, typer.Option("--no-triggers", help="Remove the skill's triggers, and turn --stop off.")
]


def trigger_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """`when` and `stop` for an operation, from a command's parameters."""
    calls = [
        *({"command": words} for words in given["on_command"] or ()),
        *({"edit": glob, "existing": given["existing"]} for glob in given["on_edit"] or ()),
    ]
    needed, barred = given["with_text"] or (), given["without_text"] or ()
    if (needed or barred) and not calls:
        raise typer.BadParameter("--with and --without narrow --on-command or --on-edit; give one")
    if given["existing"] and not given["on_edit"]:
        raise typer.BadParameter("--existing narrows --on-edit; give that as well")
    if len(barred) > 1:
        raise typer.BadParameter("a trigger takes one --without; give it once")
    when: list[Trigger] = [
        *parse_triggers(given["when"] or ""),
        *parse_triggers("always" if given["always"] else ""),
        *(
            {**call, "with": text, "without": "".join(barred)}
            for call in calls
            for text in needed or [""]
        ),
        *({"error": text} for text in given["on_error"] or ()),
        *({"prompt": words} for words in given["on_prompt"] or ()),
    ]
    if given.get("no_triggers"):
        if when:
            raise typer.BadParameter("give new triggers or --no-triggers, not both")
        return {"when": [], "stop": bool(given["stop"])}
    return {"when": when if when or given["when"] is not None else None, "stop": given["stop"]}
