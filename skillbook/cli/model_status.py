"""The lines on the model and its cost that `doctor` and `stats` share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillbook.learning.llm.status import ModelStatus

ORIGINS = {
    "environment": "set in the environment",
    "user-for-book": "your choice for this book",
    "book": "set in skillbook.toml",
    "user": "your choice for all books",
}


def model_lines(status: "ModelStatus", label_width: int) -> Iterator[str]:
    rows = {"Model": "none; `skillbook install AGENT --model NAME` sets one"}
    if status.name:
        rows["Model"] = f"{status.name} ({ORIGINS[str(status.origin)]})"
        rows["Cap"] = (
            f"{status.daily_tokens:,} tokens a day for hooks, which have used "
            f"{status.hook_tokens_today:,} today in all your books"
        )
    if status.problem:
        rows["Model"] = (
            f"{status.name or 'the setting'} cannot be used; `skillbook doctor` says why"
        )
    if status.name or status.in_all.calls:
        today = status.today if status.today.calls else "nothing"
        in_all = status.in_all if status.in_all.calls else "nothing"
        rows["Spent"] = f"{today} today; {in_all} in all"
    return (f"{label:<{label_width}}{text}" for label, text in rows.items())
