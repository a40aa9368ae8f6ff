"""Import a file, a folder or a ZIP into the book as one commit."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from skillbook.curation.context import WriteContext
from skillbook.curation.operations.apply import without_secrets
from skillbook.curation.writer import PlanResult, Writer
from skillbook.domain import limits
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError
from skillbook.exchange.import_origin import ImportOrigin
from skillbook.exchange.import_plan import ImportPlan, Progress
from skillbook.exchange.readers.paths import read_path
from skillbook.store.history import safe_name
from skillbook.text.plural import count


def import_path(
    writer: Writer, path: Path, *, dry_run: bool = False, progress: Progress | None = None
) -> DeltaResult:
    """Each entry gets a result, and one that is invalid does not stop the others."""
    path = path.expanduser()
    file = without_secrets(safe_name(path.absolute().name)) or "a folder"
    origin = ImportOrigin(writer.store, path, file, writer.actor().namespace)
    entries = list(islice(read_path(path, origin.project), limits.DELTA_OPERATIONS + 1))
    if len(entries) > limits.DELTA_OPERATIONS:
        raise InvalidError(
            f"{path} has more than {limits.DELTA_OPERATIONS:,} entries, the limit for one import; "
            "split it"
        )

    def plan(context: WriteContext) -> PlanResult:
        context.repeats_personal = True
        results = ImportPlan(context, origin, entries).import_all(
            progress or (lambda done, total: None)
        )
        return PlanResult(results, _subject(results, file), independent=True)

    return writer.write("import", plan, dry_run=dry_run)


def _subject(results: Sequence[Result], file: str) -> str:
    applied, held = (sum(r.outcome == kind for r in results) for kind in ("applied", "held"))
    if any(r.op != "add" and r.outcome == "applied" for r in results):
        return f"Follow {count(applied, 'change')} in {file}"
    if not (applied or held):
        return f"Record more evidence from {file}"
    subject = f"Import {count(applied, 'skill')} from {file}"
    return f"{subject}, hold {held:,}" if held else subject
