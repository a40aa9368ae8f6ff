"""The SWE-bench `report.json` that lies beside a trajectory and holds its verdict."""

import json
from pathlib import Path

from skillbook.errors import InvalidError
from skillbook.learning.traces.outcome import Outcome, status_named
from skillbook.learning.traces.text import mapping

REPORT_NAME = "report.json"


def reported_outcome(trajectory: Path, instance: str) -> Outcome | None:
    names = (REPORT_NAME, "report.JSON", REPORT_NAME.upper())
    path = next(filter(Path.is_file, map(trajectory.with_name, names)), None)
    if path is None:
        return None
    try:
        report = mapping(json.loads(path.read_bytes()))
    except (OSError, ValueError) as error:
        raise InvalidError(f"{path} cannot be read ({error}). Correct or remove it") from None
    # The harness nests a verdict under the instance's ID, or lists the IDs of a whole batch.
    resolved = (mapping(report.get(instance)) or report).get("resolved")
    for key, verdict in (("resolved_ids", True), ("unresolved_ids", False)):
        if isinstance(report.get(key), list) and instance in report[key]:
            resolved = verdict
    status = status_named(resolved)
    return Outcome(status, REPORT_NAME) if status else None


def instance_named_by(trajectory: Path) -> str:
    cut = trajectory.name.lower().rfind(".traj")
    return trajectory.name[:cut] if cut > 0 else trajectory.stem
