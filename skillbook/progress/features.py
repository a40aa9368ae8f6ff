"""`book.features`: features and their test steps, rebuilt from the recorded changes."""

import builtins
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import TYPE_CHECKING, Any

from skillbook.domain.change import Change
from skillbook.domain.naming import clip
from skillbook.domain.result import DeltaResult
from skillbook.errors import InvalidError
from skillbook.progress import inputs
from skillbook.progress.collection import Details, EventCollection
from skillbook.progress.inputs import Texts

if TYPE_CHECKING:
    from skillbook.curation.writer import Writer


STATUSES = {
    "pending": ("not-started", "todo"),
    "in-progress": ("active", "started", "testing"),
    "blocked": (),
    "completed": ("complete", "done", "finished"),
}

StepRefs = int | str | Iterable[int | str]
"""Steps by their number, from 1, or by their text."""


@dataclass(frozen=True, slots=True)
class FeatureStep:
    text: str
    passed: bool | None = None
    """None until someone has tried it."""
    verified_by: str | None = None
    verified_at: str | None = None
    note: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Feature:
    id: str
    description: str = ""
    category: str | None = None
    session: str | None = None
    status: str = "pending"
    steps: tuple[FeatureStep, ...] = ()
    namespace: str | None = None
    created_at: str
    updated_at: str = ""
    updated_by: str = ""

    @property
    def open_steps(self) -> list[tuple[int, FeatureStep]]:
        """The steps that have not passed, each with its number."""
        return [(number, step) for number, step in enumerate(self.steps, 1) if not step.passed]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"steps": [asdict(step) for step in self.steps]}


def _replay(history: list[Change]) -> Feature | None:
    feature = None
    for change in history:
        if change.op == "add" and not feature:
            namespace = change.get("namespace")
            feature = Feature(id=change.key, namespace=namespace, created_at=change.at)
        if feature and change.op in ("add", "update", "verify", "complete"):
            feature = _changed(feature, change)
    return feature


def _changed(feature: Feature, change: Change) -> Feature:
    steps = _steps_after(feature.steps, change)
    status = change.get("status", feature.status)
    # Checked here too, as another clone may have added or failed a step in the meantime.
    unproven = status == "completed" and not all(step.passed for step in steps)
    if unproven or (status == "pending" and change.op == "verify"):
        status = "in-progress"
    return replace(
        feature,
        description=change.get("description", feature.description),
        category=change.get("category", feature.category) or None,
        session=change.get("session", feature.session) or None,
        status=status,
        steps=steps,
        updated_at=change.at,
        updated_by=change.actor,
    )


def _steps_after(old: tuple[FeatureStep, ...], change: Change) -> tuple[FeatureStep, ...]:
    """Changes name steps by their text, since a merge can shift their numbers."""
    steps = {step.text.casefold(): step for step in old}
    for text in change.get("drop", ()):
        steps.pop(text.casefold(), None)
    for text in change.get("steps", ()):
        key = text.casefold()
        if change.op != "verify":
            steps.setdefault(key, FeatureStep(text))
        elif key in steps:
            passed = change.get("passed") is True
            steps[key] = FeatureStep(
                steps[key].text, passed, change.actor, change.at, change.get("note")
            )
    return tuple(steps.values())


