"""Find the clauses of an English text that say what not to do."""

import re

NEGATED_CLAUSE = re.compile(
    r"(?i)(?:\b(?:never|not|no longer|avoid|instead of|rather than)\b|n['\u2019]t\b)(?! forget)"
    r"(?:`[^`]*`|(?![.,;:!?)](?:\s|$)|\s[-\u2013]\s|\u2014|\b(?:but|without|unless|before|until)\b).)*"
    r"(?P<condition>\b(?:without|unless|before|until)\b)?"
)
"""From a negation to the end of its clause. A span of code does not end a clause."""
