"""tau-bench results: a list of `{task_id, trial, reward, traj}`."""

import math
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.traces.messages import add_message
from skillbook.learning.traces.outcome import Outcome
from skillbook.learning.traces.text import Record, mappings
from skillbook.learning.traces.transcript import Transcript


def is_run(record: Record) -> bool:
    return "traj" in record


def read_run(record: Record, path: Path) -> Run:
    transcript = Transcript(path, "tau-bench")
    for message in mappings(record["traj"]):
        add_message(transcript, message)
    # The task is the user's first message: `info` holds the answers, which the agent never saw.
    run_id = f"task-{record.get('task_id', path.stem)}-trial-{record.get('trial', 0)}"
    return transcript.run(run_id, _outcome(record.get("reward")))


def _outcome(reward: Any) -> Outcome:
    if reward is None:
        return Outcome()
    try:
        solved = math.isclose(float(reward), 1, abs_tol=1e-6)
    except (TypeError, ValueError, OverflowError):
        raise InvalidError(f"the reward {reward!r:.40} is no number. Use 0 or 1") from None
    return Outcome("success" if solved else "failed", "reward")
