"""Why an operation waits for a person: a code for programs, and a message for people."""

import re
from typing import Literal, NamedTuple

HoldCode = Literal[
    "screen",  # An agent's client would run or expand part of the text.
    "personal-detail",
    "agent-limit",  # An agent may not do this without a person.
    "stop",  # Only a person can turn `stop` on.
    "import",  # Something in its source has no equivalent here.
    "unconfirmed",  # Only one session suggests it.
    "repeat",  # It has the words of a lesson that is live, archived or unwanted.
    "near-tombstone",
    "contradiction",
    "near-skill",  # An agent's text is so close to a live skill that it may repeat or correct it.
    "unjudged",  # The user's model was to compare it with the tombstones, and gave no answer.
    "no-embedder",
    "missing-heading",
    "review-all",
    "over-budget",
    "near-duplicate",
    "overlap",  # A model wrote one text for several lessons.
    "stale",  # It names a path or a script that the project no longer has.
    "expired",
    "merge-conflict",
    "other",  # Only for an entry that has no codes, and a reason that is not recognised.
]

# The messages of the first release, which stored no codes. They never change.
_UNCODED_MESSAGES: dict[HoldCode, str] = {
    "screen": "the screen found this",
    "agent-limit": "an agent ",
    "import": "it is another version of|it was shared with named|its .* cannot act in a standard",
    "repeat": "part of it repeats |it states the lesson of ",
    "near-tombstone": "it is close to ",
    "contradiction": r"\S+ seems to contradict ",
    "no-embedder": "the embedder could not load",
    "missing-heading": "it lacks the heading ",
    "review-all": "this book reviews everything",
    "over-budget": "the book is full at ",
    "near-duplicate": r"\S+ is close to ",
    "expired": "it held until ",
    "merge-conflict": "two branches edited the same passage",
}


class HoldReason(NamedTuple):
    code: HoldCode
    message: str
    near: str | None = None
    """The tombstone or skill that the message is about."""


def codes_of_released_reason(reason: str) -> list[HoldCode]:
    """The codes of an inbox entry that the first release wrote, which joined messages by `; `."""
    found = [
        next((code for code, start in _UNCODED_MESSAGES.items() if re.match(start, part)), None)
        for part in reason.split("; ")
    ]
    # A later part that matches nothing is the remedy of the message before it.
    return list(dict.fromkeys([found[0] or "other", *filter(None, found)]))


def repeated_in_released_reason(reason: str) -> list[str]:
    """The tombstone that a hold said was repeated. The first release stored that nowhere else."""
    return re.findall(r"(?:^|; )part of it repeats the tombstone ([^\s;]+)", reason)
