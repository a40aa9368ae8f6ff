"""Find what an agent may not do to a skill unless a person approves."""

import re
from collections import Counter

from skillbook.domain.actor import Actor, Audience
from skillbook.domain.edits import changes_between
from skillbook.domain.holds import HoldReason
from skillbook.domain.policy import Policy
from skillbook.domain.skill import Skill
from skillbook.store.catalog import CatalogEntry

_WORD = re.compile(r"[^\W\u2e80-\u9fff]+|[\u2e80-\u9fff]")
# Correcting a one-line lesson replaces a large share of it, and loses little.
_FEW_WORDS = 4


def check_new(skill: Skill, author: Actor) -> list[HoldReason]:
    if not author.is_agent:
        return []
    if skill.pinned:
        return _held("an agent asks to pin it")
    if not author.sees(Audience.of(skill)) and author.namespace is not None:
        return _held("an agent writes it for a scope that is not its own")
    return []


def check_change(
    old: CatalogEntry, new: Skill, author: Actor, policy: Policy, *, new_meaning: bool = False
) -> list[HoldReason]:
    """`new_meaning` is for a skill that supersedes the old one, so its words may all differ."""
    if not author.is_agent:
        return []
    was = old.skill
    if old.derived.written_by_person or was.pinned:
        whose = "a skill that a person wrote" if old.derived.written_by_person else "a pinned skill"
        only_triggers = changes_between(was, new).keys() == {"when"}
        return _held(f"an agent {'sets triggers for' if only_triggers else 'rewrites'} {whose}")
    if new.pinned or Audience.of(new) != Audience.of(was):
        return _held("an agent changes its pin or its scope")
    if was.stop and (new.when, new.stop) != (was.when, True):
        return _held("an agent changes which calls it stops")
    if (new.valid_from, new.valid_until) != (was.valid_from, was.valid_until):
        return _held("an agent changes the dates on which it is valid")
    old_text, new_text = was.lesson.text, new.lesson.text
    # Against the longest it has been, or many small cuts would add up to a large one.
    longest = max(old.derived.most_words, word_count(old_text))
    share = max(
        shrunk_share(longest, new_text), 0 if new_meaning else dropped_share(old_text, new_text)
    )
    return _held(f"an agent drops {share:.0%} of {was.name}") if share > policy.max_drop else []


def _held(message: str) -> list[HoldReason]:
    return [HoldReason("agent-limit", message)]


def word_count(text: str) -> int:
    return len(_WORD.findall(text))


def dropped_share(old: str, new: str) -> float:
    """The share of the old text's words that the new one lacks."""
    before = Counter(_WORD.findall(old.casefold()))
    lost = (before - Counter(_WORD.findall(new.casefold()))).total()
    swapped_a_few = lost <= _FEW_WORDS and word_count(new) >= before.total() - 1
    return 0.0 if swapped_a_few or not lost else lost / before.total()


def shrunk_share(old_words: int, new: str) -> float:
    """The share by which a text has become shorter, whatever its words."""
    return max(0.0, 1 - word_count(new) / old_words) if old_words else 0.0
