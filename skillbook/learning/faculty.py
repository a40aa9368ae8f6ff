"""Whoever does the learning: the model roles if a Reflector is named, else the built-in one."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from skillbook.curation.writer import Writer
from skillbook.learning.drafting import Drafting
from skillbook.learning.models.cast import Cast
from skillbook.learning.models.interface import BadReplyError, BudgetError, ModelError, SetupError
from skillbook.learning.models.receipts import Receipts
from skillbook.learning.parallel import in_order
from skillbook.learning.report import Unlearned
from skillbook.learning.roles.case import Case, Reflection, used_in
from skillbook.learning.roles.curator import Curator, Decision
from skillbook.learning.roles.neighbours import Neighbours
from skillbook.learning.roles.reflector import Reflector
from skillbook.learning.study import BUILT_IN, Harvest, Study, built_in_study, note_of


class Faculty:
    def __init__(
        self, writer: Writer, cast: Cast, receipts: Receipts, *, rounds: int, jobs: int
    ) -> None:
        self._writer, self._jobs = writer, jobs
        reflector = cast.model("reflector", receipts)
        curator = reflector and cast.model("curator", receipts)
        self.reflector_name = reflector.spec.label if reflector else BUILT_IN
        self._reflector = Reflector(reflector, rounds) if reflector else None
        self._curator = Curator(curator, writer.store.layout.config.templates) if curator else None
        self.stop: ModelError | None = None
        """Set by a failure that every further run would meet too."""

    def study(self, cases: Iterable[Case], harvest: Harvest, *, keep_task: bool = True) -> None:
        """Reflects on several runs at once, and curates them in turn, so the order is fixed."""
        reflector = self._reflector
        if not reflector:
            harvest.studies += (built_in_study(case.key, case.run, keep_task) for case in cases)
            return
        book = Neighbours(self._writer)
        drafting, skills = Drafting(harvest, book, keep_task), book.live

        def reflect(case: Case) -> tuple[Case, Reflection]:
            case = replace(case, used=case.used or used_in(case.run, skills))
            return case, reflector.reflect(case)

        for case, result in in_order(reflect, self._until_stopped(cases, harvest), self._jobs):
            try:
                case, reflection = result()
                drafting.take(case, reflection, self._decide(reflection, book))
            except ModelError as error:
                harvest.unlearned.append(_unlearned(case, error))
                if not isinstance(error, BadReplyError):
                    self.stop = self.stop or error
            else:
                note = note_of(case.key, case.run, self.reflector_name, keep_task)
                harvest.studies.append(Study(note))

    def _decide(self, reflection: Reflection, book: Neighbours) -> list[Decision]:
        if self._curator:
            return self._curator.decide(reflection.insights, book)
        return [Decision(insight) for insight in reflection.insights]

    def _until_stopped(self, cases: Iterable[Case], harvest: Harvest) -> Iterator[Case]:
        for case in cases:
            if self.stop:
                harvest.unlearned.append(_unlearned(case, self.stop))
            else:
                yield case


def _unlearned(case: Case, error: ModelError) -> Unlearned:
    """The book keeps no note of the run, so the next `learn` takes it up again."""
    match error:
        case BudgetError():
            return Unlearned("skipped", case.run.id, str(error), "budget")
        case SetupError():
            return Unlearned("failed", case.run.id, str(error), "model-setup")
        case BadReplyError():
            return Unlearned("failed", case.run.id, str(error), "bad-reply")
    return Unlearned("failed", case.run.id, str(error), "model-unavailable")
