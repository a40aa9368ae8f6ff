"""The commands that show skills: list, search, get and context."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    RefArgument,
    ValidAtOption,
    count,
    open_layers,
    say,
    say_json,
    warn,
)
from skillbook.domain.skill import PROJECT, Skill
from skillbook.domain.triggers import format_triggers
from skillbook.triggers.picking import MOST_SKILLS

if TYPE_CHECKING:
    from skillbook.triggers.query import TriggeredSkill

SectionOption = Annotated[
    str | None, typer.Option("--section", help="Show only the skills in this section.")
]
TagOption = Annotated[str | None, typer.Option("--tag", help="Show only the skills with this tag.")]
EffectivenessOption = Annotated[
    float | None,
    typer.Option(
        "--min-effectiveness",
        metavar="X",
        help="Show only skills that are at least this effective (-1 to 1).",
    ),
]


def list_skills(
    section: SectionOption = None,
    tag: TagOption = None,
    status: Annotated[
        str | None, typer.Option(help="Show only candidate, verified or disputed skills.")
    ] = None,
    state: Annotated[
        str, typer.Option(help="Show live, archived, rejected or all skills.")
    ] = "live",
    min_effectiveness: EffectivenessOption = None,
    as_of: AsOfOption = None,
    valid_at: ValidAtOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the skills."""
    skills = open_layers(book, agent, namespace, as_of).list(
        section=section,
        tag=tag,
        status=status,
        state=state,
        min_effectiveness=min_effectiveness,
        valid_at=valid_at,
    )
    _show(skills, as_json, "No skills were found.")


def search(
    query: Annotated[list[str], typer.Argument(help="A task, a question or an error message.")],
    limit: Annotated[int, typer.Option(min=0, help="Show at most this many skills.")] = 10,
    command: Annotated[
        bool, typer.Option("--command", help="The query is a command line, which is not run.")
    ] = False,
    edit: Annotated[bool, typer.Option("--edit", help="The query is a file to edit.")] = False,
    content: Annotated[
        str | None, typer.Option(metavar="TEXT", help="With --edit, the text that is written.")
    ] = None,
    error: Annotated[bool, typer.Option("--error", help="The query is a tool's output.")] = False,
    prompt: Annotated[bool, typer.Option("--prompt", help="The query is a prompt.")] = False,
    section: SectionOption = None,
    tag: TagOption = None,
    min_effectiveness: EffectivenessOption = None,
    as_of: AsOfOption = None,
    valid_at: ValidAtOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Find skills by meaning, identifier or error message.

    With --command, --edit, --error or --prompt, it shows instead the skills that the query
    triggers, three at most, as a hook would choose them.
    """
    opened, text = open_layers(book, agent, namespace, as_of), " ".join(query)
    if command or edit or error or prompt or content:
        filtered = section or tag or valid_at or min_effectiveness is not None
        if filtered or command + edit + error + prompt != 1:
            raise typer.BadParameter(
                "give one of --command, --edit, --error and --prompt, and no filter"
            )
        found = opened.triggered(
            limit=min(limit, MOST_SKILLS),
            command=text if command else None,
            edit=Path(text).expanduser().absolute() if edit else None,
            content=content,
            error=text if error else None,
            prompt=text if prompt else None,
        )
        _show_triggered(found, as_json)
        return
    skills = opened.search(
        text,
        limit,
        section=section,
        tag=tag,
        min_effectiveness=min_effectiveness,
        valid_at=valid_at,
    )
    _show(skills, as_json, "No skill matches that search.")


def get(
    ref: RefArgument,
    file: Annotated[
        str | None,
        typer.Argument(metavar="[FILE]", help="Print this file from the skill's folder."),
    ] = None,
    any_state: Annotated[
        bool,
        typer.Option("--all", help="Show the skill even if it is rejected, archived or expired."),
    ] = False,
    as_of: AsOfOption = None,
    valid_at: ValidAtOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a skill, or one of its files."""
    opened = open_layers(book, agent, namespace, as_of)
    skill = opened.get(ref, any_state=any_state, valid_at=valid_at)
    data = opened.get_file(ref, file, any_state=any_state, valid_at=valid_at) if file else None
    if as_json:
        say_json(skill.to_dict() | ({} if data is None else {"file": _file(file or "", data)}))
    elif data is None:
        description = "" if skill.description == skill.body.strip() else f"{skill.description}\n"
        say(f"{headline(skill)}\n{description}\n{skill.body}")
        _say_triggers(skill)
        if skill.files:
            say(f"\nFiles: {', '.join(skill.files)}")
    elif sys.stdout.isatty():
        say(data.decode(errors="replace").replace("\r\n", "\n"))
    else:
        sys.stdout.buffer.write(data)


def context(
    task: Annotated[list[str] | None, typer.Argument(help="What the agent is about to do.")] = None,
    budget: Annotated[
        int, typer.Option(metavar="TOKENS", min=0, help="Print at most this many tokens.")
    ] = 4000,
    as_of: AsOfOption = None,
    valid_at: ValidAtOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Print the playbook for a prompt, within a token budget."""
    opened = open_layers(book, agent, namespace, as_of)
    text = opened.context(" ".join(task or ()), budget, valid_at=valid_at)
    if as_json:
        say_json(text.to_dict())
        return
    if text:
        say(text)
    if not text.complete:
        shown = count(len(text.skills), "lesson")
        warn(f"The book is over {budget:,} tokens, so this shows only {shown}.")


def headline(skill: Skill) -> str:
    status = skill.status if skill.state == "live" else skill.state
    facts = [skill.section, status, *["pinned"] * skill.pinned, *["stops"] * skill.stop]
    facts += [] if skill.layer == PROJECT else [f"layer: {skill.layer}"]
    line = f"{skill.id}  {skill.name}  ({', '.join(facts)}, +{skill.helpful} -{skill.harmful})"
    return f"{line}  {skill.stale_note}".rstrip()


def _show(skills: Sequence[Skill], as_json: bool, if_none: str) -> None:
    if as_json:
        say_json({"skills": [skill.summary() for skill in skills]})
    elif skills:
        say("\n".join(f"{headline(s)}\n    {' '.join(s.description.split())}" for s in skills))
    else:
        warn(if_none)


def _show_triggered(found: Sequence["TriggeredSkill"], as_json: bool) -> None:
    if as_json:
        say_json({"skills": [one.to_dict() for one in found]})
        return
    for one in found:
        effect = "Stops the call on" if one.stops else "Fires on"
        origin = " (derived from its text)" * one.derived
        say(f"{headline(one.skill)}\n    {' '.join(one.skill.description.split())}")
        say(f"    {effect}: {format_triggers([one.trigger])}{origin}")
    if not found:
        warn("That triggers no skill.")


def _say_triggers(skill: Skill) -> None:
    from skillbook.triggers.derived import triggers_of

    derived = [trigger for trigger in triggers_of(skill) if trigger not in skill.when]
    lines = {"Triggers": skill.when, "Triggers derived from its text": derived}
    if text := "\n".join(f"{label}: {format_triggers(t)}" for label, t in lines.items() if t):
        say(f"\n{text}")


def _file(name: str, data: bytes) -> dict[str, str]:
    try:
        return {"path": name, "encoding": "utf-8", "content": data.decode()}
    except UnicodeDecodeError:
        import base64

        return {"path": name, "encoding": "base64", "content": base64.b64encode(data).decode()}
