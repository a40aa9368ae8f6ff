"""Put the Generator to work on tasks, score what it does, and keep the result."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from skillbook.domain.run import Run, Step, map_strings
from skillbook.domain.skill import Skill
from skillbook.errors import InvalidError
from skillbook.evaluation.functions import guarded, load_function, name_of
from skillbook.evaluation.scoring import (
    ScoreFunction,
    check_targets,
    needs_targets,
    scorer_for,
)
from skillbook.evaluation.tasks import Task
from skillbook.learning.llm.interface import BadReplyError
from skillbook.learning.llm.reply_cache import ReplyCache, fingerprint
from skillbook.learning.llm.role_models import RoleModels
from skillbook.learning.llm.spec import TIMEOUT
from skillbook.learning.parallel import in_order
from skillbook.learning.reflection import as_used, skills_named
from skillbook.learning.roles import generator as generators
from skillbook.learning.roles.generator import AgentFunction, Generator
from skillbook.learning.traces import parse_run
from skillbook.recall.context import Context, context_for
from skillbook.recall.search.ranking import Searcher
from skillbook.text.secrets import redact


@dataclass(frozen=True, slots=True, kw_only=True)
class TaskSetup:
    """How tasks are done and scored, in `adapt` and `evaluate` alike."""

    generator: str | AgentFunction | None = None
    """A model, `agent:COMMAND`, `python:FILE.py:FUNCTION` or a function of (task, playbook)."""
    score: str | ScoreFunction | None = None
    """`exact`, `numeric`, `command:COMMAND`, `python:...` or a function of (task, answer)."""
    budget: int = 4000
    """Tokens of playbook for each task."""
    jobs: int = 4
    timeout: float | None = None
    """Seconds for one reply, or one run of the agent's or the scorer's command."""


@dataclass(frozen=True, slots=True)
class Attempt:
    answer: str = ""
    score: float | None = None
    """None if nothing says how it went."""
    feedback: str = ""
    messages: list[Any] = field(default_factory=list)
    used: list[tuple[str, str]] = field(default_factory=list)
    error: str | None = None
    """Why a model gave no answer at all."""

    def as_run(self, task: Task) -> Run:
        status = None if self.score is None else "success" if self.score == 1 else "failed"
        record = {"id": task.id, "task": task.text, "status": status, "messages": self.messages}
        run = parse_run(record)
        asked = () if run.steps and run.steps[0].kind == "user" else (Step("user", task.text),)
        check = Step("tool", tool="check", result=self.feedback, failed=status == "failed")
        steps = (*asked, *run.steps, *([check] if self.feedback else ()))
        return replace(run, steps=steps, outcome_source=status and "score", format="adapt")


class TaskRunner:
    def __init__(self, setup: TaskSetup, role_models: RoleModels, searcher: Searcher) -> None:
        self.setup = setup
        self.reply_cache: ReplyCache | None = None
        self._meter, self._searcher = role_models.meter, searcher
        self._scorer = scorer_for(setup.score, setup.timeout or TIMEOUT)
        self._generate, name, self._is_model = _generator(setup, role_models)
        self.identity = fingerprint(name, name_of(setup.score), setup.budget)
        """Attempts that were kept under another identity say nothing about this one."""

    def check(self, tasks: Sequence[Task], *, must_score: bool) -> None:
        check_targets(tasks, self.setup.score)
        blind = self._is_model and needs_targets(self.setup.score)
        if unscored := [task for task in tasks if blind and task.target is None]:
            if must_score:
                raise _unscored(unscored[0])
            logging.getLogger("skillbook").warning(
                "%d of the tasks have no `target` and there is no --score, so the Reflector must "
                "guess whether their answers are right",
                len(unscored),
            )

    def playbook(self, task: Task, skills: Sequence[Skill]) -> Context:
        return context_for(task.text, skills, self.setup.budget, lambda: self._searcher)

    def attempts(
        self, tasks: Sequence[Task], skills: Sequence[Skill], occasion: object = None
    ) -> Iterator[tuple[int, Attempt]]:
        """Each with its task's index. Tasks with one playbook go together, for prompt caches.

        An attempt is kept under its `occasion` if there is one, and else under its lessons.
        """
        playbooks = [self.playbook(task, skills) for task in tasks]

        def work(index: int) -> Attempt:
            # IDs are left out because a trial of a delta gives its new lessons other ones.
            lessons = sorted(skill.body for skill in playbooks[index].skills)
            return self.attempt(tasks[index], playbooks[index], occasion or lessons)

        order = sorted(range(len(tasks)), key=lambda index: playbooks[index])
        for index, result in in_order(work, order, self.setup.jobs):
            yield index, result()

    def scores(self, tasks: Sequence[Task], skills: Sequence[Skill]) -> list[float]:
        attempts = dict(self.attempts(tasks, skills))
        return [score_of(task, attempts[index]) for index, task in enumerate(tasks)]

    def attempt(self, task: Task, playbook: Context, occasion: object) -> Attempt:
        key = fingerprint(task.id, task.key, occasion)
        if self.reply_cache and (kept := self.reply_cache.get(key)):
            self._meter.count_reuse()
            return Attempt(**kept)
        attempt = self._made(task, playbook)
        # A training task that got no answer is tried again at the next start.
        if self.reply_cache and not (attempt.error and isinstance(occasion, str)):
            attempt = Attempt(**map_strings(asdict(attempt), redact))
            self.reply_cache.put(key, asdict(attempt))
        return attempt

    def _made(self, task: Task, playbook: Context) -> Attempt:
        try:
            work = self._generate(task.for_agent, str(playbook))
        except BadReplyError as error:
            return Attempt(score=0, error=str(error))
        mark = self._scorer(task, work.answer)
        own_score = None if work.status is None else float(work.status == "success")
        named = [*work.skills, *(str(m) for m in work.messages if m.get("role") == "assistant")]
        used = as_used(skills_named(named, playbook.skills))
        score, feedback = mark or (own_score, "")
        return Attempt(work.answer, score, feedback, work.messages, list(used))


def score_of(task: Task, attempt: Attempt) -> float:
    if attempt.score is None:
        raise _unscored(task)
    return attempt.score


def _unscored(task: Task) -> InvalidError:
    return InvalidError(f"task {task.id} cannot be scored; give it a target, or pass --score")


def _generator(setup: TaskSetup, role_models: RoleModels) -> tuple[Generator, str, bool]:
    given = setup.generator
    if callable(given):
        return (
            generators.function_generator(guarded(given), role_models.meter),
            name_of(given),
            False,
        )
    kind, _, rest = (given or "").partition(":")
    if kind == "python":
        function = guarded(load_function(rest))
        return generators.function_generator(function, role_models.meter), f"python:{rest}", False
    if kind == "agent" and rest.strip():
        return (
            generators.command_generator(rest, role_models.meter, setup.timeout or TIMEOUT),
            f"agent:{rest}",
            False,
        )
    if model := role_models.naming("generator", given).model("generator"):
        return generators.model_generator(model), str(model.spec), True
    raise InvalidError(
        "nothing is named to do the tasks; pass --model MODEL, --generator agent:COMMAND or "
        "--generator python:FILE.py:FUNCTION"
    )
