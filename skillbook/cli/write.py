"""The commands that change the text of skills: add, update, combine, apply and commit."""

import json
import logging
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

import typer

from skillbook.book import Book
from skillbook.cli import trigger_options as triggers
from skillbook.cli.common import (
    AgentOption,
    BookOption,
    DryRunOption,
    JsonOption,
    NamespaceOption,
    ReasonOption,
    RefArgument,
    finish,
    open_book,
    open_layers,
    read_input,
    read_text,
    warn_if_shared,
)
from skillbook.domain import limits
from skillbook.errors import InvalidError, NotFoundError
from skillbook.store.locate import find_book, find_book_or_personal


def _text_option(*names: str, help: str) -> Any:
    return typer.Option(*names, metavar="TEXT", help=help)


TextArgument = Annotated[
    str | None, typer.Argument(help="The lesson's text, or - to read it from standard input.")
]
FileOption = Annotated[Path | None, typer.Option("--file", help="Read the lesson from a file.")]
ErrorPattern = Annotated[
    str | None,
    _text_option("--error-pattern", help="Describe the mistake or error that the lesson prevents."),
]
CorrectApproach = Annotated[
    str | None, _text_option("--correct-approach", help="Describe what to do instead.")
]
Tags = Annotated[
    list[str] | None,
    _text_option("--tag", "--tags", help="Tag the skill with a subject. Repeat this to add more."),
]
Section = Annotated[
    str | None,
    _text_option("--section", help="Put the skill in this section, such as pitfalls or checks."),
]
Name = Annotated[str | None, _text_option("--name", help="Name the skill and its folder.")]
Description = Annotated[
    str | None,
    _text_option("--description", help="Say what the skill is about and when to use it."),
]
Scope = Annotated[
    str | None,
    _text_option("--scope", help="Choose who sees it: global, agent-shared or agent-private."),
]
Owner = Annotated[
    str | None, _text_option("--owner", help="The agent that a private skill is for.")
]
ValidFrom = Annotated[
    str | None,
    typer.Option("--valid-from", metavar="DATE", help="Apply the skill from this day on."),
]
ValidUntil = Annotated[
    str | None,
    typer.Option("--valid-until", metavar="DATE", help="Let the skill expire after this day."),
]
Pinned = Annotated[
    bool | None,
    typer.Option("--pin/--unpin", help="A pinned skill goes into the playbook before the others."),
]

_WHOLE_SKILL = re.compile(r"\s*---[ \t\r]*\n(?:(?!---).*\n)*?description:")
_FIELDS = (
    *("error_pattern", "correct_approach", "tags", "section", "name", "description", "scope"),
    *("owner", "valid_from", "valid_until", "pinned", "reason"),
)


