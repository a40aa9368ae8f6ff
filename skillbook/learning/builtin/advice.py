"""Word what to do about one kind of mistake."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeVar

from skillbook.learning.builtin.errors import states_rule
from skillbook.learning.builtin.incident import ClassifiedError, Incident
from skillbook.learning.builtin.prose import (
    code,
    listed,
    mentions,
    quoted,
    sentences_in,
    with_article,
)

T = TypeVar("T")


class Advice(NamedTuple):
    text: str
    label: str = ""  # Words for the skill's name. Empty: take them from the error.


def commonest(items: Iterable[T], limit: int = 3) -> list[T]:
    """The most frequent first, in an order that does not depend on the order of the runs."""
    counts = Counter(item for item in items if item)
    return sorted(counts, key=lambda item: (-counts[item], str(item)))[:limit]


def advice_for(incidents: Sequence[Incident], error: ClassifiedError) -> Advice:
    """A cure that carries over if one was seen, else what the error says should be checked."""
    medium = incidents[0].medium
    calls = listed(map(code, commonest(incident.tool for incident in incidents)))
    message = quoted(error.message)
    if medium == "reply":
        rule = quoted(re.split(r"(?<=[a-z])[.,] ", error.message)[0])
        text = f"When a harness parses your reply for an action, keep to its rule: {rule}."
        return Advice(text, "reply format")
    if cure := best_cure(incidents):
        return _from_cure(cure, calls, error)
    if error.kind == "no-program":
        program, check = code(error.subject), code(f"command -v {error.subject}")
        text = f"Do not count on {program} being installed: check with {check} first."
        return Advice(text, f"{error.subject} not installed")
    if medium == "tool" and (checking := _from_wording(incidents, error, calls)):
        return checking
    verb = "run" if medium == "shell" else "call"
    if error.kind == "rule":
        fault, *rest = sentences_in(error.message)
        if not rest or states_rule(fault) or not incidents[0].general_purpose:
            return Advice(f"Follow this rule when you {verb} {calls}: {message}.")
        remedy = quoted(" ".join(rest))
        return Advice(f"When {calls} fails with {quoted(fault)}, follow this rule: {remedy}.")
    what = listed(map(code, commonest(i.parameter for i in incidents)), "and") or "the arguments"
    return Advice(
        f"Before you {verb} {calls}, check {what} so that it does not fail with {message}."
    )


def best_cure(incidents: Sequence[Incident]) -> Incident | None:
    """An incident that shows the commonest of the cures which carry over to other tasks."""
    cured = [incident for incident in incidents if incident.advice]
    counts = Counter(incident.advice for incident in cured)
    return min(cured, key=lambda i: (-counts[i.advice], i.advice, i.working_form), default=None)


def _from_cure(cure: Incident, calls: str, error: ClassifiedError) -> Advice:
    text, tool = cure.advice, code(cure.tool)
    fixes = [fix for fix in cure.fixes if fix.advice]
    label = fixes[0].label
    # What stands in for one tool, or comes before it, says nothing about its siblings.
    names_another = label.startswith(("use ", "try ")) or " before " in label
    conditional = any(fix.conditional for fix in fixes)
    if error.kind == "no-program":
        stands_in = f"instead of `{error.subject}" in text
        reason = f". Otherwise it can fail with {quoted(error.message)}"
        absent = (
            "on the PATH" if mentions(text.partition(" instead")[0], error.subject) else "installed"
        )
        text = f"{text[:-1]}{f', which is not {absent}' if stands_in else reason}."
    elif conditional and (cure.general_purpose or label.startswith(("use ", "try "))):
        text = re.sub(rf" (?:to|with|when you run|instead of) {re.escape(tool)}", "", text)
        text = text.replace(f" before {tool}", " and try again").replace(f"Run {tool}", "Run it")
        fault = quoted(sentences_in(error.message)[0])
        text = f"When {tool} fails with {fault}, {text[0].lower()}{text[1:]}"
    else:
        text = text if names_another else text.replace(tool, calls)
        if conditional or (error.kind == "rule" and not label.startswith("use ")):
            text += f" Otherwise it can fail with {quoted(error.message)}."
    return Advice(text, label if names_another or not label else f"{cure.tool} {label}")


def _from_wording(
    incidents: Sequence[Incident], error: ClassifiedError, calls: str
) -> Advice | None:
    subject, detail = error.subject, error.detail
    lookup = listed(map(code, commonest((incident.lookup for incident in incidents), 2)))
    name = "".join(commonest((incident.parameter for incident in incidents), 1))
    parameter = name and code(name)
    before = f"Before you call {calls},"
    see = lookup and f" Look this up with {lookup}."
    match error.kind:
        case "shortage":
            noun = subject.rpartition(" ")[2]
            holder = f"there {'are' if noun.endswith('s') else 'is'}"
            # An argument that names a thing, where others give an amount.
            if re.search(r"(?i)(?:ids?|number|code|key|name|ref|sku|account)$", name):
                holder = f"each {parameter} that you pass has"
            text = f"{before} check that {holder} enough {noun} for the request.{see}"
            return Advice(text, f"check {noun} first")
        case "unavailable":
            when = " on the date that you ask for" if "<date>" in error.message else ""
            text = f"{before} check that each {subject} is available{when}.{see}"
            return Advice(text, f"check {subject} availability")
        case "state":
            text = f"Check the {subject}'s status before you act on it. {_states(incidents)}"
            return Advice(text, f"check {subject} status first")
        case "forbidden":
            thing = subject if subject.endswith("s") else with_article(subject)
            role = parameter and f" as {parameter}"
            return Advice(
                f"Do not use {thing}{role} when you call {calls}.", f"no {subject} {detail}"
            )
        case "mismatch":
            return Advice(
                f"{before} work out the total and check that the {subject} adds up to it."
            )
        case "not-found" | "other" if lookup and parameter:
            call = f"look up the {subject} with" if subject else "call"
            text = f"{before} {call} {lookup}, and copy {parameter} from the result."
            return Advice(f"{text} Do not guess it.", f"look up {subject or name}")
        case "not-found" if subject or parameter:
            thing = f"the {subject or 'value'}" + (parameter and f" that you pass as {parameter}")
            return Advice(f"{before} confirm that {thing} exists.", f"confirm {subject or name}")
    return None


def _states(incidents: Sequence[Incident]) -> str:
    tools: dict[str, list[str]] = {}
    for state, tool in sorted({(i.error.detail, i.tool) for i in incidents}):
        tools.setdefault(state, []).append(code(tool))
    states = ", and ".join(f"{state} for {listed(names)}" for state, names in tools.items())
    return f"It must be {states}.".replace("must be not", "must not be")
