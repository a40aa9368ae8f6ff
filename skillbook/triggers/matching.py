"""Whether one trigger fires on a tool call or a prompt."""

import re
from functools import lru_cache, partial

from skillbook.triggers.commands import command_holds, command_is
from skillbook.triggers.globs import glob_matches

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from skillbook.domain.triggers import Trigger
    from skillbook.triggers.call import ToolCall


def fires(trigger: "Trigger", call: "ToolCall") -> bool:
    if "command" in trigger:
        return _fires_on_command(trigger, call)
    if "edit" in trigger:
        return any(
            glob_matches(str(trigger["edit"]), edit.path)
            and (edit.exists or not trigger.get("existing"))
            and _qualifies(trigger, partial(holds, edit.text))
            for edit in call.edits
        )
    return "error" in trigger and str(trigger["error"]).casefold() in call.plain_output


def fires_on_prompt(trigger: "Trigger", text: str) -> bool:
    """The prompt holds each of the trigger's words, in any order, case and ending."""
    if "prompt" not in trigger:
        return False
    wanted = str(trigger["prompt"]).casefold()
    if wanted.isascii() and (stems := _stems(wanted)):
        return stems <= _stems(text)
    return all(word in text.casefold() for word in wanted.split())  # The stems are English.


def holds(text: str, wanted: str) -> bool:
    """Whether `wanted` is in the text, and does not start in the middle of a word."""
    if wanted.partition(" ")[0] not in text:
        return False
    start = r"(?<![A-Za-z0-9])" if wanted[0].isascii() and wanted[0].isalnum() else ""
    return bool(re.search(start + r"\s+".join(map(re.escape, wanted.split())), text))


def program_key(words: str) -> str:
    """Text that a line must hold, in lower case, if it runs such a command."""
    program = re.split(r"[/\\]", words.partition(" ")[0].lower())[-1]
    return re.sub(r"[\d.]+$|\.(?:exe|cmd|bat)$|\*.*", "", program)


@lru_cache(maxsize=8)
def _stems(text: str) -> frozenset[str]:
    from skillbook.text.words import singular, stem

    words = re.findall(r"[^\W_]+", text.casefold())
    stems = (stem(singular(word)) for word in words if word not in ("a", "an", "the"))
    return frozenset(re.sub(r"(?<=\w)(\w)\1$", r"\1", one) for one in stems)  # As in "running".


def _fires_on_command(trigger: "Trigger", call: "ToolCall") -> bool:
    words = str(trigger["command"])
    if not call.is_shell:
        named = any(glob_matches(words.lower(), name) for name in call.names)
        return named and _qualifies(trigger, partial(holds, call.argument_text))
    option = re.match(r"--[\w-]+|-[a-z]{4,}|\w+", str(trigger.get("with", "")))
    if program_key(words) not in call.line.lower() or (option and option[0] not in call.line):
        return False  # Most calls end here, without the cost of the shell parser.
    return any(
        command_is(command, words) and _qualifies(trigger, partial(command_holds, command))
        for command in call.commands
    )


def _qualifies(trigger: "Trigger", held: "Callable[[str], bool]") -> bool:
    needed, barred = trigger.get("with"), trigger.get("without")
    return (not needed or held(str(needed))) and not (barred and held(str(barred)))
