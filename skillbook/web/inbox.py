"""The inbox page, and the handler for buttons such as approve, reject and undo."""

from collections.abc import Callable
from typing import Any

from starlette.responses import Response

from skillbook.domain.result import DeltaResult
from skillbook.errors import InvalidError, SkillbookError
from skillbook.web.request import Notice, PageRequest

_ENTRIES_A_PAGE = 20
_DONE = {
    "approve": "Approved",
    "dismiss": "Dismissed",
    "reject": "Rejected",
    "restore": "Restored",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "save": "Saved",
    "undo": "Undid the change to",
}


def show(request: PageRequest) -> Response:
    items = request.book.review()
    request.app.note_waiting(len(items))
    return request.render("inbox.html", page=request.page_of(items, _ENTRIES_A_PAGE))


def act(request: PageRequest) -> Response:
    book, ref, reason = request.book, request["id"], request["reason"].strip() or None
    calls: dict[str, Callable[[], DeltaResult]] = {
        "approve": lambda: approve_as_seen(request),
        "dismiss": lambda: book.dismiss(ref, reason=reason),
        "reject": lambda: book.reject(ref, reason),
        "restore": lambda: book.restore(ref, reason),
        "pin": lambda: book.update(ref, pinned=True),
        "unpin": lambda: book.update(ref, pinned=False),
        "undo": lambda: book.undo(ref),
    }
    if request["action"] not in calls:
        raise InvalidError(f"{request['action']!r} is not an action; use the page's buttons")
    try:
        notice = notice_of(request["action"], calls[request["action"]]())
    except SkillbookError as error:
        notice = Notice(f"Nothing was changed: {error}", ok=False)
    if reason and not notice.ok:
        notice = Notice(f"{notice.text}. Your reason was: {reason}", ok=False)
    return request.go_back(notice)


def approve_as_seen(request: PageRequest, **edits: Any) -> DeltaResult:
    """A person approves what they saw, so the skill must still be at the version on their page."""
    version = request["version"] or None
    return request.book.approve(
        request["id"], force=bool(request["force"]), if_version=version, **edits
    )


def notice_of(action: str, delta: DeltaResult) -> Notice:
    if not delta.ok:
        refusal = next(r for r in delta.results if r.outcome in ("blocked", "invalid"))
        return Notice(f"Refused: {refusal.reason}", ok=False)
    result, *others = delta.results
    name = f"{len(delta.results):,} skills" if others else result.name or result.id
    remark = f": {result.reason}" if result.reason and not others else ""
    if result.outcome == "held":
        text = f"The change to {name} waits in the inbox{remark}"
    elif result.outcome == "duplicate" and not others:
        text = f"{name} is unchanged{remark}"
    else:
        text = f"{_DONE[action]} {name}{remark}"
    return Notice(text, commit=delta.commit, delta=None if action == "undo" else delta.delta)
