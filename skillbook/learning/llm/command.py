"""The back ends that pipe the prompt to a program: any command, or an agent's command line."""

import shutil
import tempfile
from pathlib import Path

from skillbook.learning.llm import refusals
from skillbook.learning.llm.interface import (
    ModelError,
    Prompt,
    PromptTooLongError,
    Reply,
    SetupError,
    UnavailableError,
)
from skillbook.learning.llm.presets import PRESETS
from skillbook.learning.llm.process import NO_HOOKS, FinishedProcess, refuse_if_missing, run_command
from skillbook.learning.llm.spec import ModelSpec
from skillbook.text.secrets import redact


class CommandBackend:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec = spec

    def complete(self, prompt: Prompt) -> Reply:
        finished = run_command(self._spec.name, _as_text(prompt), self._spec.timeout, NO_HOOKS)
        refuse_if_missing(self._spec.name, finished)
        if finished.code == 0:
            return Reply(finished.stdout)
        said = _how_it_ended(finished)
        if refusals.BAD_LOGIN.search(said):
            raise SetupError(f"the model's command was refused: {said}; check its login or its key")
        raise UnavailableError(said)


class AgentBackend:
    def __init__(self, spec: ModelSpec) -> None:
        self._spec, self._preset = spec, PRESETS[spec.provider]
        program = shutil.which(self._preset.program)
        if not program:
            raise SetupError(
                f"`{self._preset.program}` is not on the PATH; install it, or name another model"
            )
        self._program = program

    def complete(self, prompt: Prompt) -> Reply:
        # An empty folder has no project instructions, settings or files to read.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as empty:
            answer = self._preset.ask(self._program, self._spec, _as_text(prompt), Path(empty))
        if answer.error or answer.finished.code != 0:
            raise self._error(answer.error or _how_it_ended(answer.finished), answer.status)
        return answer.reply

    def _error(self, words: str, status: int | None) -> ModelError:
        spec, said = self._spec, " ".join(redact(words).split())[:350].rstrip(".")
        if refusals.NO_QUOTA.search(words):
            return SetupError(f"{spec} has no quota left ({said}); wait, or check its billing")
        if status in (401, 403) or refusals.BAD_LOGIN.search(words):
            return SetupError(
                f"{spec} is logged out, or its key is refused ({said}); "
                f"{self._preset.how_to_log_in}, or correct its key"
            )
        if status == 404:
            return SetupError(f"{spec} cannot be used ({said}); check the model's name")
        if status == 413 or (status != 429 and refusals.TOO_LONG.search(words)):
            return PromptTooLongError(f"the prompt is too long for {spec} ({said})")
        return UnavailableError(said)


def _as_text(prompt: Prompt) -> str:
    turns = (text if role == "user" else f"You replied:\n{text}" for role, text in prompt.messages)
    return "\n\n".join((prompt.system, *turns)) + "\n"


def _how_it_ended(finished: FinishedProcess) -> str:
    if finished.code is None:
        return finished.last_words
    return f"it exited with status {finished.code} ({finished.last_words})"
