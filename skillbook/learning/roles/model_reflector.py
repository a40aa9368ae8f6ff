"""The Reflector role. A session is read as a digest, and a run with an outcome in full."""

from skillbook.learning.llm.model import Model
from skillbook.learning.reflection import Reflection, ReflectionInput
from skillbook.learning.roles.run_reflector import RunReflector
from skillbook.learning.roles.session_reflector import SessionReflector


class ModelReflector:
    def __init__(self, model: Model, rounds: int) -> None:
        self.name = model.spec.label
        self._for_sessions = SessionReflector(model, rounds)
        self._for_runs = RunReflector(model, rounds)

    def reflect(self, case: ReflectionInput) -> Reflection | None:
        as_digest = case.run.is_session or case.run.status == "unknown"
        return (self._for_sessions if as_digest else self._for_runs).reflect(case)
