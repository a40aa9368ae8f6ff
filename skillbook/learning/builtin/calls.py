"""Mistakes in calls to tools that take named arguments."""

import re
from collections.abc import Collection
from itertools import takewhile

from skillbook.learning.builtin.arguments import Correction, Leaves, leaves_of, named
from skillbook.learning.builtin.errors import TOOL_GRAMMAR, classify
from skillbook.learning.builtin.failures import TriedCall, is_unfinished_work
from skillbook.learning.builtin.first_signatures import first_call_signature
from skillbook.learning.builtin.incident import ClassifiedError, Cure, Incident
from skillbook.learning.builtin.masking import masked
from skillbook.learning.builtin.prose import code, mentions, stems_in, words_in
from skillbook.learning.builtin.signatures import signature_of

_EXPLORING = re.compile(
    r"(?i)ENOENT|no such file|(?:file|path|directory)\b.* (?:not exist|not found$)"
    r"|no (?:results|matches)|near .*: syntax error|syntax error (?:at|near)"
)
_THINKING = re.compile(r"(?i)think|todo|plan|calculat|sleep|wait|^\(")
_READING = re.compile(
    r"(?i)(?:^|_)(?:get|list|search|find|read|view|look|fetch|show|query|grep|glob)"
)


def call_incident(
    refused: TriedCall, earlier: list[TriedCall], later: list[TriedCall], names: Collection[str]
) -> Incident | None:
    tool, given = refused.step.tool, leaves_of(refused.step.arguments)
    if is_unfinished_work(refused.step) or _EXPLORING.search(refused.message):
        return None
    values = {str(value) for leaf in given.values() for value in leaf if value is not None}
    error = classify(masked(refused.message, values - _keys(given), names), TOOL_GRAMMAR)
    blamed = _blamed(given, refused.message, error)
    retries = [each for each in later if _same_job(refused, each, blamed)]
    accepted = next((each for each in retries if not each.failed), None)
    fixes: list[Cure] = []
    parameter, lookup = blamed[0] if blamed else "", ""
    if accepted:
        between = later[: later.index(accepted)]
        taken = leaves_of(accepted.step.arguments)
        changed = _cure(refused, retries[: retries.index(accepted) + 1], blamed, error)
        if taken == given:
            fixes = _prerequisite(refused, between)
            if not fixes:
                return None  # The same call passed with nothing changed: it was no mistake.
        elif changed and error.kind != "state":
            fixes = Correction(tool, given, taken, refused.message, error).fixes(changed)
            # A cheaper order cures a low balance too, but says nothing of where balances are kept.
            if changed[0] in blamed or not (blamed and error.subject):
                parameter = changed[0]
                lookup = _source_of(given, taken, parameter, tool, [*earlier, *between])
    fixes = fixes or _other_tool(refused, later, error)
    if error.kind == "unavailable":
        lookup = lookup or _finder_of(error.subject, [*earlier, *later])
    searching = error.kind == "not-found" and stems_in(tool) & {"find", "search"}
    if searching and not lookup and not any(fix.advice for fix in fixes):
        return None  # A search that finds nothing has done its job.
    form = fixes[0].form if fixes else ""
    return Incident(
        signature_of(error, tool, parameter, form),
        tool,
        "tool",
        error,
        tuple(fixes),
        named(parameter),
        lookup,
        resent=any(r.failed and r.step.arguments == refused.step.arguments for r in retries),
        old_signatures=(first_call_signature(error.message, tool, parameter, form),),
    )


def _keys(leaves: Leaves) -> set[str]:
    return {part for path in leaves for part in re.findall(r"\w+", path)}


def _blamed(given: Leaves, message: str, error: ClassifiedError) -> list[str]:
    """The arguments that the message quotes or names, the likeliest first."""
    topic = stems_in(error.subject or error.message)

    def suspicion(path: str) -> int:
        texts = [value for value in given[path] if isinstance(value, str) and len(value) > 2]
        name = re.findall(r"\w+", path)[-1:] or [""]
        return (
            4 * any(mentions(message, text) for text in texts)
            + 3 * mentions(message, name[0])
            + 2 * any(re.search(r"_\d", text) and stems_in(text) <= topic for text in texts)
            + len(topic & stems_in(path) - {"id"})
        )

    return sorted(filter(suspicion, given), key=lambda path: -suspicion(path))


def _same_job(refused: TriedCall, other: TriedCall, blamed: list[str]) -> bool:
    """A later call of the tool is a retry unless it is plainly about another record."""
    if other.step.tool != refused.step.tool:
        return False
    before, after = refused.step.arguments, other.step.arguments
    subject = next((key for key in before if re.search(r"(?i)id$|path$", key)), None)
    if subject is None or subject in blamed or subject not in after or len(before) == 1:
        return True
    return before[subject] == after[subject] or str(before[subject]) in str(after[subject])


