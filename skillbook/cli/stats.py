"""The command that shows the book in figures."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    count,
    open_book,
    say,
    say_json,
)
from skillbook.cli.model_status import model_lines
from skillbook.domain.skill import Skill

if TYPE_CHECKING:
    from skillbook.recall.benefit import Benefit
    from skillbook.recall.stats import Stats

_BAR = 30


def stats(
    top: Annotated[
        int, typer.Option(min=0, help="Show this many of the best and worst skills.")
    ] = 5,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show whether the book is helping, its size and votes, and what it costs."""
    from skillbook.learning.llm.status import model_status

    opened = open_book(book, agent, namespace, as_of)
    figures, model = opened.stats(top=top), model_status(opened.path)
    if as_json:
        has_model = model.name or model.problem or model.in_all.calls
        say_json(figures.to_dict() | ({"model": model.to_dict()} if has_model else {}))
        return
    say("\n".join((*_totals(figures), *model_lines(model, label_width=8))))
    parts = {
        "Is it helping?": list(_benefit(figures.benefit, top)),
        "Sections": list(_sections(figures)),
        f"Votes by {figures.period} (+ helpful, - harmful)": list(_timeline(figures)),
        "Most effective": list(_ranked(figures.most_effective)),
        "Least effective": list(_ranked(figures.least_effective)),
    }
    for title, lines in parts.items():
        if lines:
            say(f"\n{title}\n" + "\n".join(f"  {line}".rstrip() for line in lines))


def _totals(figures: "Stats") -> Iterator[str]:
    def listed(counts: dict[str, int], *keys: str, form: str = ", {}") -> str:
        parts = [f"{counts[key]:,} {key}" for key in keys if counts.get(key)]
        return form.format(", ".join(parts)) if parts else ""

    skills, votes, runs = figures.skills, figures.votes, figures.runs
    kinds = listed(skills, "verified", "candidate", "disputed", "pinned", form=" ({})")
    yield f"Skills  {skills['live']:,} live{kinds}{listed(skills, 'archived', 'rejected')}"
    if "inbox" in skills:
        yield f"Inbox   {skills['inbox']:,} waiting"
    share = f"{figures.tokens / figures.budget:.0%} of the budget of {figures.budget:,}"
    remedy = "; `skillbook refine` trims it" if figures.tokens > figures.budget else ""
    yield f"Size    {count(figures.tokens, 'token')}, {share}{remedy}"
    undated = f" ({votes['undated']:,} imported or set by hand)" if votes["undated"] else ""
    yield f"Votes   {votes['helpful']:,} helpful, {votes['harmful']:,} harmful{undated}"
    yield f"Runs    {runs['total']:,} learned from{listed(runs, 'success', 'failed', form=' ({})')}"


def _benefit(benefit: "Benefit", top: int) -> Iterator[str]:
    yield f"Mistakes stopped      {benefit.stopped:,}"
    yield f"Lessons followed      {benefit.followed:,}"
    yield f"Lessons ignored       {benefit.ignored:,}"
    yield f"Corrections repeated  {benefit.repeated:,}"
    if names := benefit.never_fired:
        shown = ", ".join([*names[:top], "..."] if names[top:] else names)
        yield f"Never fired           {len(names):,} ({shown})"
    if benefit.sessions:
        mean, sessions = (
            benefit.tokens_added // benefit.sessions,
            count(benefit.sessions, "session"),
        )
        yield f"Tokens added          {mean:,} a session, in {sessions} on this machine"
    else:
        yield "Tokens added          none; no hook has run here, so see `skillbook doctor`"
    yield f"Tokens spent          {benefit.tokens_spent:,} on learning"


def _sections(figures: "Stats") -> Iterator[str]:
    width = max((len(size.section) for size in figures.sections), default=0)
    for size in figures.sections:
        bar = _bar("#", size.tokens, figures.sections[0].tokens)
        skills = f"{size.skills:>6,} skill{' ' if size.skills == 1 else 's'}"
        yield f"{size.section:<{width}} {skills} {size.tokens:>9,} tokens  {bar}"


def _timeline(figures: "Stats") -> Iterator[str]:
    most = max((votes.helpful + votes.harmful for votes in figures.timeline), default=0)
    for votes in figures.timeline:
        bar = _bar("+", votes.helpful, most) + _bar("-", votes.harmful, most)
        yield f"{votes.start} {_counters(votes.helpful, votes.harmful)}  {bar}"


def _ranked(skills: Sequence[Skill]) -> Iterator[str]:
    for skill in skills:
        yield f"{skill.effectiveness:+.2f} {_counters(skill.helpful, skill.harmful)}  {skill.name}"


def _counters(helpful: int, harmful: int) -> str:
    return f"{f'+{helpful}':>6} {f'-{harmful}':>5}"


def _bar(sign: str, value: int, most: int) -> str:
    return sign * -(-value * _BAR // most)
