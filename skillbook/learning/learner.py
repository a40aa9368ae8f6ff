"""Reflect on runs, curate their lessons, and collect the operations that they call for."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillbook.curation.writer import Writer
from skillbook.learning.batch import LearningBatch, RunAnalysis, note_of
from skillbook.learning.builtin_reflector import BuiltInReflector
from skillbook.learning.llm.interface import BadReplyError, BudgetError, ModelError, SetupError
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.role_models import RoleModels
from skillbook.learning.operation_builder import OperationBuilder
from skillbook.learning.parallel import in_order
from skillbook.learning.reflection import Decision, Reflection, ReflectionInput, Reflector, used_in
from skillbook.learning.report import Unlearned
from skillbook.learning.roles.curator_view import CuratorView


class Learner:
    def __init__(
        self,
        writer: Writer,
        role_models: RoleModels,
        reply_cache: ReplyCache,
        *,
        rounds: int,
        jobs: int,
    ) -> None:
        self._writer = writer
        self._config = writer.store.layout.config
        model = role_models.model("reflector", reply_cache)
        self.uses_model = model is not None
        self._jobs = jobs if model else 1
        self.reflector: Reflector = BuiltInReflector()
        self._curator = None
        if model:  # The roles load only now, as they take time and memory.
            from skillbook.learning.roles.curator import Curator
            from skillbook.learning.roles.model_reflector import ModelReflector

            self.reflector = ModelReflector(model, rounds)
            if curator := role_models.model("curator", reply_cache):
                self._curator = Curator(curator, self._config.templates)
        self.stop: ModelError | None = None
        """Set by a failure that every further run would meet too."""

    def study(
        self, cases: Iterable[ReflectionInput], batch: LearningBatch, *, private: bool = False
    ) -> None:
        """Reflects on several runs at once, and curates them in turn, so the order is fixed.

        The task of a session or of a `private` run is not committed, unless the book asks for it.
        """
        book = CuratorView(self._writer)
        builder, skills = OperationBuilder(batch, book), book.live if self.uses_model else ()

        def reflect(case: ReflectionInput) -> Reflection | None:
            steps = [s for s in case.run.steps if not case.part or s.number >= case.part.new_from]
            return self.reflector.reflect(replace(case, used=case.used or used_in(steps, skills)))

        for case, result in in_order(reflect, self._until_stopped(cases, batch), self._jobs):
            keep_task = self._config.policy.keep_task_text or not (private or case.run.is_session)
            try:
                if (reflection := result()) is None:
                    reason = "it holds nothing new for the model to read"
                    batch.unlearned.append(Unlearned("skipped", case.run.id, reason, "nothing-new"))
                    continue
                builder.add(case, reflection, self._decide(reflection, book), keep_task)
            except ModelError as error:
                batch.unlearned.append(_unlearned(case, error))
                if not isinstance(error, BadReplyError):
                    self.stop = self.stop or error
            else:
                note = note_of(case, self.reflector.name, keep_task)
                batch.analyses.append(RunAnalysis(note, reflection.incidents))

    def _decide(self, reflection: Reflection, book: CuratorView) -> list[Decision]:
        if self._curator:
            return self._curator.decide(reflection.lessons, book)
        return [Decision(draft) for draft in reflection.lessons]

    def _until_stopped(
        self, cases: Iterable[ReflectionInput], batch: LearningBatch
    ) -> Iterator[ReflectionInput]:
        for case in cases:
            if self.stop:
                batch.unlearned.append(_unlearned(case, self.stop))
            else:
                yield case


def _unlearned(case: ReflectionInput, error: ModelError) -> Unlearned:
    """The book keeps no note of the run, so the next `learn` takes it up again."""
    match error:
        case BudgetError():
            return Unlearned("skipped", case.run.id, str(error), "budget")
        case SetupError():
            return Unlearned("failed", case.run.id, str(error), "model-setup")
        case BadReplyError():
            return Unlearned("failed", case.run.id, str(error), "bad-reply")
    return Unlearned("failed", case.run.id, str(error), "model-unavailable")
