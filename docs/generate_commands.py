"""Write commands.md from the command line's own definitions: `make generated`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from typer.main import get_command

from skillbook.cli.app import GROUPS, build

_SHARED = ("--book", "--agent", "--namespace", "--json")
_INTRODUCTION = """\
# Commands

<!-- Written by generate_commands.py. -->

Data goes to stdout, and progress and warnings to stderr. The exit status is 0 when the work is done
(also for `duplicate` and `held`), 1 when something is refused, and 2 for a usage error. `REF` is a
skill's ID or name.

| Shared option | Effect |
|---|---|
| `--json` | Print JSON. A refusal prints `{"error": ...}`. |
| `--book DIR` | Use this book. The default is `SKILLBOOK_BOOK`, then the nearest one. |
| `--agent NAME` | Act as this agent, with its rights. The default is `SKILLBOOK_AGENT`. |
| `--namespace NAME` | Work in this namespace. The default is `SKILLBOOK_NAMESPACE`. |
"""


def reference() -> str:
    commands = get_command(build()).commands
    parts = [_INTRODUCTION]
    for title, names in GROUPS.items():
        parts += [f"## {title}\n", *(text for n in names for text in _sections(n, commands[n]))]
    return "\n".join(parts)


def _sections(name: str, command: Any) -> Iterator[str]:
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _sections(f"{name} {inner}", subcommand)
    if not hasattr(command, "commands"):
        shown = [p for p in command.params if not p.hidden and p.opts[0] not in _SHARED]
        usage = " ".join([name, *(_label(p) for p in shown if p.param_type_name == "argument")])
        lines = [f"- `{_label(p)}`: {_help(p)}\n" for p in shown if p.help]
        summary = " ".join(command.help.split())
        yield f"### `{usage}`\n\n{summary}\n" + "".join(["\n", *lines] if lines else [])


def _label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        name = parameter.metavar or parameter.name.upper() + "..." * (parameter.nargs == -1)
        return name if parameter.required or name.startswith("[") else f"[{name}]"
    flags = ", ".join(filter(str.strip, (*parameter.opts, *parameter.secondary_opts)))
    choices = "|".join(_choices(parameter.type_descriptor.annotation))
    value = parameter.metavar or choices or parameter.opts[0].strip("-").split("-")[-1].upper()
    return flags if parameter.is_flag else f"{flags} {value}"


def _choices(annotation: Any) -> list[str]:
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [choice for inner in get_args(annotation) for choice in _choices(inner)]


def _help(parameter: Any) -> str:
    has_default = parameter.default and not isinstance(parameter.default, bool)
    return parameter.help + (f" Default: `{parameter.default}`." if has_default else "")


if __name__ == "__main__":
    Path(__file__).with_name("commands.md").write_text(reference(), encoding="utf-8", newline="\n")
