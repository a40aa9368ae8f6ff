"""Refuse an option that takes one value and is given two, where the last would silently win."""

from typing import Any

import typer
from typer.core import TyperCommand, TyperOption


class SingleValueCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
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
