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
        "openai:NAME, anthropic:NAME, google:NAME, ollama:NAME, NAME@URL, claude, codex, gemini, "
        "command:COMMAND or none. Else SKILLBOOK_MODEL, else your settings or skillbook.toml.",
    ),
]
ReflectorOption = Annotated[
    str | None, _option("--reflector", "MODEL", "The Reflector's model, or builtin.")
]
CuratorOption = Annotated[str | None, _option("--curator", "MODEL", "The Curator's, or none.")]
JudgeOption = Annotated[
    str | None, _option("--judge", "MODEL", "Let this model settle holds that rest on likeness.")
]
RoundsOption = Annotated[int, _option("--rounds", "N", "Most rounds of reflection.", min=1)]
JobsOption = Annotated[int, _option("--jobs", "N", "Calls under way at once.", min=1, max=256)]
MaxCallsOption = Annotated[int | None, _option("--max-calls", "N", "Stop after N calls.", min=0)]
MaxTokensOption = Annotated[
    int | None, _option("--max-tokens", "N", "Stop after N tokens in all.", min=0)
]

TasksArgument = Annotated[
    Path, typer.Argument(metavar="TASKS", help="JSON Lines or CSV, with a task and a target.")
]
GeneratorOption = Annotated[
    str | None,
    _option(
        "--generator", "WHO", "Who does the tasks: MODEL, agent:COMMAND or python:FILE.py:FUNCTION."
    ),
]
ScoreOption = Annotated[
    str | None,
    _option(
        "--score",
        "HOW",
        "exact, numeric, command:COMMAND or python:FILE.py:FUNCTION. Else by the target, "
        "else by the agent's own status.",
    ),
]
BudgetOption = Annotated[int, _option("--budget", "N", "Tokens of playbook for a task.", min=1)]
TimeoutOption = Annotated[
    int | None, _option("--timeout", "SECONDS", "For one reply or command; else 600.", min=1)
]
