"""What a skill says, and how that is laid out as a SKILL.md body."""

import re
from dataclasses import dataclass

WRONG_HEADING = "What goes wrong"
WORKS_HEADING = "What works"

_HEADING = re.compile(r"#{1,2}[ \t]+(.*?)[ \t:#]*")
_TRAIL = re.compile(r"\A\*\*[^\n]*:\*\*\n\n")
_FENCE = re.compile(r" {0,3}(`{3,}|~{3,})")


@dataclass(frozen=True, slots=True)
class Lesson:
    """The lesson itself and, for a reflection, what went wrong and what works."""

    content: str
    error_pattern: str | None = None
    correct_approach: str | None = None

    @classmethod
    def from_body(cls, body: str) -> "Lesson":
        """Split a body at the two reflection headings. All other text is the content."""
        content: list[str] = []
        wrong: list[str] = []
        works: list[str] = []
        parts = {WRONG_HEADING.casefold(): wrong, WORKS_HEADING.casefold(): works}
        current, open_fence = content, ""
        for line in body.split("\n"):
            if fence := _FENCE.match(line):
                closes = open_fence and fence[1].startswith(open_fence)
                open_fence = "" if closes else open_fence or fence[1]
            elif not open_fence and (heading := _HEADING.fullmatch(line)):
                current = parts.get(heading[1].casefold(), content)
                if current is not content:
                    continue
            current.append(line)
        return cls(_joined(content), _joined(wrong) or None, _joined(works) or None)

    @property
    def body(self) -> str:
        blocks = [self.content]
        if self.error_pattern:
            blocks.append(f"## {WRONG_HEADING}\n{self.error_pattern}")
        if self.correct_approach:
            blocks.append(f"## {WORKS_HEADING}\n{self.correct_approach}")
        return "\n\n".join(block for block in blocks if block)

    @property
    def text(self) -> str:
        """The words alone: headings that every reflection shares would make all look alike."""
        return "\n\n".join(filter(None, (self.content, self.error_pattern, self.correct_approach)))


def without_shared_context(one: str, other: str) -> tuple[str, str]:
    """Imported rules open with their headings, and those of one list with the same paragraph."""
    first, second = (_TRAIL.sub("", text).split("\n\n") for text in (one, other))
    for end in (0, -1):
        while first[1:] and second[1:] and first[end] == second[end]:
            del first[end], second[end]
    return "\n\n".join(first), "\n\n".join(second)


def _joined(lines: list[str]) -> str:
    return "\n".join(lines).strip("\n").rstrip()
