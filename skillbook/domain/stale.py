"""A path or a script that a lesson names, and that is gone from one checkout of the project."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class StaleReference:
    name: str
    """As the lesson writes it."""
    kind: Literal["path", "script"]
    file: str
    """From the project's top: the path itself, or the file that defined the script."""
    new_name: str | None = None

    @property
    def subject(self) -> str:
        return f"`{self.name}`" + (f" in {self.file}" if self.kind == "script" else "")

    def __str__(self) -> str:
        fate = f"is now `{self.new_name}`" if self.new_name else "no longer exists"
        return " ".join(f"{self.subject} {fate}".split())
