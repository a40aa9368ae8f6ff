"""The `state` commands, which store JSON values under dotted paths."""

import json
import re
from typing import Annotated, Any

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    finish,
    open_book,
    say,
    say_json,
)

app = typer.Typer(
    help="Store values, lists and counters that several agents share.",
    no_args_is_help=True,
)

StatePath = Annotated[
    str, typer.Argument(metavar="PATH", help="Keys joined by dots, such as build.runs.")
]
Value = Annotated[
    str, typer.Argument(metavar="VALUE", help="A JSON value. Anything else is stored as text.")
]
AsText = Annotated[bool, typer.Option("--text", help="Keep VALUE as text, even if it is JSON.")]

# So that -1 is a value. Any other unknown option is refused by `_value`.
_NEGATIVE_NUMBERS = {"ignore_unknown_options": True}


@app.command()
def get(
    path: Annotated[
        str | None,
        typer.Argument(
            metavar="[PATH]", help="Keys joined by dots. Without it, the whole state is printed."
        ),
    ] = None,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print a value: text as it is, and anything else as JSON."""
    value = open_book(book, agent, namespace, as_of).state.get(path)
    if as_json:
        say_json({"path": path, "value": value})
    else:
        say(value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False))


@app.command("set", context_settings=_NEGATIVE_NUMBERS)
def set_value(
    path: StatePath,
    value: Value,
    as_text: AsText = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a value, and all that is under it."""
    given = _value(path, value, as_text)
    finish(open_book(book, agent, namespace).state.set(path, given), as_json)


@app.command(context_settings=_NEGATIVE_NUMBERS)
def append(
    path: StatePath,
    value: Value,
    as_text: AsText = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add one item to a list, which starts empty."""
    given = _value(path, value, as_text)
    finish(open_book(book, agent, namespace).state.append(path, given), as_json)


@app.command(context_settings=_NEGATIVE_NUMBERS)
def increment(
    path: StatePath,
    amount: Annotated[
        str, typer.Argument(metavar="[AMOUNT]", help="The number to add, which may be negative.")
    ] = "1",
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add to a number, which starts at 0."""
    _refuse_options(path, amount)
    try:
        by = int(amount) if amount.strip().lstrip("+-").isdecimal() else float(amount)
    except ValueError:
        raise typer.BadParameter("give a number, such as 2 or -0.5", param_hint="AMOUNT") from None
    finish(open_book(book, agent, namespace).state.increment(path, by), as_json)


def _value(path: str, text: str, as_text: bool) -> Any:
    _refuse_options(path, "" if as_text else text)
    if as_text:
        return text
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        if text.lstrip().startswith(("{", '["', "[{", "['")):
            message = "it is not valid JSON; correct its quoting, or store it as text with --text"
            raise typer.BadParameter(message, param_hint="VALUE") from None
        return text
    # A version such as 3.10, or a commit such as 12e3456, is not the number that it looks like.
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return text if is_number and json.dumps(value) != text.strip() else value


def _refuse_options(*arguments: str) -> None:
    for argument in arguments:
        if re.fullmatch(r"--?[A-Za-z]\S*", argument):
            raise typer.BadParameter(f"no such option: {argument} (for a value, add --text)")