def _cure(
    refused: TriedCall, retries: list[TriedCall], blamed: list[str], error: ClassifiedError
) -> list[str]:
    """The changed arguments that this error accounts for, when later errors forced others."""
    given = leaves_of(refused.step.arguments)

    def changed_in(retry: TriedCall) -> list[str]:
        other = leaves_of(retry.step.arguments)
        return [path for path in {**given, **other} if given.get(path) != other.get(path)]

    lasting = changed_in(retries[-1])
    added = [p for p in lasting if p not in given and stems_in(p) <= stems_in(error.message)]
    at_once = changed_in(next(retry for retry in retries if not retry.fails_like(refused)))
    named_ones = [path for path in blamed if path in lasting] + added
    renamed = [path for path in lasting if path not in given and path in at_once]
    if named_ones:
        return list(dict.fromkeys(named_ones + renamed))
    return [path for path in lasting if path in at_once]


def _source_of(given: Leaves, taken: Leaves, path: str, tool: str, history: list[TriedCall]) -> str:
    """The tool whose result says most about the accepted value, the latest of equals."""
    old, texts = given.get(path, []), [v for v in taken.get(path, []) if isinstance(v, str)]
    new = {word for text in texts for word in text.split() if word not in str(old) and word[3:]}
    new = new or {text for text in texts if text not in old and "\n" in text}
    best, most = "", 1
    for attempt in history:
        step = attempt.step
        if attempt.failed or step.tool == tool or attempt.commands or _THINKING.search(step.tool):
            continue
        count = sum((step.result or "").count(w) for w in new if w not in str(step.arguments))
        if count >= most:
            best, most = step.tool, count
    return best


def _finder_of(subject: str, history: list[TriedCall]) -> str:
    """A tool of the run that searches for things of this kind."""
    tools = (attempt.step.tool for attempt in history if not attempt.failed)
    searching = (tool for tool in tools if stems_in(tool) & {"search", "list"})
    return next((tool for tool in searching if stems_in(subject) <= stems_in(tool)), "")


def _prerequisite(refused: TriedCall, between: list[TriedCall]) -> list[Cure]:
    """The call that made the very same arguments acceptable."""
    done = [
        each.step.tool
        for each in between
        if not (each.failed or each.commands or _THINKING.search(each.step.tool))
    ]
    hinted = [tool for tool in done if stems_in(tool) & stems_in(refused.message)]
    acting = [tool for tool in done if not _READING.search(tool)]
    asked = [tool for tool in hinted if stems_in(tool) <= stems_in(refused.message)]
    chosen = asked or [tool for tool in hinted if tool in acting] or acting
    if not chosen:
        return []
    first, tool = code(chosen[-1]), code(refused.step.tool)
    advice = f"Call {first} before {tool}."
    label = f"{chosen[-1]} before {refused.step.tool}"
    named = mentions(refused.message, chosen[-1].rpartition("__")[2])
    return [Cure(f"calling {first} first", advice, label, named=named, guessed=not hinted)]


def _other_tool(refused: TriedCall, later: list[TriedCall], error: ClassifiedError) -> list[Cure]:
    """A sibling tool that did the job straight afterwards."""
    name = words_in(refused.step.tool)
    for other in later[:3]:
        other_name = words_in(other.step.tool)
        if other.failed or name == other_name:
            continue
        sibling, tool = code(other.step.tool), code(refused.step.tool)
        observed, label = f"calling {sibling} instead", f"try {other.step.tool}"
        shared = len(list(takewhile(lambda p: p[0] == p[1], zip(name, other_name, strict=False))))
        if shared >= 2 and error.kind == "not-found" and "by" in name[:shared]:
            return [Cure(observed, f"When {tool} finds nothing, try {sibling}.", label)]
        if mentions(refused.message, other.step.tool):
            first = re.search(r"(?i)\b(?:first|before)\b", refused.message)
            return [] if first else [Cure(observed, f"Call {sibling}.", label, True, named=True)]
        if error.kind == "state" and _acts_on_the_same(refused, other):
            return [Cure(observed)]
    return []


def _acts_on_the_same(refused: TriedCall, other: TriedCall) -> bool:
    record = list(refused.step.arguments.items())[:1]
    acts = not (_READING.search(other.step.tool) or _THINKING.search(other.step.tool))
    return acts and any(other.step.arguments.get(key) == value for key, value in record)
