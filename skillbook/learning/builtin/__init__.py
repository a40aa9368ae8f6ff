"""The reflector that needs no model: it learns from errors and from what cured them."""

from skillbook.learning.builtin.finder import find_incidents
from skillbook.learning.builtin.incident import DrawnLesson, Incident
from skillbook.learning.builtin.lessons import draw_lessons

__all__ = ["DrawnLesson", "Incident", "draw_lessons", "find_incidents"]
