"""Write reference/commands.md from the command line's own definitions: `make generated`."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from typer.main import get_command

from skillbook.cli.app import GROUPS, build
from skillbook.cli.command import argument_label

_EVERYWHERE = ("--book", "--agent", "--namespace", "--json")
_OBVIOUS = re.compile(r"(A|The) \w+'s ID( or name)?\.|The IDs or names of the skills\.")
_INTRODUCTION = """\
# Commands

<!-- Written by generate_commands.py. -->

Data goes to stdout, and progress and warnings to stderr. The exit status is 0 when the work is done
(also for `duplicate` and `held`), 1 when something is refused, and 2 for a usage error. `REF` is a
skill's ID or name. An option that several commands take is described once, under
[Shared options](#shared-options).
"""
_SHARED = """\
## Shared options

Most commands take these:

- `--json`: Print JSON. A refusal prints `{"error": ...}`.
- `--book DIR`: Use this book. The default is `SKILLBOOK_BOOK`, then the nearest one.
- `--agent NAME`: Act as this agent, with its rights. The default is `SKILLBOOK_AGENT`.
- `--namespace NAME`: Work in this namespace. The default is `SKILLBOOK_NAMESPACE`.
"""


def reference() -> str:
    top = get_command(build()).commands
    groups = {
        title: dict(leaf for name in names for leaf in _leaves(name, top[name]))
        for title, names in GROUPS.items()
    }
    takers = defaultdict(list)
    for commands in groups.values():
        for name, command in commands.items():
            for option in _parameters(command, "option"):
                takers[_line(option)].append(name)
    shared = {line: tuple(names) for line, names in takers.items() if len(names) > 1}
    parts = [_INTRODUCTION]
    for title, commands in groups.items():
        parts += [f"## {title}\n", *(_section(n, c, shared) for n, c in commands.items())]
    parts.append(_SHARED)
    for names in dict.fromkeys(shared.values()):
        lines = "".join(line for line in shared if shared[line] == names)
        parts.append(f"For {_listed(names)}:\n\n{lines}")
    return "\n".join(parts)


def _leaves(name: str, command: Any) -> Iterator[tuple[str, Any]]:
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _leaves(f"{name} {inner}", subcommand)
    if not hasattr(command, "commands"):
        yield name, command


def _parameters(command: Any, kind: str) -> list[Any]:
    shown = [p for p in command.params if not p.hidden and p.opts[0] not in _EVERYWHERE]
    return [p for p in shown if p.param_type_name == kind]


def _section(name: str, command: Any, shared: Container[str]) -> str:
    arguments, options = _parameters(command, "argument"), _parameters(command, "option")
    usage = " ".join([name, *map(_label, arguments)])
    lines = [_line(p) for p in arguments if p.help and not _OBVIOUS.fullmatch(p.help)]
    lines += [_line(p) for p in options if _line(p) not in shared]
    flags = [p.opts[0] for p in options if _line(p) in shared]
    summary = " ".join(command.help.split())
    also = f"Shared: {_listed(flags)}\n" if flags else ""
    return "\n".join(filter(None, [f"### `{usage}`\n", f"{summary}\n", "".join(lines), also]))


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def _line(parameter: Any) -> str:
    return f"- `{_label(parameter)}`" + (f": {_help(parameter)}\n" if parameter.help else "\n")


def _label(parameter: Any) -> str:
    if parameter.param_type_name == "argument":
        return argument_label(parameter)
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
    page = Path(__file__).parent / "reference/commands.md"
    page.write_text(reference(), encoding="utf-8", newline="\n")
