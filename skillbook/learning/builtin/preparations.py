"""Say which earlier step a shell command was missing."""

import re

from skillbook.learning.builtin.incident import ClassifiedError, Cure
from skillbook.learning.builtin.invocation import Invocation, shown
from skillbook.learning.builtin.prose import code, mentions, stems_in
from skillbook.learning.traces.shell import checks, edits, only_looks
from skillbook.text.shell import Command

_OVERRIDE = re.compile(
    r"(?<![\w-])(?:sudo|--force\S*|--no-verify|--insecure|--no-check-certificate|--hard|777|-[rR]f"
    r"|--break-system-packages|--skip-\S+|--allow-root|--no-sandbox|\w*(?:NO_VERIFY|UNAUTHORIZED)"
    r"|(?:push|git add) (?:\S+ )*-f|curl (?:\S+ )*-\w*k|branch -D"
    r"|\| ?(?:ba|z)?sh)(?![\w-])"
)
_SETS_UP = re.compile(
    r"install|sync|activate|export|source|chmod|mkdir|init|login|migrate|build|config|\bcd\b|\bci\b"
    r"|generate|codegen|setup|bootstrap|submodule|\bmod (?:tidy|download)|\b(?:nvm|fnm) use|trust"
)
_INSTALLS = re.compile(r".*\b(?:install|add)(?: -\S+)* [A-Za-z@][\w@/.-]*")
_NOT_INSTALLED = re.compile(r"No module named|Cannot find (?:module|package)|not found")
_PROJECT_FILE = re.compile(r"[\w.-]+\.(?:json|toml|ya?ml|xml|mod)\b|\b[Mm]akefile")


def overrides_in(command: Command) -> set[str]:
    """Switching a safeguard off makes an error go away, but it is no habit to teach."""
    return set(_OVERRIDE.findall(" ".join((*command.env, *command.words))))


def is_reckless(message: str) -> bool:
    """Whether an error proposes such a step. Its say-so does not make that a rule to follow."""
    return bool(_OVERRIDE.search(message))


def preparation_fix(
    tool: str, done: list[Command], error: ClassifiedError, task: str, edited: bool
) -> list[Cure]:
    """Of the commands run between two like tries, those that made the second one work."""
    acting = [c for c in done if not (only_looks(c) or overrides_in(c))]
    acting = [c for c in acting if not edits(c) or c.words[1:2] == ("stash",)]
    acting = [c for c in acting if not checks(c) or "build" in c.words]
    hinted = [c for c in acting if stems_in(" ".join(c.words[1:3])) & stems_in(error.message)]
    setting_up = [c for c in acting if _SETS_UP.search(" ".join(c.words[:4]))]
    if not hinted and edited:  # The edit is as likely a cure.
        setting_up = [c for c in setting_up if _NOT_INSTALLED.search(error.message)]
    chosen = [c for c in acting if c in hinted and c in setting_up] or hinted or setting_up
    chosen = chosen or (acting if len(acting) == 1 and not edited else [])
    if not chosen:
        return []
    run, program = code(tool), chosen[-1].words[0]
    if program in ("cd", "pushd"):
        file = _PROJECT_FILE.search(error.message)
        place = f"the directory that holds {code(file[0])}" if file else "the project's directory"
        advice = f"Run {run} from {place}."
        return [
            Cure("changing directory", advice, "from project directory", True, guessed=not file)
        ]
    same_words = 1 if program == "export" else 2  # A name and an address are set one by one.
    alike = [c for c in acting if c.words[:same_words] == chosen[-1].words[:same_words]]
    steps = (_general_form(command, error.message, task) for command in alike[-2:])
    first = " and ".join(map(code, dict.fromkeys(steps)))
    step = Invocation.of(chosen[-1])
    label = f"{step.head} before {'script' if '<' in tool else tool}"
    words = chosen[-1].words
    asked_for = words[1].partition("=")[0] if program == "export" and words[1:] else ""
    named = mentions(error.message, asked_for or f"{step.name} {step.subcommand}".strip())
    named = named and bool(asked_for or step.subcommand or step.name not in tool)
    likely = chosen[-1] in setting_up or mentions(error.message, step.subcommand.rpartition(" ")[2])
    guessed = not named and (edited or not likely)
    advice = f"Run {first} before {run}."
    return [Cure(f"running {first}", advice, label, True, named=named, guessed=guessed)]


def _general_form(command: Command, message: str, task: str) -> str:
    program, *rest = command.words
    if program == "export":
        pairs = (word.partition("=") for word in rest)
        return " ".join([program, *(f"{n}={shown(n, v, message, task)}" for n, _, v in pairs)])
    if program in ("source", ".") and rest:
        standard = re.search(r"(?:\.?v?env/bin/activate|\.env\w*)$", rest[0])
        return f"source {standard[0] if standard else '<path>'}"
    if program == "chmod" and rest:
        return f"chmod {rest[0]} <path>"
    if program == "mkdir":
        return "mkdir -p <directory>"
    invocation = Invocation.of(command)
    if _INSTALLS.fullmatch(command.line) and _NOT_INSTALLED.search(message):
        return " ".join((invocation.head, *invocation.arguments))  # The package is the lesson.
    return invocation.general_form(message, task)
