"""Say what changed between a refused shell command and the one that worked."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from skillbook.learning.builtin.incident import ClassifiedError, Cure
from skillbook.learning.builtin.invocation import Invocation, shown, written
from skillbook.learning.builtin.prose import code, mentions, stems_in
from skillbook.learning.builtin.signatures import UNKNOWN_OPTION
from skillbook.learning.builtin.values import is_example, reformatting, resizing

_STARTER = "(starter)"
_COSMETIC = re.compile(r"-[vqsx]+|--(?:verbose|quiet|debug|tb|color|no-color|no-pager)")
# Options that make a command do less, or mend the files, so that it passes with nothing learned.
_NARROWING = re.compile(
    r"--|-[kmtwu]|--?(?:run|grep|filter|only|short|count|lib|fix|write|update\S*|ignore\S*"
    r"|exclude\S*|deselect|test\w+Pattern|passWithNoTests|lf)"
)
_BAD_VALUE = re.compile(r"(?i)valid|unknown|support|recogni|allowed|must|only|bad|expect|deprec")
_ASKS_FOR = re.compile(r"(?i)\b(?:need|requir|miss|must|mandatory|specify|provide|without|no )")
_NEVER_WORKS = re.compile(
    r"(?i)not a (?:\w+ )?command|(?:unknown|no such) (?:sub)?command|invalid choice|missing script"
    r"|no rule to make|no task|cannot be directly executed|deprecated|renamed|removed"
)


class _Change(NamedTuple):
    topic: str  # The word by which an error would refer to it.
    fix: Cure


def command_fixes(
    before: Invocation,
    at_once: Invocation,
    after: Invocation,
    error: ClassifiedError,
    task: str,
    named_only: bool,
) -> list[Cure]:
    """The lasting changes that this error accounts for: those it names, or else those made at once.

    Later errors force changes of their own, which belong to other lessons.
    """
    message = error.message
    changes = dict(_changes(before, after, message, task))
    if error.kind == "no-program" and error.subject == before.wrapper != after.wrapper:
        if after.wrapper:
            return [_substitution(before, before.wrapper, after.wrapper, message)]
        wrapper, label = code(before.wrapper), f"{before.wrapper} not installed"
        return [Cure(f"dropping {wrapper}", f"Do not start a command with {wrapper}.", label)]
    if error.kind == "no-program":
        return [changes[_STARTER]] if _STARTER in changes else []
    if error.kind == "no-route" and after.route not in ("", before.route):
        return [_route_fix(before, after)]
    topics = [topic for topic in changes if mentions(message, topic.rstrip("="))]
    topics = topics or [topic for topic in changes if topic.lstrip("-") == error.option != ""]
    topics = topics or [t for t in changes if len(t) > 3 and stems_in(t) <= stems_in(message)]
    if not topics and not named_only:
        # If the command was also aimed at something else, that may be what cured it.
        same_target = _targets(before) <= after.values
        topics = [
            topic
            for topic, _ in _changes(before, at_once, message, task)
            if topic in changes and not _COSMETIC.fullmatch(topic)
            if same_target or not topic.startswith("-") or not before.is_familiar
        ]
        # One thing that was added may well be the cure. What was dropped or narrowed seldom is.
        added = {_STARTER, *after.env, *(after.options.keys() - before.options.keys())}
        alone = len(topics) == 1 and same_target and before.options.keys() <= after.options.keys()
        for topic in topics:
            likely = alone and topic in added and not _NARROWING.fullmatch(topic)
            fix = changes[topic]
            changes[topic] = replace(fix, guessed=not (likely or fix.named or fix.form))
    return [changes[topic] for topic in topics] if len(topics) <= 3 else []


def essentials(invocation: Invocation) -> list[str]:
    """The arguments that bear on whether a command works."""
    return [word for word in invocation.arguments if not _COSMETIC.fullmatch(word)]


def _targets(invocation: Invocation) -> set[str]:
    files = {value for value in invocation.values if re.search(r"/|\.[a-z]", value)}
    return files.union(invocation.operands)


def _changes(before: Invocation, after: Invocation, message: str, task: str) -> Iterator[_Change]:
    run = code(after.head)
    if (before.launcher, before.program) != (after.launcher, after.program):
        yield _Change(_STARTER, _substitution(before, *_starters(before, after), message))
        if before.name != after.name:
            return  # Another program has other arguments.
    elif before.subcommand and after.subcommand and before.subcommand != after.subcommand:
        topic = before.subcommand.rpartition(" ")[2]
        yield _Change(topic, _substitution(before, before.head, after.head, message))
    for name, value in after.env.items():
        if before.env.get(name) != value:
            setting = code(f"{name}={shown(name, value, message, task)}")
            advice = f"Set {setting} when you run {run}."
            fix = Cure(f"setting {setting}", advice, f"needs {name}", True)
            yield _Change(name, _demanded(fix, before, name, message))
    for flag in after.leading:
        if flag in before.arguments and flag.startswith("-"):
            advice = f"Put {code(flag)} before the subcommand when you run {run}."
            yield _Change(flag, Cure(f"moving {code(flag)} forward", advice, f"{flag} first"))
    if before.arguments != after.arguments and sorted(before.arguments) == sorted(after.arguments):
        example = code(after.general_form(message, task))
        advice = f"Give the arguments of {run} in this order: {example}."
        yield _Change("", Cure("reordering the arguments", advice, "argument order", True))
    yield from _swapped_options(before, after, message, task)
    for flag, old in before.options.items():
        new = after.options.get(flag)
        if old and new and old != new and (cure := _value_fix(run, flag, old, new, message, task)):
            yield _Change(flag, cure)
    if len(before.operands) == len(after.operands):
        for old, new in zip(before.operands, after.operands, strict=True):
            if old != new and (form := reformatting(old, new)):
                advice = f"Write the argument of {run} {form}."
                yield _Change(
                    "", Cure(f"writing the argument {form}", advice, "argument format", form=form)
                )


def _starters(before: Invocation, after: Invocation) -> tuple[str, str]:
    """The least that has to be said of the old and the new way to start the command."""
    same_way = before.launcher.endswith("-m") == after.launcher.endswith("-m")
    if before.name == after.name and same_way and before.launcher and after.launcher:
        return before.launcher.removesuffix(" -m"), after.launcher.removesuffix(" -m")
    if before.name == f"{after.name}-{after.subcommand.partition(' ')[0]}":
        return before.starter, before.starter.replace("-", " ")
    if before.launcher and after.launcher.endswith("-m") and before.name.endswith(".py"):
        return before.starter, f"{after.launcher} <package.module>"
    if before.name != after.name and after.subcommand not in ("", before.subcommand):
        return before.head, after.head
    return before.starter, after.starter


def _substitution(before: Invocation, old: str, new: str, message: str) -> Cure:
    label = f"use {new}" if stems_in(old) & stems_in(new) - {"python"} else f"use {new} not {old}"
    advice = f"Use {code(new)} instead of {code(old)}."
    never_works = bool(_NEVER_WORKS.search(message))
    trigger = {"command": old if old.startswith(before.starter) else before.starter}
    if new.endswith(f" {old}"):  # Such as `pytest` behind `uv run`.
        trigger["without"] = new.split()[0]
    # Behind a runner or with a path, a missing program may well be there.
    is_precise = never_works or ("without" in trigger and "command not found" in message)
    return Cure(
        f"using {code(new)} instead",
        advice,
        label,
        conditional=not never_works,
        named=all(mentions(message, word) for word in {*new.split()} - {*old.split()} or [new]),
        trigger=tuple(trigger.items()) if is_precise else (),
    )


def _route_fix(before: Invocation, after: Invocation) -> Cure:
    old, new = before.route.split("/"), after.route.split("/")
    while min(len(old), len(new)) > 2 and old[:2] == new[:2] and old[1] != "<id>":
        old, new = old[1:], new[1:]  # The start of a path often names an owner or a project.
    was, now = (code("/".join(["...", *parts])) for parts in (old, new))
    advice = f"With {code(after.head)}, ask for {now} instead of {was}, which is not found."
    return Cure(f"asking for {now}", advice, f"{' '.join(old[-3:])} path")


def _demanded(fix: Cure, before: Invocation, word: str, message: str) -> Cure:
    """The fix for a missing flag or variable, with what the error says about it."""
    if not mentions(message, word):
        # "Every posting needs a memo" names `--memo` too.
        in_words = word.lstrip("-").replace("-", " ").lower()
        asks = len(in_words) > 3 and _ASKS_FOR.search(message)
        return replace(fix, named=True) if asks and mentions(message.lower(), in_words) else fix
    # A common program asks for it on some occasions only, as does a rule that names a value.
    always = not before.is_familiar and not any(mentions(message, v) for v in before.values)
    trigger = (("command", before.head), ("without", word))
    return replace(fix, named=True, trigger=trigger if always and "<" not in message else ())


def _on_refused_flag(before: Invocation, flag: str, message: str) -> tuple[tuple[str, str], ...]:
    """A short flag is part of too many other words to be a trigger."""
    never_works = UNKNOWN_OPTION.search(message) or _NEVER_WORKS.search(message)
    is_precise = never_works and len(flag) > 3 and flag.lstrip("-") in message
    return (("command", before.head), ("with", flag)) if is_precise else ()


def _swapped_options(
    before: Invocation, after: Invocation, message: str, task: str
) -> Iterator[_Change]:
    run, old, new = code(after.head), before.options, after.options
    gone, added = [flag for flag in old if flag not in new], [f for f in new if f not in old]
    if len(gone) == len(added) == 1 and new[added[0]] in (old[gone[0]], gone[0].lstrip("-")):
        became_value = new[added[0]] != old[gone[0]]  # As `--json` does in `-o json`.
        was, now = code(gone[0]), code(f"{added[0]} {new[added[0]] if became_value else ''}")
        advice, label = f"Use {now} instead of {was} with {run}.", f"with {added[0]}"
        named = mentions(message, gone[0]) or mentions(message, gone[0].lstrip("-"))
        fix = Cure(f"replacing {was} with {now}", advice, label, conditional=not named)
        trigger = _on_refused_flag(before, gone[0], message)
        fix = replace(fix, named=mentions(message, added[0]), trigger=trigger)
        yield _Change(gone[0] if named else added[0], fix)
        return
    for flag in gone:
        advice = f"Do not pass {code(flag)} to {run}."
        fix = Cure(f"dropping {code(flag)}", advice, f"without {flag}", True)
        yield _Change(flag, replace(fix, trigger=_on_refused_flag(before, flag, message)))
    for flag in added:
        value = new[flag]
        # A word that was there before is no value of the flag that now stands ahead of it.
        bare = value is None or value in before.operands
        option = code(flag if bare else written(flag, shown(flag, str(value), message, task)))
        advice = f"Pass {option} to {run}."
        # Where only the flag is demanded, this task's value is no more than an example.
        if not bare and "<" not in option and mentions(message, flag) and str(value) not in message:
            advice = f"Pass {code(flag)} with a value to {run}, for example {option}."
        fix = Cure(f"adding {option}", advice, f"needs {flag}", True)
        yield _Change(flag, _demanded(fix, before, flag, message))


def _value_fix(run: str, flag: str, old: str, new: str, message: str, task: str) -> Cure | None:
    name, label = code(flag), f"{flag} value"
    option = code(written(flag, shown(flag, new, message, task)))
    if (
        old.isdecimal()
        and new.isdecimal()
        and (keep := resizing(name, float(old), float(new), message))
    ):
        advice = f"{keep} when you run {run}."
        return Cure(f"changing the {name} value", advice, f"{flag} limit", True, named=True)
    if mentions(message, new) and "<" in option and not is_example(message, new):
        advice = f"Give {name} one of the values that {run} allows."
        return Cure(f"passing {code(written(flag, new))}", advice, label, conditional=True)
    if form := reformatting(old, new):
        advice = f"Write the {name} value of {run} {form}."
        return Cure(f"writing the value {form}", advice, f"{flag} format", form=form)
    if "<" not in option and not re.search(r"\d", new) and _BAD_VALUE.search(message):
        advice = f"Pass {option} to {run}."
        return Cure(f"passing {option}", advice, label, True, named=mentions(message, new))
    return Cure(f"changing the {name} value") if stems_in(flag) & stems_in(message) else None
