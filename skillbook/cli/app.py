"""The table of commands, and the one place where errors become messages and exit codes."""

import io
import json
import logging
import os
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from skillbook.cli.command import PlainCommand
from skillbook.errors import SkillbookError

# Each is `module:function` (or a typer.Typer), and only the one that is asked for is imported.
GROUPS = {
    "Everyday": {
        "init": "init:init",
        "install": "install:install",
        "learn": "learn:learn",
        "review": "review:review",
        "search": "read:search",
    },
    "Read": {
        "list": "read:list_skills",
        "get": "read:get",
        "context": "read:context",
        "why": "history:why",
        "log": "history:log",
        "stats": "stats:stats",
        "ui": "serve:ui",
    },
    "Change": {
        "add": "write:add",
        "update": "write:update",
        "combine": "write:combine",
        "vote": "decisions:vote",
        "approve": "decisions:approve",
        "dismiss": "decisions:dismiss",
        "reject": "decisions:reject",
        "restore": "decisions:restore",
        "undo": "decisions:undo",
        "purge": "purge:purge",
        "apply": "write:apply",
        "commit": "write:commit",
        "watch": "watch:watch",
        "import": "import_export:import_",
        "export": "import_export:export",
    },
    "Teams and CI": {
        "sync": "sync:sync",
        "include": "include:include",
        "merge": "sync:merge",
        "lint": "lint:lint",
        "diff": "history:diff",
    },
    "Agents": {
        "serve": "serve:serve",
        "doctor": "install:doctor",
        "uninstall": "install:uninstall",
        "session": "session:app",
        "feature": "feature:app",
        "state": "state:app",
    },
    "Improve and measure": {
        "refine": "refine:refine",
        "adapt": "adapt:adapt",
        "eval": "evaluate:evaluate",
        "trust": "trust:trust",
    },
}
_FOR_GIT = {"merge-driver": "sync:merge_driver"}
COMMANDS = {name: place for group in (*GROUPS.values(), _FOR_GIT) for name, place in group.items()}
_SHARED_OPTIONS = {"--book": 2, "--agent": 2, "--namespace": 2, "--json": 1}


class _GroupedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        for title, names in GROUPS.items():
            rows = [(f"{name:<9}", self.commands[name].get_short_help_str(200)) for name in names]
            with formatter.section(title):
                formatter.write_dl(rows)


def build(only: str | None = None) -> typer.Typer:
    app = typer.Typer(
        cls=_GroupedHelp,
        add_completion=False,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_skillbook)
    for name in [only] if only in COMMANDS else COMMANDS:
        module, attribute = COMMANDS[name].split(":")
        command = getattr(import_module(f"skillbook.cli.{module}"), attribute)
        if isinstance(command, typer.Typer):
            for inner in command.registered_commands:
                inner.cls = PlainCommand
            app.add_typer(command, name=name)
        else:
            app.command(name, cls=PlainCommand, hidden=name in _FOR_GIT)(command)
    return app


def run(arguments: list[str]) -> int:
    arguments = _shared_options_last(arguments)
    _prepare_streams()
    try:
        build(arguments[0] if arguments else None)(arguments, prog_name="skillbook")
    except SystemExit as end:
        return int(end.code or 0)
    except SkillbookError as error:
        return _report_error(str(error), "--json" in arguments)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        remedy = "check the path, its permissions and the free space"
        return _report_error(f"{where}{error.strerror or error}; {remedy}", "--json" in arguments)
    return 0


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"skillbook {version('skillbook')}")
        raise typer.Exit


def _skillbook(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Agents learn from finished work into a book of skills in git, and you stay in charge."""


def _shared_options_last(arguments: list[str]) -> list[str]:
    """`skillbook --book DIR list` means `skillbook list --book DIR`."""
    start = 0
    while (
        start < len(arguments) and (name := arguments[start].partition("=")[0]) in _SHARED_OPTIONS
    ):
        start += _SHARED_OPTIONS[name] if name == arguments[start] else 1
    leading, rest = arguments[:start], arguments[start:]
    end = rest.index("--") if "--" in rest else len(rest)
    return [*rest[:end], *leading, *rest[end:]] if rest else []


def _prepare_streams() -> None:
    # Lessons are UTF-8 whatever the locale says, and a pipe on Windows says otherwise.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger = logging.getLogger("skillbook")
    logger.handlers, logger.propagate = [_WarningPrinter()], False
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


class _WarningPrinter(logging.Handler):
    """Says each thing once, though a command may look at the book several times."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        from skillbook.cli.common import warn

        if (message := record.getMessage()) not in self._said:
            self._said.add(message)
            warn(f"warning: {message}")


def _report_error(message: str, as_json: bool) -> int:
    from skillbook.cli.common import warn

    warn(f"error: {message}")
    if as_json:
        print(json.dumps({"error": message}))
    return 1
