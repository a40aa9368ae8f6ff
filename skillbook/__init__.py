"""Agents learn from finished work into a git-backed book of skills; people stay in charge.

The public API is the names in `__all__`, `skillbook.lint` and `skillbook.adapters`. Every other
module is private and may change. Each name loads on first use, so that hooks start quickly.
"""

TYPE_CHECKING = False  # Importing `typing` for this would slow every hook.
if TYPE_CHECKING:
    from skillbook.book import Book
    from skillbook.curation.purge.run import PurgeReport
    from skillbook.curation.refine.run import RefineReport
    from skillbook.curation.review.items import ReviewItem
    from skillbook.domain.lesson import Lesson
    from skillbook.domain.result import DeltaResult, MergeResult, Outcome, RequestResult, Result
    from skillbook.domain.run import Run, Step
    from skillbook.domain.skill import Skill
    from skillbook.domain.stale import StaleReference
    from skillbook.errors import (
        EmbedderError,
        GitError,
        InvalidError,
        NotFoundError,
        SkillbookError,
    )
    from skillbook.evaluation.adapt import Adaptation
    from skillbook.evaluation.evaluate import Answer, Evaluation
    from skillbook.evaluation.intervals import Estimate
    from skillbook.evaluation.runner import Attempt
    from skillbook.exchange.diff import BookDiff, DiffEntry
    from skillbook.exchange.exporting import Exported
    from skillbook.exchange.including import IncludedBook, IncludeReport
    from skillbook.learning.llm.meter import Usage
    from skillbook.learning.report import Discarded, LearnReport, Unlearned
    from skillbook.options import (
        AdaptOptions,
        AddOptions,
        ApproveOptions,
        EvaluateOptions,
        EventOptions,
        LearnOptions,
        RunOutcome,
        UpdateOptions,
        VoteKind,
    )
    from skillbook.progress.features import Feature, Features, FeatureStep
    from skillbook.progress.sessions import Blocked, Resume, Session, Sessions
    from skillbook.progress.state import State
    from skillbook.recall.benefit import Benefit
    from skillbook.recall.context import Context
    from skillbook.recall.provenance import Provenance
    from skillbook.recall.stats import RunNote, SectionSize, Stats, VotesIn
    from skillbook.store.history import LogEntry
    from skillbook.tasks.task import AgentTask
    from skillbook.tools.toolbox import Tools
    from skillbook.triggers.query import TriggeredSkill

__all__ = [
    "AdaptOptions",
    "Adaptation",
    "AddOptions",
    "AgentTask",
    "Answer",
    "ApproveOptions",
    "Attempt",
    "Benefit",
    "Blocked",
    "Book",
    "BookDiff",
    "Context",
    "DeltaResult",
    "DiffEntry",
    "Discarded",
    "EmbedderError",
    "Estimate",
    "EvaluateOptions",
    "Evaluation",
    "EventOptions",
    "Exported",
    "Feature",
    "FeatureStep",
    "Features",
    "GitError",
    "IncludeReport",
    "IncludedBook",
    "InvalidError",
    "LearnOptions",
    "LearnReport",
    "Lesson",
    "LogEntry",
    "MergeResult",
    "NotFoundError",
    "Outcome",
    "Provenance",
    "PurgeReport",
    "RefineReport",
    "RequestResult",
    "Result",
    "Resume",
    "ReviewItem",
    "Run",
    "RunNote",
    "RunOutcome",
    "SectionSize",
    "Session",
    "Sessions",
    "Skill",
    "SkillbookError",
    "StaleReference",
    "State",
    "Stats",
    "Step",
    "Tools",
    "TriggeredSkill",
    "Unlearned",
    "UpdateOptions",
    "Usage",
    "VoteKind",
    "VotesIn",
]

_NAMES_BY_MODULE = {
    "book": "Book",
    "curation.review.items": "ReviewItem",
    "curation.purge.run": "PurgeReport",
    "curation.refine.run": "RefineReport",
    "errors": "EmbedderError GitError InvalidError NotFoundError SkillbookError",
    "exchange.diff": "BookDiff DiffEntry",
    "exchange.exporting": "Exported",
    "exchange.including": "IncludedBook IncludeReport",
    "learning.llm.meter": "Usage",
    "learning.report": "Discarded LearnReport Unlearned",
    "evaluation.adapt": "Adaptation",
    "evaluation.runner": "Attempt",
    "evaluation.evaluate": "Answer Evaluation",
    "evaluation.intervals": "Estimate",
    "domain.lesson": "Lesson",
    "domain.result": "DeltaResult MergeResult Outcome RequestResult Result",
    "domain.run": "Run Step",
    "domain.skill": "Skill",
    "domain.stale": "StaleReference",
    "options": "AdaptOptions AddOptions ApproveOptions EvaluateOptions"
    " EventOptions LearnOptions RunOutcome UpdateOptions VoteKind",
    "progress.features": "Feature FeatureStep Features",
    "progress.sessions": "Blocked Resume Session Sessions",
    "progress.state": "State",
    "recall.benefit": "Benefit",
    "recall.context": "Context",
    "recall.provenance": "Provenance",
    "recall.stats": "RunNote SectionSize Stats VotesIn",
    "store.history": "LogEntry",
    "tasks.task": "AgentTask",
    "tools.toolbox": "Tools",
    "triggers.query": "TriggeredSkill",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    for module, names in _NAMES_BY_MODULE.items():
        if name in names.split():
            return getattr(import_module(f"skillbook.{module}"), name)
    raise AttributeError(f"module 'skillbook' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*globals(), *__all__]
