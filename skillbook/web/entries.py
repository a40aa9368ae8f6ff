"""What the page says of an inbox entry that is about several lessons."""

from typing import NamedTuple

from skillbook.curation.refine.groups import lacks_most_words
from skillbook.curation.review.items import ReviewItem
from skillbook.domain.skill import Skill
from skillbook.text.specifics import dropped_specifics


class GroupMember(NamedTuple):
    skill: Skill
    dropped: list[str]
    """Its code, paths and numbers that the combined text lacks."""
    mostly_lacking: bool


def members(item: ReviewItem) -> list[GroupMember]:
    """The lessons that a combine would make one."""
    if not (item.op == "combine" and item.skill and item.proposed):
        return []
    text = item.proposed.lesson.text
    return [
        GroupMember(s, dropped_specifics([s.lesson.text], text), lacks_most_words(text, s))
        for s in (item.skill, *item.others)
    ]


def other_versions(item: ReviewItem) -> str:
    """Of the lessons that a verdict may archive, which the entry's own version leaves out."""
    rivals = (item.older, item.newer) if item.op == "archive" else (item.older,)
    return "-".join(skill.version for skill in (*rivals, *item.others) if skill)
