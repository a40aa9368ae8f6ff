"""Sort a masked error message by what its English says is wrong."""

import re

from skillbook.learning.builtin.incident import ClassifiedError, Kind

Grammar = tuple[tuple[Kind, str], ...]
"""Patterns for a message in lower case, without its placeholders. The first match wins."""

_BREAKS = (
    "on|in|for|to|at|of|from|with|by|and|or|but|is|are|was|were|has|have|does|not|left|must|no"
)
_WORD = rf"(?!(?:{_BREAKS})\b)[a-z]+"
_THING = rf"(?P<subject>{_WORD}(?: {_WORD}){{0,3}})"
_LEAD = r"(?:^|: )(?:(?:the|a|an|some|this|that|your) )?"
_IS = r"(?: (?:is|are|was|were))?"
_REST = r"(?P<detail>(?: [a-z]+){0,7})"

_STATE = r"(?:[a-z]+ed|[a-z]+ing|open|active|ready|draft|paid|sent)"
_TOTAL = r"(?:(?:add|sum)s? (?:up|to)|(?:match|equal) the (?:[a-z]+ )?(?:total|sum))"

TOOL_GRAMMAR: Grammar = (
    ("shortage", rf"(?:not (?:have )?enough|insufficient) (?!perm|priv|scope|arg|value){_THING}"),
    ("shortage", rf"(?:exceeds?|more than) (?:the |your )?(?:available|remaining) {_THING}"),
    ("shortage", rf"{_LEAD}{_THING}{_IS} (?:not enough|insufficient|too low|exhausted|used up)"),
    ("shortage", rf"(?:{_LEAD}|\bhas )no {_THING} (?:left|remaining)\b"),
    ("state", rf"{_LEAD}non-(?P<detail>[a-z]+) {_THING} can ?not be"),
    ("state", rf"{_LEAD}only (?P<detail>{_STATE}) {_THING}s (?:can|may) be"),
    ("state", rf"{_LEAD}{_THING} must be (?P<detail>{_STATE}) (?:before|to be)\b"),
    ("state", rf"{_LEAD}{_THING} (?:is not|must be) in (?:the )?(?P<detail>[a-z]+) stat(?:e|us)"),
    ("state", rf"{_LEAD}{_THING} (?:is|was|has) already (?:been )?(?P<not>{_STATE})\W*$"),
    ("state", rf"{_LEAD}can ?not [a-z]+ an? (?P<not>{_STATE}) {_THING}\W*$"),
    ("mismatch", rf"{_LEAD}{_THING} (?:(?:do|does) not|must) {_TOTAL}"),
    ("forbidden", rf"{_LEAD}{_THING} (?:can ?not|may not|must not) be used{_REST}"),
    ("forbidden", rf"{_LEAD}{_THING}{_IS} not (?:accepted|usable)(?= for| as| with){_REST}"),
    (
        "unavailable",
        rf"{_LEAD}{_THING}{_IS} (?:(?:not (?:found or )?|no longer |un)available|sold out"
        rf"|out of stock|fully booked){_REST}",
    ),
    ("not-found", rf"{_LEAD}(?:{_THING}{_IS} )?(?:not found|does not exist)\W*$"),
    (
        "not-found",
        rf"{_LEAD}(?:no such|unknown|(?:could not|cannot|unable to) find(?: the| an?)?)"
        rf" {_THING}\W*$",
    ),
    ("not-found", rf"{_LEAD}no {_THING} (?:found|exists|with|matches)\b"),
)
# The words of a command line's errors are too loose for more than a missing program.
SHELL_GRAMMAR: Grammar = (
    ("no-program", r"command not found: (?P<subject>[\w.+-]+)"),
    ("no-program", r"(?P<subject>[\w.+-]+) ?:? (?:command not found|executable file not found)"),
    ("no-program", r"^(?P<subject>[\w.+-]+): not found$"),
)
_STATES_RULE = re.compile(
    r"(?i)\b(?:must|should|require[sd]?|needs?|expect(?:ed|s)|only|missing|not allowed|one of"
    r"|choose from|allowed|always|never|first|instead|use|pass|specify|provide|at (?:most|least)"
    r"|takes|accepts|(?:starts?|ends?|begins?) with|goes (?:before|after)|(?:lower|upper).?case"
    r"|ha(?:s|ve) to|max(?:imum)?|min(?:imum)?|supported:|mandatory"
    r"|(?:set|add) (?:--|[A-Z]+_)\w+)(?:\b| )"
)
# A rule that can be followed as it stands: it names a flag, a variable, values or a format.
_INSTRUCTS = re.compile(
    r"(?<![\w-])--[a-z]|\b[A-Z]+_[A-Z_]+\b|YYYY|(?i:one of|choose from|(?:allowed|valid)"
    r"(?: \w+)?(?::| are)|\be\.g\.|\b(?:run|use) ['\"`].+['\"`]|in the form|must (?:be (?:in )?"
    r"(?:lower|upper|kebab|snake|between|at most|at least|a multiple)|match|start|begin|end)"
    r"|, like |(?:lower|upper).?case|starts? with|from \d+ to \d)"
)


def states_rule(message: str) -> bool:
    return bool(_STATES_RULE.search(message))


def classify(message: str, grammar: Grammar) -> ClassifiedError:
    plain = " ".join(re.sub(r"['\"`]?<\w+>['\"`]?|['\"`]", " ", message).lower().split())
    is_rule = states_rule(message)
    instructs = is_rule and bool(_INSTRUCTS.search(message))
    for kind, pattern in grammar:
        if (kind == "no-program" or not instructs) and (found := re.search(pattern, plain)):
            parts = found.groupdict(default="")
            detail = f"not {parts['not']}" if "not" in parts else parts.get("detail", "").strip()
            return ClassifiedError(message, kind, parts["subject"], detail)
    return ClassifiedError(message, "rule" if is_rule else "other", instructs=instructs)
