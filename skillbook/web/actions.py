"""The handler for buttons such as approve, reject and undo, and the notice of what each did."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, cast

from starlette.responses import Response

from skillbook.curation.review.items import ReviewItem
from skillbook.domain.inbox_entry import Keep
from skillbook.domain.result import DeltaResult, Result
from skillbook.errors import InvalidError, SkillbookError
from skillbook.web.entries import other_versions
from skillbook.web.request import Notice, PageRequest

_MOST_NAMES = 3
# One task for all of them, so that a second click replaces the first vote.
_VOTED_HERE = "the review page"
_DONE = {
    "approve": "Approved",
    "dismiss": "Dismissed",
    "reject": "Rejected",
    "restore": "Restored",
    "pin": "Pinned",
    "unpin": "Unpinned",
    "stop": "Turned stop on for",
    "unstop": "Turned stop off for",
    "helpful": "Voted helpful on",
    "harmful": "Voted harmful on",
    "project": "The project's book now has",
    "copy": "The project's book now has",
    "personal": "Your personal book now has",
    "save": "Saved",
    "undo": "Undid the change to",
}
_GRANTED = {"reject": "Rejected", "archive": "Archived", "restore": "Restored"}


def act(request: PageRequest) -> Response:
    book, ref, reason = request.book, request["id"], request["reason"].strip() or None
    action, version = request["action"], request["version"] or None
    calls: dict[str, Callable[[], DeltaResult]] = {
        "approve": lambda: approve_as_seen(request, item),
        "dismiss": lambda: book.dismiss(ref, reason=reason),
        "reject": lambda: book.reject(ref, reason, if_version=version),
        "restore": lambda: book.restore(ref, reason),
        "pin": lambda: book.update(ref, pinned=True),
        "unpin": lambda: book.update(ref, pinned=False),
        "stop": lambda: book.update(ref, stop=True, if_version=version),
        "unstop": lambda: book.update(ref, stop=False),
        "helpful": lambda: book.vote(ref, "helpful", task=_VOTED_HERE),
        "harmful": lambda: book.vote(ref, "harmful", task=_VOTED_HERE),
        "project": lambda: book.update(ref, layer="project", if_version=version),
        "copy": lambda: book.update(ref, layer="project", if_version=version),
        "personal": lambda: book.update(ref, layer="personal", if_version=version),
        "undo": lambda: book.undo(ref),
    }
    if action not in calls:
        raise InvalidError(f"{action!r} is not an action; use the page's buttons")
    try:
        item = waiting_item(request) if action in ("approve", "dismiss", "reject") else None
        notice = notice_of(action, calls[action](), item, request["keep"])
    except SkillbookError as error:
        notice = Notice(f"Nothing was changed: {error}", ok=False)
    if action == "personal" and notice.delta and book.log(limit=1)[0].delta != notice.delta:
        notice = replace(notice, delta=None)  # It was only queued here, which has no undo.
    if action == "undo" and notice.ok:
        request.app.forget_notices_of(ref)
    if reason and not notice.ok:
        notice = Notice(f"{notice.text}. Your reason was: {reason}", ok=False)
    return request.go_back(notice)


def waiting_item(request: PageRequest) -> ReviewItem | None:
    return next((item for item in request.book.review() if item.id == request["id"]), None)


def approve_as_seen(request: PageRequest, item: ReviewItem | None, **edits: Any) -> DeltaResult:
    """A person approves what they saw, so it must still be at the version on their page."""
    version, keep = request["version"] or None, cast("Keep | None", request["keep"] or None)
    if item and other_versions(item) != request["others"]:
        raise InvalidError("a lesson beside this entry has changed since; read them again")
    return request.book.approve(
        request["id"], force=bool(request["force"]), if_version=version, keep=keep, **edits
    )


def notice_of(
    action: str, delta: DeltaResult, item: ReviewItem | None = None, keep: str = ""
) -> Notice:
    """`item` is the inbox entry that the action was a verdict on."""
    refusals = [r for r in delta.results if r.outcome in ("blocked", "invalid")]
    if refusals and (action != "undo" or not delta.commit):
        return Notice(f"Refused: {refusals[0].reason}", ok=False)
    result, *others = delta.results
    name = _names(delta.results)
    remark = f": {result.reason}" if result.reason and not others else ""
    if item and item.op != "dispute":
        text = _choice(item, result, keep) or _verdict(action, item, result)
    elif result.outcome == "held":
        text = f"The change to {name} waits in the inbox{remark}"
    elif result.outcome == "duplicate" and not others:
        text = f"{name} is unchanged{remark}"
    else:
        text = f"{_DONE[action]} {name}{remark}"
        noted = refusals or [r for r in delta.results if r.reason][:_MOST_NAMES]
        text += "".join(f". As for {r.name or r.id}, {r.reason}" for r in noted if others)
    return Notice(
        text, commit=delta.commit, delta=None if action in ("undo", "copy") else delta.delta
    )


def _choice(item: ReviewItem, result: Result, keep: str) -> str | None:
    if not (item.newer and item.older and keep and result.outcome == "applied"):
        return None
    edited = result.name if result.id == item.newer.id else None
    new, old = edited or item.newer.name, item.older.name
    if keep == "both":
        return f"Kept both {new} and {old}"
    if keep == "old" and item.op != "archive":
        return f"Kept the old lesson, {old}, and dismissed the new one"
    return f"Kept the {keep} lesson, {new if keep == 'new' else old}: {result.reason}"


def _verdict(action: str, item: ReviewItem, result: Result) -> str:
    skill = item.skill or item.proposed
    name = skill.name if skill else item.id
    if item.op in _GRANTED:
        what = f"the request to {item.op} {name}"
    elif item.op == "combine":
        what = f"the combination of {len(item.others) + 1} lessons as {name}"
    elif item.op == "supersede" and item.proposed:
        what = f"{item.proposed.name} in place of {name}"
    else:
        what = f"the change to {name}" if item.skill else name
    if action != "approve":
        stays = "; they stay as they are" if item.others else ", which stays as it is"
        return f"{_DONE[action]} {what}" + (stays if item.skill else "")
    if result.outcome == "duplicate":
        twin = f"{result.name} says the same" if result.name != name else result.reason
        return f"Closed {what} without applying it: {twin}"
    if item.op in _GRANTED:
        return f"{_GRANTED[item.op]} {name}, as was requested"
    return f"Approved {what}" + (f": {result.reason}" if result.reason else "")


def _names(results: tuple[Result, ...]) -> str:
    names = list(dict.fromkeys(result.name or result.id or "" for result in results))
    more = f" and {len(names) - _MOST_NAMES:,} more" if names[_MOST_NAMES:] else ""
    return ", ".join(names[:_MOST_NAMES]) + more
