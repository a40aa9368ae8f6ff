"""The pages that show skills: the list, one skill, one of its files, and the tombstones."""

from collections.abc import Callable

from starlette.responses import Response

from skillbook.domain.skill import Skill
from skillbook.web.request import PageRequest
from skillbook.web.searching import containing_words

_SKILLS_A_PAGE = 50
_TOMBSTONES_A_PAGE = 10
_RECORDS_A_PAGE = 20
_MOST_FILE_BYTES = 1024 * 1024
_ORDERS: dict[str, Callable[[Skill], float | str]] = {
    "best": lambda skill: -skill.effectiveness,
    "worst": lambda skill: skill.effectiveness,
    "helpful": lambda skill: -skill.helpful,
    "harmful": lambda skill: -skill.harmful,
    "longest": lambda skill: -len(skill.body),
}


def skills(request: PageRequest) -> Response:
    state = request["state"] or "live"
    found = everything = request.book.list(state=state)
    section, tag, status = (request[name] or None for name in ("section", "tag", "status"))
    if section or tag or status:
        found = request.book.list(state=state, section=section, tag=tag, status=status)
    query, partial = request["q"].strip(), False
    if query and state in ("live", "all"):
        found, partial = request.app.search.among(found, query, section, tag)
    elif query:
        found = containing_words(query, found)
    if order := _ORDERS.get(request["sort"]):
        found = sorted(found, key=order)
    sections = {request["section"], *(skill.section for skill in everything)} - {""}
    return request.render(
        "skills.html",
        partial=partial,
        page=request.page_of(found, _SKILLS_A_PAGE),
        sections=[(section, section) for section in sorted(sections)],
    )


def skill(request: PageRequest) -> Response:
    story = request.book.why(request["id"])
    return request.render(
        "skill.html",
        skill=story.skill,
        story=story,
        history=request.page_of(story.history[::-1], _RECORDS_A_PAGE, "history"),
        votes=request.page_of(story.votes[::-1], _RECORDS_A_PAGE, "votes"),
        runs=request.page_of(story.runs, _RECORDS_A_PAGE, "runs"),
    )


def file(request: PageRequest) -> Response:
    """Always as text inside our own page: served as itself, a bundled file could run script."""
    skill = request.book.get(request["id"], any_state=True)
    data = request.book.get_file(request["id"], request["name"], any_state=True)
    shown = data[:_MOST_FILE_BYTES]
    return request.render(
        "file.html",
        skill=skill,
        size=len(data),
        cut=len(shown) < len(data),
        text=shown.decode(errors="replace").replace("\r\n", "\n"),
        binary=b"\0" in shown and not request["text"],
    )


def tombstones(request: PageRequest) -> Response:
    found = containing_words(request["q"], request.book.list(state="rejected"))
    page = request.page_of(found, _TOMBSTONES_A_PAGE)
    stories = [request.book.why(skill.id) for skill in page.items]
    return request.render("tombstones.html", page=page, stories=stories)
