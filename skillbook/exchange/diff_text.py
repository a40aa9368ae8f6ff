"""Format a diff for a terminal, or as Markdown for a pull request."""

import re
from collections import Counter
from collections.abc import Sequence

from skillbook.domain.skill import PROJECT
from skillbook.exchange.diff import BookDiff, DiffEntry
from skillbook.text.words import one_line

# GitHub refuses a comment of more than 65,536 characters.
_COMMENT_CHARACTERS = 60_000
_LINES, _COLUMNS = 80, 1_000
_NOTHING = "No lesson changed."


def as_text(diff: BookDiff) -> str:
    return changes_text(diff.changes)


def changes_text(changes: Sequence[DiffEntry]) -> str:
    blocks = []
    for change in changes:
        names = "  ".join(dict.fromkeys(filter(None, (change.id, one_line(change.name)))))
        details = "".join(f"\n    {line}" for line in _details(change))
        blocks.append(f"{change.kind:<9} {names}{_counters(change)}{details}")
    return "\n".join([*blocks, "", f"{_summary(changes)}."]) if blocks else _NOTHING


def as_markdown(diff: BookDiff) -> str:
    """Whatever came from the book is in code, where no host acts on a mention, link or tag."""
    blocks = [f"### Lessons: {_summary(diff.changes)}" if diff.changes else _NOTHING]
    room = _COMMENT_CHARACTERS
    for done, change in enumerate(diff.changes):
        block = f"**{change.kind.capitalize()}** {_code(change.name)}{_counters(change)}"
        if lines := _details(change):
            block += "\n\n" + _fenced(lines)
        if (room := room - len(block.encode()) - 2) < 0:
            blocks.append(f"And {len(diff.changes) - done:,} more; `skillbook diff` shows them.")
            break
        blocks.append(block)
    return "\n\n".join(blocks)


def _summary(changes: Sequence[DiffEntry]) -> str:
    words = {"voted": "voted on", "settings": "change of settings", "held": "held for review"}
    counts = Counter(change.kind for change in changes)
    return ", ".join(f"{number:,} {words.get(kind, kind)}" for kind, number in counts.items())


def _counters(change: DiffEntry) -> str:
    moves = {"helpful": change.helpful, "harmful": change.harmful}
    parts = [f"{name} {move:+}" for name, move in moves.items() if move]
    parts += [f"now {change.status}"] if change.status else []
    parts += [] if change.layer == PROJECT else [f"layer: {change.layer}"]
    return f" ({', '.join(parts)})" if parts else ""


def _details(change: DiffEntry) -> list[str]:
    reason = [f"# {one_line(change.reason)}"] if change.reason else []
    return [*reason, *change.diff.splitlines()]


def _fenced(lines: list[str]) -> str:
    shown = [line if len(line) <= _COLUMNS else line[:_COLUMNS] + " [cut]" for line in lines]
    if len(shown) > _LINES:
        shown[_LINES:] = [f"# and {len(shown) - _LINES:,} more lines"]
    text = "\n".join(shown)
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}diff\n{text}\n{fence}"


def _code(text: str) -> str:
    text = one_line(text)[:200].replace("`", "'")
    return f"`{text}`"
