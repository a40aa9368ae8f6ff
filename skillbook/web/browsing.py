"""The pages that show skills: the list, one skill, one of its files, and the tombstones."""

import re
from collections.abc import Callable
from dataclasses import replace

from starlette.responses import Response

from skillbook.book import Book
from skillbook.domain.skill import Skill
from skillbook.recall.provenance import Provenance
from skillbook.recall.reader import filter_skills
from skillbook.web.request import PageRequest
from skillbook.web.searching import Words, containing_words, texts_of, why_found
from skillbook.web.untrusted import Bundle

_SKILLS_A_PAGE = 50
_TOMBSTONES_A_PAGE = 10
_RECORDS_A_PAGE = 10
_MOST_FILE_BYTES = 1024 * 1024
_FRONTMATTER = re.compile(r"---\n.*?\n---\n", re.DOTALL)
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
    if status in ("pinned", "stop", "stale"):
        found = request.book.list(state=state, section=section, tag=tag)
        found = [skill for skill in found if getattr(skill, status)]
    elif status == "disputed" and not request["state"]:
        # Most are in the archive until a person decides, and the inbox and Stats count those.
        disputed = (item.skill for item in request.book.review() if item.op == "dispute")
        found = filter_skills(filter(None, disputed), section, tag)
    elif section or tag or status:
        found = request.book.list(state=state, section=section, tag=tag, status=status)
    found = [skill for skill in found if request["layer"] in ("", skill.layer)]
    query, partial = request["q"].strip(), False
    if query and state in ("live", "all"):
        found, partial = request.app.search.among(found, query, section, tag)
    elif query:
        found = containing_words(query, found)
    if order := _ORDERS.get(request["sort"]):
        found = sorted(found, key=order)
    sections = {request["section"], *(skill.section for skill in everything)} - {""}
    page = request.page_of(found, _SKILLS_A_PAGE)
    return request.render(
        "skills.html",
        partial=partial,
        page=page,
        matches=[why_found(query, texts_of(skill)) for skill in page.items],
        layers=[(name, name) for name in request.book.layers],
        stale=sum(bool(skill.stale) for skill in everything) if state == "live" else 0,
        sections=[(section, section) for section in sorted(sections)],
    )


def story_of(book: Book, ref: str) -> Provenance:
    """`why` alone does not say what is stale."""
    return replace(book.why(ref), skill=book.get(ref, any_state=True))


def skill(request: PageRequest) -> Response:
    story = story_of(request.book, request["id"])
    return request.render(
        "skill.html",
        skill=story.skill,
        story=story,
        bundle=Bundle(story.skill.id, story.skill.files),
        history=request.page_of(story.history[::-1], _RECORDS_A_PAGE, "history"),
        votes=request.page_of(story.votes[::-1], _RECORDS_A_PAGE, "votes"),
        runs=request.page_of(story.runs, _RECORDS_A_PAGE, "runs"),
    )


def file(request: PageRequest) -> Response:
    """Always as text inside our own page: served as itself, a bundled file could run script."""
    skill = request.book.get(request["id"], any_state=True)
    data = request.book.get_file(request["id"], request["name"], any_state=True)
    shown = data[:_MOST_FILE_BYTES]
    text = shown.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    front = _FRONTMATTER.match(text)
    return request.render(
        "file.html",
        skill=skill,
        size=len(data),
        cut=len(shown) < len(data),
        text=text,
        front=front[0] if front else "",
        is_markdown=request["name"].lower().endswith((".md", ".markdown", ".mdx")),
        bundle=Bundle(skill.id, skill.files, request["name"]),
        binary=b"\0" in shown and not request["text"],
    )


def tombstones(request: PageRequest) -> Response:
    book, query = request.book, request["q"].strip()
    found = book.list(state="rejected")
    if query:
        words = Words(query)
        found = [skill for skill in found if words.are_in(*_all_said(book.why(skill.id)))]
    page = request.page_of(found, _TOMBSTONES_A_PAGE)
    stories = [book.why(skill.id) for skill in page.items]
    matches = [why_found(query, _all_said(story)) for story in stories]
    return request.render("tombstones.html", page=page, stories=stories, matches=matches)


def _all_said(story: Provenance) -> list[str]:
    """The lesson, the reasons given for it, and the wordings that it has kept out."""
    remarks = (record.get(field) for record in story.history for field in ("reason", "text"))
    return [*texts_of(story.skill), *filter(None, remarks)]
