"""The Generator does a task with the playbook: a model, a Python function or a command."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import Field, field_validator

from skillbook.domain.run import RunStatus
from skillbook.errors import InvalidError
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.process import refuse_if_missing, run_with_task
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.traces import parse_run
from skillbook.learning.traces.text import cleaned

TaskFields = dict[str, Any]
AgentFunction = Callable[[TaskFields, str], str | Mapping[str, Any]]

_INSTRUCTIONS = """\
Do the user's task. Follow the lessons of the playbook, if there is one, where they apply.
Reply with one JSON object: {"reasoning": "your working, in brief", "answer": "the final answer \
alone", "skills": ["the ID of each lesson that you used"]}"""


@dataclass(frozen=True, slots=True)
class GeneratorOutput:
    answer: str
    skills: list[str] = field(default_factory=list)
    """Texts that name the skills it used."""
    messages: list[Any] = field(default_factory=list)
    """How it got there, in the plain run format."""
    status: RunStatus | None = None
    """The agent's own word on how it went."""


Generator = Callable[[TaskFields, str], GeneratorOutput]


class _Answer(ReplySchema):
    reasoning: str = ""
    answer: str = Field(min_length=1)
    skills: list[str] = Field(default_factory=list)

    @field_validator("answer", mode="before")
    @classmethod
    def _as_text(cls, value: object) -> object:
        return json.dumps(value) if isinstance(value, bool | list | dict) else value


def model_generator(model: Model) -> Generator:
    def generate(task: TaskFields, playbook: str) -> GeneratorOutput:
        system = f"{_INSTRUCTIONS}\n\nPlaybook:\n{playbook}" if playbook else _INSTRUCTIONS
        reply = model.ask(system, [Message("user", task["task"])], _Answer)
        said = f"{reply.reasoning}\nAnswer: {reply.answer}"
        return GeneratorOutput(reply.answer, reply.skills, _saying(said))

    return generate


def function_generator(function: AgentFunction, meter: UsageMeter) -> Generator:
    def generate(task: TaskFields, playbook: str) -> GeneratorOutput:
        meter.start_call()
        return _work_from(function(task, playbook), meter)

    return generate


def command_generator(command: str, meter: UsageMeter, timeout: float) -> Generator:
    def generate(task: TaskFields, playbook: str) -> GeneratorOutput:
        meter.start_call()
        lessons = f"Follow these lessons where they apply:\n\n{playbook}\n\nTask:\n"
        prompt = f"{lessons if playbook else ''}{task['task']}\n"
        finished = run_with_task(command, prompt, {**task, "playbook": playbook}, timeout)
        refuse_if_missing(command, finished)
        status = "success" if finished.code == 0 else "failed"
        with suppress(ValueError):
            report = json.loads(finished.stdout)
            if isinstance(report, dict) and not {"answer", "messages"}.isdisjoint(report):
                return _work_from({"status": status, **report}, meter)
        answer = finished.stdout.strip()
        said = answer if finished.code == 0 else f"{answer}\n{finished.stderr}"
        messages = _saying(said)
        report = {"answer": answer, "skills": [finished.stderr], "messages": messages}
        return _work_from({**report, "status": status}, meter)

    return generate


def _saying(text: str) -> list[Any]:
    return [{"role": "assistant", "content": cleaned(text) or "(nothing)"}]


def _work_from(returned: object, meter: UsageMeter) -> GeneratorOutput:
    if isinstance(returned, str | int | float):
        returned = {"answer": returned}
    if not isinstance(returned, Mapping) or {"answer", "messages"}.isdisjoint(returned):
        raise InvalidError(
            f"the agent returned {str(returned)[:60]!r}; return the answer as text, or as "
            '{"answer": ..., "skills": [...], "messages": [...], "status": ...}'
        )
    answer = "" if returned.get("answer") is None else str(returned["answer"])
    messages = returned.get("messages") or _saying(answer)
    status = parse_run({"messages": messages, "status": returned.get("status")}).status
    skills = returned.get("skills") or []
    if isinstance(usage := returned.get("usage"), Mapping):
        meter.add(usage.get("input_tokens", 0), usage.get("output_tokens", 0), usage.get("cost"))
    named = [skills] if isinstance(skills, str) else list(map(str, skills))
    return GeneratorOutput(
        answer, named, messages, status if status in ("success", "failed") else None
    )
