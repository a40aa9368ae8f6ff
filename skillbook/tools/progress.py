"""The tools for long tasks: sessions, features and state."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from skillbook.book import Book
from skillbook.domain.result import DeltaResult
from skillbook.errors import InvalidError, NotFoundError
from skillbook.tools.paging import as_json, first_page, part_of
from skillbook.tools.schemas import AnyCase, Offset, ProgressAnswer, WriteAnswer, write_answer
from skillbook.tools.tool import as_list


def _with_reasons(blocked: object) -> object:
    """Its neighbours are lists, so models send a list here too."""
    items: Any = as_list(blocked) if isinstance(blocked, str) else blocked
    is_list = isinstance(items, list) and all(isinstance(item, str) for item in items)
    return dict.fromkeys(items, "") if is_list else blocked


BlockedItems = Annotated[
    dict[str, str] | None, BeforeValidator(_with_reasons), Field(description="Item: why.")
]
StepNames = Annotated[Sequence[str], Field(description="Steps, by text or by number from 1.")]
StatePath = Annotated[str, Field(description="Keys of the state, joined by dots.")]


class ProgressTools:
    _book: Callable[[], Book]
    _writable: Callable[[], Book]

    def get_progress(
        self,
        what: Annotated[Literal["resume", "sessions", "features", "state"], AnyCase] = "resume",
        session: str = "",
        status: str = "",
        path: StatePath = "",
        offset: Offset = 0,
    ) -> ProgressAnswer:
        """Read a long task's progress. resume says where the latest unfinished session (or the one
        named) stopped; sessions and features list them; state gives shared values."""
        book = self._book()
        if what == "state":
            return _value(book.state.get(path or None), offset)
        if what == "resume":
            resume = book.sessions.resume(session or None)
            return {"resume": resume.text if resume else "No session is unfinished."}
        if what == "features":
            return _items(
                book.features.list(session=session or None, status=status or None), offset
            )
        sessions = [book.sessions.get(session)] if session else book.sessions.list(status or None)
        return _items(sessions, offset)

    def update_session(
        self,
        session: Annotated[str, Field(description="A short name; a new one starts a session.")],
        completed: Sequence[str] = (),
        in_progress: Sequence[str] = (),
        next: Sequence[str] = (),
        blocked: BlockedItems = None,
        drop: Sequence[str] = (),
        summary: str = "",
        status: Annotated[
            Literal["active", "paused", "completed", "failed"] | None, AnyCase
        ] = None,
    ) -> WriteAnswer:
        """Save where a long task stands after each step, so that another agent can resume it.
        Items move to the list that you name them in; the others stay."""
        delta = self._book_to_commit_to("session").sessions.update(
            session,
            completed=completed,
            in_progress=in_progress,
            next=next,
            blocked=blocked or (),
            drop=drop,
            summary=summary or None,
            status=status,
            create=True,
        )
        return write_answer(delta)

    def update_feature(
        self,
        feature: Annotated[str, Field(description="A short name; a new one adds a feature.")],
        description: str = "",
        category: str = "",
        session: str = "",
        steps: Annotated[Sequence[str], Field(description="Test steps to add.")] = (),
        passed: StepNames = (),
        failed: StepNames = (),
        note: Annotated[str, Field(description="How you ran those steps.")] = "",
        status: Annotated[
            Literal["pending", "in-progress", "blocked", "completed"] | None, AnyCase
        ] = None,
    ) -> WriteAnswer:
        """Track a feature and the test steps that you ran. It cannot be completed until every step
        has passed."""
        features = self._book_to_commit_to("feature").features
        new_category, new_session = category or None, session or None

        def changes() -> Iterator[DeltaResult]:
            try:
                features.get(feature)
            except NotFoundError:
                yield features.add(
                    feature, description, category=new_category, session=new_session, steps=steps
                )
            else:
                if description or category or session or steps:
                    yield features.update(
                        feature,
                        description=description or None,
                        category=new_category,
                        session=new_session,
                        steps=steps,
                    )
            for named, verdict in ((passed, True), (failed, False)):
                if named:
                    yield features.verify(feature, named, passed=verdict, note=note or None)
            if status:
                yield features.update(feature, status=status)

        return _apply_in_order(changes())

    def update_state(
        self,
        op: Annotated[Literal["set", "append", "increment"], AnyCase],
        path: StatePath,
        value: bool | int | float | str | list[Any] | dict[str, Any] | None = None,
    ) -> WriteAnswer:
        """Change a value that all agents share. Concurrent appends and increments all count."""
        if op not in ("set", "append", "increment"):
            raise InvalidError(f"{op!r} is not a change of state; use set, append or increment")
        return write_answer(
            self._book_to_commit_to("state").apply([{"op": op, "path": path, "value": value}])
        )

    def _book_to_commit_to(self, command: str) -> Book:
        book = self._writable()
        if book.in_tree:
            raise InvalidError(
                "the book is inside a code repository, and no tool commits to a code branch; "
                f"if the user wants that commit, run `skillbook {command}` in a shell"
            )
        return book


def _apply_in_order(changes: Iterator[DeltaResult]) -> WriteAnswer:
    """Each change is a commit of its own, and the first refusal stops the rest."""
    answer: WriteAnswer = {"commit": None, "results": []}
    for delta in changes:
        lead = "only the earlier changes were recorded" if answer["commit"] else None
        answer["results"] += write_answer(delta, lead)["results"]
        answer["commit"] = delta.commit or answer["commit"]
        if not delta.ok:
            break
    if not answer["results"]:
        raise InvalidError("there is nothing to change; give a field, steps or a status")
    return answer


def _items(found: Sequence[Any], offset: int) -> ProgressAnswer:
    page: list[Mapping[str, Any]] = first_page(item.to_dict() for item in found[offset:])
    end = offset + len(page)
    return {"items": page, "next_offset": end} if end < len(found) else {"items": page}


def _value(value: object, offset: int) -> ProgressAnswer:
    part, next_offset = part_of(as_json(value), offset)
    if next_offset:
        return {"json_part": part, "next_offset": next_offset}
    return {"json_part": part} if offset else {"value": value}
