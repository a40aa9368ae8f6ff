"""The `feature` commands, which track features and their test steps."""

from typing import Annotated

import typer

from skillbook.cli.common import (
    AgentOption,
    AsOfOption,
    BookOption,
    JsonOption,
    NamespaceOption,
    finish,
    open_book,
    say,
    say_json,
    warn,
)
from skillbook.domain.naming import clip

app = typer.Typer(
    help="Track features and the test steps that each must pass.",
    no_args_is_help=True,
)

Id = Annotated[str, typer.Argument(metavar="ID", help="The feature's ID.")]
Category = Annotated[
    str | None, typer.Option(metavar="NAME", help="The feature's category, such as api or ui.")
]
Session = Annotated[
    str | None, typer.Option(metavar="ID", help="The session that the feature belongs to.")
]
Status = Annotated[str | None, typer.Option(metavar="pending|in-progress|blocked|completed")]
NewSteps = Annotated[
    list[str] | None,
    typer.Option("--step", metavar="TEXT", help="Add a test step. Repeat this to add more."),
]
Steps = Annotated[
    list[str], typer.Argument(metavar="STEP...", help="Each step's number or its text.")
]
Note = Annotated[
    str | None, typer.Option(metavar="TEXT", help="Record what you saw when you ran the steps.")
]


@app.command()
def add(
    id: Id,
    description: Annotated[str, typer.Argument(help="What the feature does.")],
    steps: NewSteps = None,
    category: Category = None,
    session: Session = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Add a feature, with the steps that test it."""
    features = open_book(book, agent, namespace).features
    result = features.add(id, description, category=category, session=session, steps=steps or ())
    finish(result, as_json)


@app.command()
def update(
    id: Id,
    description: Annotated[
        str | None, typer.Option(metavar="TEXT", help="What the feature does.")
    ] = None,
    steps: NewSteps = None,
    drop_step: Annotated[
        list[str] | None,
        typer.Option(metavar="STEP", help="Remove a test step. Agents cannot do this."),
    ] = None,
    category: Category = None,
    session: Session = None,
    status: Status = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Change the fields that you give, and keep the others."""
    result = open_book(book, agent, namespace).features.update(
        id,
        description=description,
        category=category,
        session=session,
        steps=steps or (),
        drop_steps=drop_step or (),
        status=status,
    )
    finish(result, as_json)


@app.command()
def verify(
    id: Id,
    steps: Steps,
    passed: Annotated[
        bool, typer.Option("--passed/--failed", help="Say whether the steps passed.")
    ] = True,
    note: Note = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Record that you ran test steps, and whether they passed."""
    features = open_book(book, agent, namespace).features
    finish(features.verify(id, steps, passed=passed, note=note), as_json)


@app.command()
def complete(
    id: Id,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Mark a feature completed, if every step has passed."""
    finish(open_book(book, agent, namespace).features.complete(id), as_json)


@app.command()
def get(
    id: Id,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Show a feature, its steps, and who verified each."""
    feature = open_book(book, agent, namespace, as_of).features.get(id)
    if as_json:
        say_json(feature.to_dict())
        return
    facts = {"category": feature.category, "session": feature.session}
    say("  ".join([feature.id, feature.status, *(f"{k}: {v}" for k, v in facts.items() if v)]))
    say(feature.description)
    for number, step in enumerate(feature.steps, 1):
        outcome = {True: "passed", False: "FAILED", None: "not run"}[step.passed]
        say(f"{number:>3}. {outcome:<7}  {step.text}")
        if step.verified_at:
            remark = f": {step.note}" if step.note else ""
            say(f"{'':14}{step.verified_by}, {step.verified_at[:10]}{remark}")


@app.command("list")
def list_features(
    session: Session = None,
    status: Status = None,
    category: Category = None,
    as_of: AsOfOption = None,
    book: BookOption = None,
    agent: AgentOption = None,
    namespace: NamespaceOption = None,
    as_json: JsonOption = False,
) -> None:
    """List features, the oldest first."""
    every = open_book(book, agent, namespace, as_of).features
    features = every.list(session=session, status=status, category=category)
    if as_json:
        say_json({"features": [feature.to_dict() for feature in features]})
        return
    width = max((len(feature.id) for feature in features), default=0)
    for f in features:
        passed = f"{len(f.steps) - len(f.open_steps)}/{len(f.steps)} passed"
        say(f"{f.id:<{width}}  {f.status:<11}  {passed:<12}  {clip(f.description, 60)}")
    if not features:
        warn("No feature matches. Add one with `skillbook feature add`.")
