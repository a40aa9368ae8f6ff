"""The playbook that an agent starts with: a line a lesson, best first, within a budget."""

from collections.abc import Container, Sequence
from typing import NamedTuple

from skillbook.delivery.lesson_text import lesson_line
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.recall.benefit import comes_at_calls
from skillbook.recall.context import precedence_note
from skillbook.store.catalog import Catalog
from skillbook.text.remember import REMEMBERED
from skillbook.text.tokens import count_tokens

PLAYBOOK_TOKENS = 1_600
LEARNED_TOKENS = 400
"""The part of it for what agents and models wrote and no person has approved.

With the tools' names and the lessons at calls, that keeps a session under about 1,000 tokens.
"""
LEARNED_TOKENS_FOR_SUBAGENT = 150
"""A session may start many. Each has a narrow task, and gets lessons at its own calls."""
MOST_TOKENS = 2_200
"""Pins may take this much. Codex cuts a hook's text at about 2,500, Claude Code at 10,000 bytes."""

_MOST_WEIGHED = 300  # Weighing reads a skill's records, and no budget holds so many lines.
# Stated as facts: agents distrust commands that arrive through a hook.
_PREFACE = "These lessons from earlier work hold in this project:"


class Playbook(NamedTuple):
    text: str
    listed: list[str]
    """The IDs of the lessons in the text."""
    known: list[str]
    """The IDs of those that were left out because the agent has them."""


class _Weighed(NamedTuple):
    skill: Skill
    is_learned: bool
    sightings: int
    last_seen: str


def playbook_for(
    catalog: Catalog,
    skills: Sequence[Skill],
    known: Container[Skill] = (),
    room: int = MOST_TOKENS,
    *,
    for_subagent: bool = False,
) -> Playbook:
    """`known` is what the agent has already, and `room` the tokens that even pins must fit in."""
    lines: dict[str, str] = {}
    note = precedence_note(skills)
    left_out, used = [], count_tokens(note)
    for_learned = LEARNED_TOKENS_FOR_SUBAGENT if for_subagent else LEARNED_TOKENS
    for skill, is_learned, *_ in _best_first(catalog, skills):
        if skill in known:
            left_out.append(skill.id)
            continue
        cost = count_tokens(line := lesson_line(skill) + "\n")
        is_learned &= not skill.pinned
        most = room if _is_standing(skill) and not is_learned else min(room, PLAYBOOK_TOKENS)
        if used + cost <= most and cost * is_learned <= for_learned:
            lines[skill.id] = line
            used += cost
            for_learned -= cost * is_learned
    more = len(skills) - len(lines) - len(left_out)
    rest = f"The book has {more:,} more, which search_skills finds." if more else ""
    text = f"{_PREFACE}\n{''.join(lines.values())}{note}{rest}".strip() if lines else ""
    return Playbook(text, list(lines), left_out)


def _best_first(catalog: Catalog, skills: Sequence[Skill]) -> list[_Weighed]:
    """Of equal worth, first what was taught most often, then what no call brings, then the new."""
    best = sorted(skills, key=lambda skill: (_worth(skill), skill.id), reverse=True)
    weighed = [_weighed(catalog, skill) for skill in best[:_MOST_WEIGHED]]
    return sorted(
        weighed,
        key=lambda w: (_worth(w.skill), w.sightings, not comes_at_calls(w.skill), w.last_seen),
        reverse=True,
    )


def _worth(skill: Skill) -> tuple[bool, bool, bool, float, bool]:
    """A large included book must not crowd out what was learned here."""
    ours, verified = skill.layer in (PROJECT, PERSONAL), skill.status == "verified"
    return skill.pinned, _is_standing(skill), ours, skill.effectiveness, verified


def _weighed(catalog: Catalog, skill: Skill) -> _Weighed:
    entry = catalog.entries.get(skill.id)  # A folder that was just dropped in has no records.
    records = catalog.ledger.records(skill.id) if entry else []
    taught = [record for record in records if record.kind in ("origin", "recurrence")]
    origins = [record for record in taught if record.kind == "origin"]
    # An agent can set the tag too, but only `learn` reads it from what the person typed.
    dictated = REMEMBERED in skill.tags and any(r.get("source") == "learned" for r in origins)
    by_agent = not dictated and not all(record.by_person for record in origins)
    return _Weighed(
        skill,
        bool(entry and by_agent and not entry.derived.vouched_for),
        sum(len(record.get("runs", ())) or 1 for record in taught),
        max((record.at for record in taught), default=""),
    )


def _is_standing(skill: Skill) -> bool:
    return skill.pinned or ("always" in skill.trigger_line and {"always": True} in skill.when)
