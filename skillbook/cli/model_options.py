"""The options that `learn`, `adapt` and `eval` share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(name: str, metavar: str, text: str, **more: Any) -> Any:
    return typer.Option(name, metavar=metavar, help=text, **more)


ModelOption = Annotated[
    str | None,
    _option(
        "--model",
        "MODEL",
        "Use this model: claude, codex, gemini, openai:NAME, anthropic:NAME, google:NAME, "
        "ollama:NAME, NAME@URL, command:COMMAND or none. The default comes from SKILLBOOK_MODEL, "
        "your settings or skillbook.toml.",
    ),
]
ReflectorOption = Annotated[
    str | None, _option("--reflector", "MODEL", "Draw lessons with this model, or with `builtin`.")
]
CuratorOption = Annotated[
    str | None,
    _option(
        "--curator",
        "MODEL",
        "Compare new lessons with the book using this model. Give `none` to skip that.",
    ),
]
JudgeOption = Annotated[
    str | None,
    _option(
        "--judge",
        "MODEL",
        "Let this model decide on lessons that resemble a rejected or live one. Give "
        "`none` to leave them to a person.",
    ),
]
RoundsOption = Annotated[
    int, _option("--rounds", "N", "Ask the Reflector about one run at most N times.", min=1)
]
JobsOption = Annotated[
    int, _option("--jobs", "N", "Make up to N calls at the same time.", min=1, max=256)
]
MaxCallsOption = Annotated[int | None, _option("--max-calls", "N", "Stop after N calls.", min=0)]
MaxTokensOption = Annotated[
    int | None, _option("--max-tokens", "N", "Stop after N tokens in all.", min=0)
]

TasksArgument = Annotated[
    Path, typer.Argument(metavar="TASKS", help="A JSON Lines or CSV file of tasks and targets.")
]
GeneratorOption = Annotated[
    str | None,
    _option(
        "--generator", "WHO", "Do the tasks with a MODEL, agent:COMMAND or python:FILE.py:FUNCTION."
    ),
]
ScoreOption = Annotated[
    str | None,
    _option(
        "--score",
        "HOW",
        "Score answers by exact, numeric, command:COMMAND or python:FILE.py:FUNCTION. By default "
        "an answer is compared with its target, or else the agent's own status counts.",
    ),
]
BudgetOption = Annotated[
    int, _option("--budget", "N", "Give each task at most N tokens of playbook.", min=1)
]
TimeoutOption = Annotated[
    int | None,
    _option(
        "--timeout", "SECONDS", "Wait this long for one reply or command (600 by default).", min=1
    ),
]
