"""Get groups and triggers for `refine` from the user's model, a batch at a time."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from skillbook.curation.refine.groups import Batches, WrittenGroups
from skillbook.curation.refine.run import RefineModel
from skillbook.curation.refine.triggers import WrittenTriggers
from skillbook.domain.skill import Skill
from skillbook.learning.llm.interface import BadReplyError, ModelError
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.role_models import ModelNames, RoleModels
from skillbook.learning.roles.combiner import write_groups
from skillbook.learning.roles.trigger_writer import write_triggers
from skillbook.store.store import Store
from skillbook.text.plural import count

_MOST_BATCHES = 5
_MOST_LESSONS = 100
_TOKENS_A_LESSON = 300


def refine_model(store: Store, names: ModelNames) -> RefineModel | None:
    """None without a model. Replies are kept, so that a dry run and the real one pay once."""
    models = RoleModels(store, names, UsageMeter())
    try:
        model = models.model("curator", ReplyCache(store.local_folder / "replies"))
    except ModelError as error:
        if names:
            raise
        # Nobody named this model for this run, and the rest of `refine` does without one.
        notes = [f"No triggers were written, and no lessons grouped: {error}"]
        return RefineModel(
            lambda _: WrittenGroups(), lambda skills: WrittenTriggers(notes=notes if skills else [])
        )
    return RefineModel(partial(_groups, model), partial(_triggers, model)) if model else None


def _groups(model: Model, batches: Batches) -> WrittenGroups:
    written = WrittenGroups()
    # The reply may have to say nearly all of a batch again.
    waiting = batches(min(model.spec.reply_tokens, model.spec.context_tokens // 4))
    for batch in islice(waiting, _MOST_BATCHES):
        try:
            written.groups += write_groups(model, batch)
        except ModelError as error:
            written.notes.append(f"The model did not group all the lessons: {error}")
            if not isinstance(error, BadReplyError):
                return written
    if next(waiting, None):
        written.notes.append("The model compared only the newest lessons and those near them.")
    return written


def _triggers(model: Model, skills: Sequence[Skill]) -> WrittenTriggers:
    written, asked = WrittenTriggers(), skills[:_MOST_LESSONS]
    size = max(1, min(model.spec.reply_tokens, model.spec.context_tokens // 3) // _TOKENS_A_LESSON)
    for start in range(0, len(asked), size):
        try:
            written.by_skill += write_triggers(model, asked[start : start + size])
        except ModelError as error:
            written.notes.append(f"The model did not write all the triggers: {error}")
            if not isinstance(error, BadReplyError):
                break
    if model.meter.usage != UsageMeter().usage:
        written.notes.append(f"Asking {model.spec} took {model.meter.usage}.")
    if left := len(skills) - len(written.by_skill):
        written.notes.append(f"No triggers were proposed for {count(left, 'lesson')}.")
    if len(skills) > len(asked):
        written.notes.append(f"One run asks about {_MOST_LESSONS} lessons. Run it again for more.")
    return written