class Features:
    def __init__(self, writer: "Writer") -> None:
        self._collection = EventCollection(writer, "features", "feature", _replay)

    def add(
        self,
        id: str,
        description: str,
        *,
        category: str | None = None,
        session: str | None = None,
        steps: Texts = (),
        status: str | None = None,
    ) -> DeltaResult:
        def check(old: Feature | None, details: Details) -> str:
            if "description" not in details:
                raise InvalidError("a feature needs a description; say what it does")
            if old and old.description != details["description"]:
                raise InvalidError(f"there is a feature {old.id!r} already; update it instead")
            _check_completion(old, details)
            return "update" if old else "add"

        return self._collection.write(
            "add", id, lambda: _fields(description, category, session, steps, status), check
        )

    def update(
        self,
        id: str,
        *,
        description: str | None = None,
        category: str | None = None,
        session: str | None = None,
        steps: Texts = (),
        drop_steps: StepRefs = (),
        status: str | None = None,
    ) -> DeltaResult:
        """`steps` are added. An empty category or session is cleared."""

        def given() -> Details:
            dropped = {"drop": refs} if (refs := _refs(drop_steps)) else {}
            return _fields(description, category, session, steps, status) | dropped

        def check(old: Feature | None, details: Details) -> str:
            feature = self._existing(id, old)
            if "drop" in details:
                self._collection.writer.actor().require_person("drop a test step")
                details["drop"] = _step_texts(feature, details["drop"])
            _check_completion(feature, details)
            return "complete" if details == {"status": "completed"} else "update"

        return self._collection.write(
            "complete" if status == "completed" else "update", id, given, check
        )

    def verify(
        self, id: str, steps: StepRefs, *, passed: bool = True, note: str | None = None
    ) -> DeltaResult:
        """Record that you ran these steps. One that fails reopens a completed feature."""

        def given() -> Details:
            if not isinstance(passed, bool):
                raise InvalidError("passed must be true or false")
            remark = {"note": inputs.line("the note", note)} if note else {}
            return {"steps": _refs(steps), "passed": passed, **remark}

        def check(old: Feature | None, details: Details) -> str:
            details["steps"] = _step_texts(self._existing(id, old), details["steps"])
            if not details["steps"]:
                raise InvalidError("no step is named; give its number or its text")
            return "verify"

        return self._collection.write("verify", id, given, check)

    def complete(self, id: str) -> DeltaResult:
        """Refused while a step has not passed."""
        return self.update(id, status="completed")

    def get(self, id: str) -> Feature:
        return self._collection.get(id)

    def list(
        self, *, session: str | None = None, status: str | None = None, category: str | None = None
    ) -> builtins.list[Feature]:
        """In the order in which they were added."""
        features = self._collection.all()
        if session:
            features = [f for f in features if f.session == inputs.identifier("session", session)]
        if status:
            wanted = inputs.status(status, STATUSES)
            features = [f for f in features if f.status == wanted]
        if category:
            wanted = inputs.line("the category", category).casefold()
            features = [f for f in features if (f.category or "").casefold() == wanted]
        return sorted(features, key=lambda feature: feature.created_at)

    def _existing(self, id: str, old: Feature | None) -> Feature:
        if old is None:
            raise self._collection.missing(id)
        return old


def _fields(
    description: str | None,
    category: str | None,
    session: str | None,
    steps: Texts,
    status: str | None,
) -> Details:
    details: Details = {
        "description": description and inputs.text("the description", description),
        "category": category and inputs.line("the category", category),
        "session": session and inputs.identifier("session", session),
        "steps": inputs.lines("a step", steps) or None,
        "status": inputs.status(status, STATUSES) if status else None,
    }
    if details["description"] == "":
        raise InvalidError("a feature needs a description; say what it does")
    return {name: value for name, value in details.items() if value is not None}


def _refs(steps: StepRefs) -> list[int | str]:
    refs = list(steps) if isinstance(steps, Iterable) and not isinstance(steps, str) else [steps]
    return [ref if type(ref) is int else inputs.line("a step", ref) for ref in refs]


def _step_texts(feature: Feature, refs: list[int | str]) -> list[str]:
    texts = [step.text for step in feature.steps]
    numbered = {str(number): text for number, text in enumerate(texts, 1)}
    named = numbered | {text.casefold(): text for text in texts}
    found = []
    for ref in refs:
        if not (text := (numbered if isinstance(ref, int) else named).get(str(ref).casefold())):
            listing = _listed(numbered.items()) or "none; add one with an update"
            raise InvalidError(f"{feature.id} has no step {ref!r}; its steps are {listing}")
        found.append(text)
    return list(dict.fromkeys(found))


def _check_completion(old: Feature | None, details: Details) -> None:
    if details.get("status") != "completed":
        return
    steps = old.steps if old else ()
    known, dropped = {step.text.casefold() for step in steps}, details.get("drop", ())
    new = [text for text in details.get("steps", ()) if text.casefold() not in known]
    unproven = [(n, s.text) for n, s in (old.open_steps if old else ()) if s.text not in dropped]
    if unproven := [*unproven, *enumerate(new, len(steps) + 1)]:
        raise InvalidError(
            f"it cannot be completed while a step has not passed: {_listed(unproven)}; "
            "run each, and record that it passed"
        )


def _listed(steps: Iterable[tuple[object, str]]) -> str:
    return ", ".join(f"{number} ({clip(text, 60)})" for number, text in steps)
