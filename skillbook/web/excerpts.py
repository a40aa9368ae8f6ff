"""Short pieces of a text with one thing marked: what a search matched, or the screen found."""

import re
from collections.abc import Iterable

from markupsafe import Markup

from skillbook.curation.gate.screen import screen_frontmatter, screen_text
from skillbook.web.untrusted import marked

_CHARACTERS_AROUND = 70


def excerpt(text: str, start: int, end: int) -> Markup:
    first, last = max(start - _CHARACTERS_AROUND, 0), end + _CHARACTERS_AROUND
    before = "…" + text[first:start].split(" ", 1)[-1] if first else text[:start]
    after = text[end:last].rsplit(" ", 1)[0] + "…" if last < len(text) else text[end:]
    return Markup('{}<span class="found">{}</span>{}').format(
        marked(before), marked(text[start:end]), marked(after)
    )


def screened(texts: dict[str, str], known: Iterable[str] = ()) -> list[tuple[str, Markup]]:
    """Each place that trips the screen, and its excerpt. A line of `known` texts is no news."""
    old_lines = {line.strip() for text in known for line in text.split("\n")}
    places = []
    for name, text in texts.items():
        lines = text.split("\n")
        found = [(finding.line, finding.text) for finding in screen_text(text)]
        for number, line in enumerate(lines, 1) if name == "SKILL.md" else ():
            found += [(number, key.text) for key in screen_frontmatter(line.split(":")[:1])]
        for number, words in sorted(found):
            if (line := lines[number - 1]).strip() not in old_lines:
                # A phrase may run over the end of the line, or be in styled letters.
                match = re.search(re.escape(words), line, re.IGNORECASE)
                span = match.span() if match else (0, len(line))
                places.append(
                    (f"{name}, line {number}" if lines[1:] else name, excerpt(line, *span))
                )
    return places
