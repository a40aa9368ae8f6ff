"""The form that edits a skill or an inbox entry. A refused edit is shown again as typed."""

import hashlib
from dataclasses import dataclass
from typing import Any

from starlette.responses import Response

from skillbook.book import Book
from skillbook.curation.review.items import ReviewItem
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.domain.triggers import parse_triggers
from skillbook.errors import InvalidError, NotFoundError, SkillbookError
from skillbook.web.actions import approve_as_seen, notice_of, waiting_item
from skillbook.web.request import Notice, PageRequest
from skillbook.web.untrusted import conceal

_FIELDS = ("body", "description", "section", "tags", "when", "stop")


@dataclass(frozen=True, slots=True)
class _EditTarget:
    text: Skill
    """What the form starts from."""
    skill: Skill | None
    """The skill that saving would change."""
    version: str
    fields: tuple[str, ...] = _FIELDS
    stale: bool = False
    item: ReviewItem | None = None


def editor(request: PageRequest) -> Response:
    return _form(request, _subject(request.book, request["id"], bool(request["held"])), {})


def save(request: PageRequest) -> Response:
    typed = {name: _typed(request[name]) for name in _FIELDS if name in request.fields}
    # Only what the person changed is sent, so that a generated description follows the new text.
    edits: dict[str, Any] = {
        name: text for name, text in typed.items() if _digest(text) != request[f"was_{name}"]
    }
    if not (edits or request["held"]):
        return request.go_back(Notice("You changed nothing, so nothing was saved"))
    sent = {**edits, "reason": request["reason"]} if request["reason"].strip() else edits
    try:
        sent = sent | _trigger_fields(edits)
        item = waiting_item(request) if request["held"] else None
        if request["held"]:
            delta = approve_as_seen(request, item, **sent)
        else:
            version = request["version"] or "none"
            delta = request.book.update(request["id"], None, if_version=version, **sent)
    except (SkillbookError, OSError) as error:
        return _refused(request, typed, edits, str(error))
    if not delta.ok or (delta.outcome == "duplicate" and not item):
        return _refused(request, typed, edits, delta.results[0].reason or "")
    action = "approve" if request["held"] else "save"
    return request.go_back(notice_of(action, delta, item, request["keep"]))


def _trigger_fields(edits: dict[str, Any]) -> dict[str, Any]:
    when = {"when": parse_triggers(edits["when"])} if "when" in edits else {}
    return when | ({"stop": bool(edits["stop"])} if "stop" in edits else {})


def _refused(
    request: PageRequest, typed: dict[str, str], edits: dict[str, str], why: str
) -> Response:
    """Fields that the person left alone follow the book, so saving again reverts nobody's work."""
    try:
        subject = _subject(request.book, request["id"], bool(request["held"]))
    except (SkillbookError, OSError):
        return _form(request, None, typed, why)
    return _form(request, subject, edits, why)


def _form(
    request: PageRequest,
    subject: _EditTarget | None,
    typed: dict[str, str],
    refusal: str | None = None,
) -> Response:
    stored = {name: _stored(subject.text, name) for name in subject.fields} if subject else {}
    version = subject.version if subject else request["version"]
    return request.render(
        "edit.html",
        200 if refusal is None else 409,
        subject=subject,
        values=stored | typed,
        digests={name: _digest(text) for name, text in stored.items()},
        version=version,
        overtaken=refusal is not None and version != request["version"],
        refusal=refusal,
        back=request.back,
    )


def _subject(book: Book, ref: str, held: bool) -> _EditTarget:
    if not held:
        skill = book.get(ref, any_state=True)
        if skill.state != "live":
            raise InvalidError(f"{skill.name} is {skill.state}; restore it before you edit it")
        if skill.layer not in (PROJECT, PERSONAL):
            raise InvalidError(
                f"{skill.name} is in the included book {skill.layer}, which is read-only; "
                "copy it to the project from its page"
            )
        return _EditTarget(skill, skill, skill.version)
    item = next((item for item in book.review() if item.id == ref), None)
    if not (item and item.proposed):
        raise NotFoundError(f"no text waits in the inbox as {ref!r}; it may have been reviewed")
    # Of a folder that was held whole, approval takes only a new body.
    fields = _FIELDS[:1] if item.files else _FIELDS
    return _EditTarget(item.proposed, item.skill, item.version, fields, item.stale, item)


def _stored(skill: Skill, name: str) -> str:
    if name == "body":
        return skill.body
    if name == "when":
        return skill.trigger_line
    if name == "stop":
        return "yes" if skill.stop else ""
    return " ".join((", ".join(skill.tags) if name == "tags" else getattr(skill, name)).split())


def _typed(text: str) -> str:
    """Browsers send every line break as CRLF."""
    return conceal(text.replace("\r\n", "\n"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
