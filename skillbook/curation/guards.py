"""What an agent may not do to a skill without a person's say."""

from skillbook.curation.loss import dropped_share, shrunk_share, word_count
from skillbook.domain.actor import Actor, Audience
from skillbook.domain.policy import Policy
from skillbook.domain.skill import Skill
from skillbook.store.catalog import CatalogEntry


def doubt_about_new(skill: Skill, author: Actor) -> str | None:
    if not author.is_agent:
        return None
    if skill.pinned:
        return "an agent asks to pin it"
    if not author.sees(Audience.of(skill)) and author.namespace is not None:
        return "an agent writes it for a scope that is not its own"
    return None


def doubt_about_change(
    old: CatalogEntry, new: Skill, author: Actor, policy: Policy, *, new_meaning: bool = False
) -> str | None:
    """`new_meaning` is for a skill that supersedes the old one, so its words may all differ."""
    if not author.is_agent:
        return None
    was = old.skill
    if old.standing.persons_own or was.pinned:
        whose = "a skill that a person wrote" if old.standing.persons_own else "a pinned skill"
        return f"an agent rewrites {whose}"
    if new.pinned or Audience.of(new) != Audience.of(was):
        return "an agent changes its pin or its scope"
    if (new.valid_from, new.valid_until) != (was.valid_from, was.valid_until):
        return "an agent changes the dates on which it holds"
    old_text, new_text = was.lesson.text, new.lesson.text
    # Against the longest it has been, or many small cuts would add up to a large one.
    longest = max(old.standing.most_words, word_count(old_text))
    share = max(
        shrunk_share(longest, new_text), 0 if new_meaning else dropped_share(old_text, new_text)
    )
    return f"an agent drops {share:.0%} of {was.name}" if share > policy.max_drop else None
