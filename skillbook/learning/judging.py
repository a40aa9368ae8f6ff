"""Put the gate's comparisons to the user's model, and pay for each of them once."""

import logging
from collections.abc import Sequence
from contextlib import suppress

from skillbook.curation.gate.rulings import Comparison, Judge, Ruling
from skillbook.errors import SkillbookError
from skillbook.learning.llm.interface import BadReplyError, BudgetError
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.reply_cache import ReplyCache, fingerprint
from skillbook.learning.llm.role_models import RoleModels
from skillbook.learning.llm.settings import choose, names_a_judge
from skillbook.learning.llm.spending import charged_to_hooks, hook_tokens_left
from skillbook.store.store import Store


class ModelJudge:
    """The model is set up only when there is something to ask, and its faults become rulings."""

    def __init__(self, role_models: RoleModels) -> None:
        self._role_models = role_models
        self._kept = ReplyCache(role_models.store.local_folder / "replies")
        self.is_named = names_a_judge(role_models.flags, role_models.store.layout.config.models)
        """It was chosen as the judge, and is not just the user's model."""

    def __call__(self, comparisons: Sequence[Comparison]) -> dict[Comparison, Ruling]:
        rulings: dict[Comparison, Ruling] = {}
        try:
            self._ask(comparisons, rulings)
        except SkillbookError as error:
            logging.getLogger("skillbook").warning("The judge gave no ruling: %s", error)
            # The reason is committed, and an error can name this machine's paths and servers.
            why = "its budget is spent" if isinstance(error, BudgetError) else "it failed"
            return dict.fromkeys(comparisons, Ruling(None, reason=why)) | rulings
        return rulings

    def _ask(self, comparisons: Sequence[Comparison], rulings: dict[Comparison, Ruling]) -> None:
        from skillbook.learning.roles.judge import INSTRUCTIONS, compare, in_batches

        model = self._role_models.model("judge")
        assert model
        keys = {each: fingerprint(str(model.spec), INSTRUCTIONS, each) for each in comparisons}
        for comparison, key in keys.items():
            if kept := self._kept.get(key):
                model.meter.count_reuse()
                rulings[comparison] = Ruling(*kept)
        for batch in in_batches([each for each in keys if each not in rulings], model.spec):
            try:
                rulings.update(zip(batch, compare(model, batch), strict=True))
            except BadReplyError as error:
                logging.getLogger("skillbook").warning("The judge gave no ruling: %s", error)
                rulings.update(dict.fromkeys(batch, Ruling(None, reason="its reply was unusable")))
                continue
            with suppress(OSError):  # That only costs a second call.
                for comparison in batch:
                    self._kept.put(keys[comparison], rulings[comparison])


def judge_for_learning(role_models: RoleModels) -> ModelJudge | None:
    """A judge that was named and cannot be set up is an error, before anything is spent."""
    store = role_models.store
    if not choose("judge", role_models.flags, store.layout.config.models, store.root):
        return None
    judge = ModelJudge(role_models)
    if judge.is_named:
        role_models.model("judge")
    return judge


def judge_for_proposals(store: Store) -> Judge | None:
    """Nobody watches what an agent's proposals cost, so they count against the hooks' cap."""

    def judge(comparisons: Sequence[Comparison]) -> dict[Comparison, Ruling]:
        try:
            left = hook_tokens_left()
            model_judge = ModelJudge(RoleModels(store, None, UsageMeter(max_tokens=left)))
        except SkillbookError as error:
            logging.getLogger("skillbook").warning("The judge gave no ruling: %s", error)
            return dict.fromkeys(comparisons, Ruling(None, reason="it failed"))
        with charged_to_hooks():
            return model_judge(comparisons)

    try:
        return judge if choose("judge", {}, store.layout.config.models, store.root) else None
    except SkillbookError:  # A setting is broken, which the judge reports if it is needed.
        return judge
