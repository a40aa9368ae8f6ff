"""Say how a tool's arguments changed between a refused call and an accepted one."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skillbook.learning.builtin.incident import ClassifiedError, Cure
from skillbook.learning.builtin.prose import code, mentions, stems_in, with_article
from skillbook.learning.builtin.values import (
    is_example,
    is_setting,
    reformatting,
    resizing,
    respelling,
)

# Values by path. The items of a list share one path, such as `lines[].amount`.
Leaves = dict[str, list[Any]]

_TYPE_NAMES = {str: "a string", int: "an integer", float: "a number", bool: "a boolean"}
_UUID = re.compile(r"(?i)[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}")
_SHAPE_NAMES = {"[": "a list", ".": "an object", "": "a single value"}


def leaves_of(arguments: Mapping[str, Any]) -> Leaves:
    leaves: Leaves = {}

    def visit(path: str, value: Any) -> None:
        if isinstance(value, Mapping):
            for key, item in value.items():
                # An object may be keyed by IDs, which are values rather than names.
                name = key if re.fullmatch(r"-?[A-Za-z_][A-Za-z_-]*\d?", key) else "*"
                visit(f"{path}.{name}" if path else name, item)
        elif isinstance(value, list | tuple):
            for item in value:
                visit(f"{path}[]", item)
        else:
            leaves.setdefault(path, []).append(value)

    visit("", arguments)
    return leaves


def named(path: str) -> str:
    """The innermost name, which is how a reader knows the argument."""
    return path.removesuffix("[]").rpartition("[].")[2]


@dataclass(frozen=True, slots=True)
class Correction:
    tool: str
    given: Leaves
    taken: Leaves
    raw_message: str  # Unmasked, so none of it may reach a fix.
    error: ClassifiedError

    def fixes(self, changed: list[str]) -> list[Cure]:
        gone = [path for path in changed if path not in self.taken]
        new = [path for path in changed if path not in self.given]
        if len(gone) == 1 and new:
            stem = gone[0].removesuffix("[]")
            if new[0].startswith(stem) and (shape := _SHAPE_NAMES.get(new[0][len(stem) :][:1])):
                return [self._written(gone[0], f"as {shape}")]
            if len(new) == 1 and self.given[gone[0]] == self.taken[new[0]]:
                old, name = code(named(gone[0])), code(named(new[0]))
                advice = f"Name the argument {name}, not {old}, when you call {code(self.tool)}."
                return [Cure(f"renaming {old} to {name}", advice, f"takes {new[0]}")]
        return [
            self._added(path)
            if path in new
            else self._dropped(path)
            if path in gone
            else self._changed(path)
            for path in changed[: 1 if self.error.subject else 3]
        ]

    def _added(self, path: str) -> Cure:
        value, name = self.taken[path][0], code(named(path))
        if isinstance(value, bool) or (
            is_setting(path, value) and mentions(self.raw_message, str(value))
        ):
            name += f" set to {code(_spelled(value))}"
        advice = f"Include {name} when you call {code(self.tool)}."
        asked = mentions(self.raw_message, named(path))
        overrides = re.search(r"(?i)force|skip|insecure|dangerous|override|bypass", path)
        return Cure(
            f"adding {name}", None if overrides else advice, f"needs {path}", True, named=asked
        )

    def _dropped(self, path: str) -> Cure:
        name = code(named(path))
        general = stems_in(path) & stems_in(self.raw_message) and not self.error.subject
        advice = f"Leave {name} out when you call {code(self.tool)}." if general else None
        return Cure(f"leaving out {name}", advice, f"without {path}", True)

    def _changed(self, path: str) -> Cure:
        before, after = self.given[path], self.taken[path]
        name, group = code(named(path)), code(path.partition("[")[0])
        if "[]" in path and (fix := self._list_fix(path, group)):
            return fix
        old = next((value for value in before if value not in after), before[0])
        new = next((value for value in after if value not in before), after[0])
        if isinstance(old, str) and isinstance(new, str):
            return self._text_fix(path, old, new)
        if type(old) is not type(new) and type(new) in _TYPE_NAMES:
            if form := respelling(str(old), str(new)) if isinstance(old, float) else None:
                return self._written(path, form)
            if str in (type(old), type(new)) or "integer" in self.raw_message:
                return self._written(path, f"as {_TYPE_NAMES[type(new)]}")
        if isinstance(new, bool):
            return Cure(f"setting {name} to {code(_spelled(new))}")
        if isinstance(old, int | float) and isinstance(new, int | float):
            advice = resizing(name, old, new, self.error.message)
            advice = advice and f"{advice} when you call {code(self.tool)}."
            return Cure(
                f"{'lowering' if new < old else 'raising'} {name}",
                advice,
                f"{path} limit",
                True,
                named=bool(advice),
            )
        return Cure(f"changing {name}")

    def _list_fix(self, path: str, group: str) -> Cure | None:
        before, after = self.given[path], self.taken[path]
        totals = [float(figure) for figure in re.findall(r"\d+(?:\.\d+)?", self.raw_message)]
        if re.search(r"(?i)total|\bsum\b|add up", self.raw_message) and any(
            _sums_to(after, t) for t in totals
        ):
            advice = (
                f"Work out the exact total before you call {code(self.tool)}, and make the "
                f"{code(named(path))} values in {group} add up to it. If the call is refused, "
                "do not resend it unchanged: the error gives the right total."
            )
            return Cure(f"making {group} add up to the total that the error gave", advice)
        if len(after) < len(before) and all(value in before for value in after):
            return Cure(f"dropping an entry from {group}")
        if len(after) > len(before) and all(value in after for value in before):
            prefix = path.partition("[")[0] + "["
            for other, values in self.given.items():
                if other.startswith(prefix) and _sums_to(self.taken.get(other, []), _sum(values)):
                    return Cure(f"splitting the {code(named(other))} over more entries of {group}")
            return Cure(f"adding another entry to {group}")
        return None

    def _text_fix(self, path: str, old: str, new: str) -> Cure:
        name, call, subject = code(named(path)), code(self.tool), self.error.subject
        example = is_example(self.raw_message, new)
        allowed = mentions(self.error.message, new) and not example
        if is_setting(path, new) and allowed and not subject:
            advice = f"Give {name} one of the values that {call} allows."
            return Cure(f"setting {name} to {code(new)}", advice, f"{path} values", True)
        if form := respelling(old, new) if subject else reformatting(old, new):
            return self._written(path, form)
        if _UUID.fullmatch(new) and not _UUID.fullmatch(old) and "uuid" in self.raw_message.lower():
            advice = f"Give {name} as a UUID when you call {call}."
            return Cure(f"giving {name} as a UUID", advice, f"{path} uuid", True, named=True)
        if fix := self._word_fix(path, old, new):
            return fix
        old_type, new_type = (re.fullmatch(r"([a-z_]+)_\d+", value) for value in (old, new))
        if old_type and new_type and old_type[1] != new_type[1]:
            # A typed ID and a login such as `jo_lee_1` look alike, so the error must vouch for it.
            vouched = subject and stems_in(old_type[1]) <= stems_in(subject)
            if vouched and not re.search(r"user|name|customer", path):
                return Cure(f"switching {name} to {with_article(new_type[1].replace('_', ' '))}")
        if is_setting(path, new) and not subject and not example:
            blamed = stems_in(path) <= stems_in(self.raw_message)
            advice = f"Give {name} a value that {call} accepts, such as {code(new)}."
            return Cure(
                f"setting {name} to {code(new)}", advice if blamed else None, f"{path} values"
            )
        return Cure(
            f"choosing another {name}" if subject and " " not in new else f"changing {name}"
        )

    def _word_fix(self, path: str, old: str, new: str) -> Cure | None:
        """One name in a longer text, such as a column in a query, was wrong."""
        before, after = (set(re.findall(r"\w+", text)) for text in (old, new))
        if " " not in old or len(before - after) != 1 or len(after - before) != 1:
            return None
        (was,), (now,) = before - after, after - before
        if not mentions(self.error.message, was) or not re.fullmatch("[a-z_]+", now):
            return None
        swap = f"{code(now)}, not {code(was)}, in {code(named(path))}"
        advice = f"Write {swap} when you call {code(self.tool)}."
        return Cure(f"replacing {code(was)} with {code(now)}", advice, f"{now} not {was}", True)

    def _written(self, path: str, form: str) -> Cure:
        name = code(named(path))
        advice = f"Write {name} {form} when you call {code(self.tool)}."
        return Cure(
            f"writing {name} {form}",
            advice,
            f"{path} format",
            form=form,
            named=self.error.instructs,
        )


def _sum(values: list[Any]) -> float:
    return sum(values) if all(isinstance(value, int | float) for value in values) else math.nan


def _sums_to(values: list[Any], total: float) -> bool:
    return math.isclose(_sum(values), total)


def _spelled(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
