"""Where every command differs from typer's: its help, and an option that is given twice."""

import re
from typing import Any

import typer
from typer.core import TyperCommand, TyperOption


def argument_label(argument: Any) -> str:
    name: str = argument.metavar or argument.name.upper() + "..." * (argument.nargs == -1)
    return name if argument.required or name.startswith("[") else f"[{name}]"


class PlainCommand(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Typer would put its own brackets and dots around those of a metavar."""
        arguments = (each for each in self.params if not isinstance(each, TyperOption))
        return ["[OPTIONS]", *map(argument_label, arguments)]

    def format_options(self, ctx: Any, formatter: Any) -> None:
        """Python's types, such as `<list[str]>`, mean nothing at a command line."""
        sections: dict[str, list[tuple[str, str]]] = {"Arguments": [], "Options": []}
        for each in self.get_params(ctx):
            if not (record := each.get_help_record(ctx)):
                continue
            if isinstance(each, TyperOption):
                value = each.opts[0].rpartition("-")[2].upper()
                sections["Options"].append((re.sub(r"<[^|]+>", value, record[0]), record[1]))
            else:
                sections["Arguments"].append((argument_label(each), record[1]))
        for title, rows in sections.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Refuse two values for an option that takes one, where the last would silently win."""
        options = [each for each in self.params if isinstance(each, TyperOption)]
        single = [each for each in options if not (each.multiple or each.is_flag or each.count)]
        try:
            for option in single:
                option.multiple = True
            given = self.make_parser(ctx).parse_args(list(args))[0]
        finally:
            for option in single:
                option.multiple = False
        for option in single:
            values = given.get(option.name or "")
            if isinstance(values, list) and len(set(values)) > 1:
                raise typer.BadParameter(
                    "it is given more than once, and takes one value; keep one", ctx, option
                )
        return super().parse_args(ctx, args)