def add(
    ctx: typer.Context,
    text: TextArgument = None,
    file: FileOption = None,
    error_pattern: ErrorPattern = None,
    correct_approach: CorrectApproach = None,
    tags: Tags = None,
    section: Section = None,
    name: Name = None,
    description: Description = None,
    scope: Scope = None,
    owner: Owner = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    pinned: Pinned = None,
    on_command: triggers.OnCommand = None,
    on_edit: triggers.OnEdit = None,
    on_error: triggers.OnError = None,
    on_prompt: triggers.OnPrompt = None,
    with_text: triggers.With = None,
    without_text: triggers.Without = None,
    existing: triggers.Existing = False,
    always: triggers.Always = False,
    when: triggers.When = None,
    stop: triggers.Stop = None,
    supersedes: Annotated[
        str | None,
        typer.Option(
            metavar="REF",
            help="Replace this skill, which is archived. Its votes do not carry over.",
        ),
    ] = None,
    personal: Annotated[
        bool,
        typer.Option("--personal", help="Keep it in your own book, which all your projects read."),
    ] = False,
    machine: Annotated[
        bool,
        typer.Option("--machine", help="Keep it in your own book, for this machine alone."),
    ] = False,
    reason: ReasonOption = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a lesson to the book as a new skill."""
    if text is None and file is None and correct_approach is None:
        raise typer.BadParameter("give the lesson as TEXT, or with --file")
    op = {
        "op": "supersede" if supersedes else "add",
        "skill": supersedes,
        **_fields(ctx, text, file),
    }
    if personal or machine:
        op["about"] = "machine" if machine else "person"
    with _book_to_add_to(book, personal or machine, dry_run) as path:
        opened = open_book(path, agent, namespace)
        if not (personal or machine):
            warn_if_shared(book, opened)
        result = opened.apply([op], dry_run=dry_run)
    finish(result, as_json, dry_run=dry_run)


@contextmanager
def _book_to_add_to(named: Path | None, personal: bool, dry_run: bool) -> Iterator[Path]:
    """A personal lesson needs no project, and a dry run makes no personal book."""
    with ExitStack() as stack:
        try:
            path = find_book_or_personal(named) if personal else find_book(named)
        except NotFoundError:
            if not personal or named or os.environ.get("SKILLBOOK_BOOK"):
                raise
            scratch = stack.enter_context(TemporaryDirectory()) if dry_run else None
            path = Book.init(scratch, personal=not dry_run).path
        yield path


def update(
    ctx: typer.Context,
    ref: RefArgument,
    text: TextArgument = None,
    file: FileOption = None,
    body: Annotated[
        str | None, _text_option("--body", help="Replace the whole body, including its headings.")
    ] = None,
    layer: Annotated[
        Literal["project", "personal"] | None,
        typer.Option(case_sensitive=False, help="Move the skill to this book, with its evidence."),
    ] = None,
    error_pattern: ErrorPattern = None,
    correct_approach: CorrectApproach = None,
    tags: Tags = None,
    section: Section = None,
    name: Name = None,
    description: Description = None,
    scope: Scope = None,
    owner: Owner = None,
    valid_from: ValidFrom = None,
    valid_until: ValidUntil = None,
    pinned: Pinned = None,
    on_command: triggers.OnCommand = None,
    on_edit: triggers.OnEdit = None,
    on_error: triggers.OnError = None,
    on_prompt: triggers.OnPrompt = None,
    with_text: triggers.With = None,
    without_text: triggers.Without = None,
    existing: triggers.Existing = False,
    always: triggers.Always = False,
    when: triggers.When = None,
    stop: triggers.Stop = None,
    no_triggers: triggers.NoTriggers = False,
    reason: ReasonOption = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change a skill, keeping its ID and its votes.

    If you give any triggers, they replace all of its old ones.
    """
    op = {"op": "update", "skill": ref, "body": body, "layer": layer, **_fields(ctx, text, file)}
    if namespace and scope and scope.lower() != "global":
        op["namespace"] = namespace
    result = open_layers(book, agent, namespace).apply([op], dry_run=dry_run)
    finish(result, as_json, dry_run=dry_run)


def combine(
    refs: Annotated[
        list[str],
        typer.Argument(metavar="REF REF...", help="The skills' IDs or names. The first one stays."),
    ],
    text: Annotated[
        str | None,
        _text_option(
            "--text",
            help="Replace the first skill's text with this. Give - to read standard input.",
        ),
    ] = None,
    file: FileOption = None,
    name: Name = None,
    description: Description = None,
    reason: ReasonOption = None,
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Make one skill out of several that say the same thing.

    The first skill gets the votes, runs, tags and triggers of all, and the others are archived. It
    keeps its text unless you give another. You are told of each command, path, flag and number
    that the text then lacks.
    """
    if len(refs) < 2:
        raise typer.BadParameter("name at least two skills")
    fields = {"content": _lesson(text, file), "name": name, "description": description}
    op = {"op": "combine", "skills": refs, "reason": reason, **fields}
    finish(open_book(book, agent, namespace).apply([op], dry_run=dry_run), as_json, dry_run=dry_run)


def apply(
    file: Annotated[
        Path, typer.Argument(help="A JSON file of operations, or - to read standard input.")
    ],
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Apply a list of operations as one commit."""
    from skillbook.domain.delta_parsing import without_repeated_keys

    opened = open_book(book, agent, namespace)
    data = read_input(file, limits.DELTA_FILE_BYTES, "64 MB limit for a delta's file")
    try:
        result = opened.apply(
            json.loads(data, object_pairs_hook=without_repeated_keys), dry_run=dry_run
        )
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"{file} is not JSON ({error}); correct the file") from None
    except InvalidError as error:
        raise InvalidError(f"{file}: {error}") from None
    finish(result, as_json, dry_run=dry_run)


def commit(
    dry_run: DryRunOption = False,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Check and commit the skill files that you edited or deleted."""
    # A file that gets an error of its own needs no warning that says the same.
    logger, left_out = logging.getLogger("skillbook"), dict[str, str]()

    def defer(record: logging.LogRecord) -> bool:
        if path := getattr(record, "left_out", None):
            left_out[path] = record.getMessage()
        return not path

    logger.addFilter(defer)
    try:
        result = open_book(book, agent, namespace).commit(dry_run=dry_run)
    finally:
        logger.removeFilter(defer)
    for path, message in left_out.items():
        if not any((r.reason or "").startswith(f"{path} ") for r in result.results):
            logger.warning("%s", message)
    finish(result, as_json, dry_run=dry_run)


def _lesson(text: str | None, file: Path | None) -> str | None:
    if file and text is not None:
        raise typer.BadParameter("give the lesson as TEXT or with --file, not both")
    content = read_text(file or Path("-")) if file or text == "-" else text
    if text and len(text.split()) == 1 and text != "-" and os.path.isfile(text):
        raise typer.BadParameter(f"{text} is a file; read the lesson from it with --file")
    return content


def _fields(ctx: typer.Context, text: str | None, file: Path | None) -> dict[str, Any]:
    content = _lesson(text, file)
    if content and _WHOLE_SKILL.match(content):
        remedy = (
            "edit the skill's own SKILL.md and run `skillbook commit`"
            if "ref" in ctx.params
            else "bring it in with `skillbook import`"
        )
        raise InvalidError(
            f"{file or 'the text'} is a whole SKILL.md, with frontmatter; {remedy}, "
            "or give only the text below the frontmatter"
        )
    fields = {key: ctx.params[key] for key in _FIELDS} | triggers.trigger_fields(ctx.params)
    return fields | {"content": content, "tags": list(fields["tags"]) if fields["tags"] else None}
