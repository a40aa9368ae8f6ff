"""The public surface, one fact a line. Run this file to add new facts to surface.txt."""

import dataclasses
import inspect
import sys
import tempfile
import typing
from pathlib import Path

import anyio
import mcp
from typer.main import get_command

import skillbook
import skillbook.lint
from skillbook import Book
from skillbook.agents.hooks import event as hook
from skillbook.cli.app import build

SNAPSHOT = Path(__file__).with_name("surface.txt")


def surface(book):
    """Each line that says `requires` lists all that a caller must give, so more is a break."""
    public = {name: getattr(skillbook, name) for name in skillbook.__all__}
    facts = [f"python {name} allows {v}" for name, t in public.items() for v in typing.get_args(t)]
    classes = [*filter(inspect.isclass, public.values()), skillbook.lint.Finding]
    facts += [fact for kind in classes for fact in _class(kind)]
    facts += _function("lint", skillbook.lint.lint)
    facts += _command("skillbook", get_command(build()))
    facts += [f"skillbook hook takes {word}" for word in (*hook.EVENTS, *hook.OPTIONS)]
    return {*facts, *anyio.run(_tools, book)}


def _class(kind):
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    yield f"python {kind.__name__}"
    yield from (f"python {kind.__name__}.{field.name}" for field in fields)
    yield from (
        f"python {kind.__name__} takes {key}" for key in getattr(kind, "__optional_keys__", ())
    )
    for name, member in vars(kind).items():
        if isinstance(member, classmethod) or inspect.isfunction(member):
            if not name.startswith("_"):
                yield from _function(f"{kind.__name__}.{name}", getattr(kind, name))
        elif not name.startswith("_"):
            yield f"python {kind.__name__}.{name}"


def _function(name, function):
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name != "self"]
    named = [p for p in parameters if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    yield f"python {name} requires ({', '.join(p.name for p in named if p.default is p.empty)})"
    for place, parameter in enumerate(named):
        position = "" if parameter.kind is parameter.KEYWORD_ONLY else f" at {place}"
        yield f"python {name} takes {parameter.name}{position}"


def _command(name, command):
    for inner, subcommand in getattr(command, "commands", {}).items():
        yield from _command(f"{name} {inner}", subcommand)
    required = [
        p.opts[0] if p.param_type_name == "option" else "_" for p in command.params if p.required
    ]
    yield f"{name} requires ({', '.join(required)})"
    arguments = [p for p in command.params if p.param_type_name == "argument"]
    flags = [f for p in command.params if p not in arguments for f in (*p.opts, *p.secondary_opts)]
    yield from (
        f"{name} takes {what}"
        for what in (*flags, *map("argument {}".format, range(len(arguments))))
    )


async def _tools(book):
    arguments = ["-m", "skillbook", "serve", "--book", str(book.path)]
    async with mcp.Client(
        mcp.StdioServerParameters(command=sys.executable, args=arguments)
    ) as client:
        tools = (await client.list_tools()).tools
    return [fact for tool in tools for fact in _tool(tool)]


def _tool(tool):
    yield f"tool {tool.name} requires ({', '.join(sorted(tool.input_schema.get('required', ())))})"
    for verb, schema in (("takes", tool.input_schema), ("gives", tool.output_schema or {})):
        for name, value in schema.get("properties", {}).items():
            for option in value.get("anyOf", [value]):
                kinds = option.get("enum") or [option.get("type", "any")]
                yield from (f"tool {tool.name} {verb} {name}: {kind}" for kind in kinds)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        known = SNAPSHOT.read_text("utf-8").splitlines() if SNAPSHOT.exists() else []
        facts = sorted({*known, *surface(Book.init(folder))})
    SNAPSHOT.write_text("\n".join(facts) + "\n", encoding="utf-8", newline="\n")
