"""Topic skills: the lessons of a section or a tag, gathered into one standard skill."""

from collections.abc import Callable, Iterator, Sequence

from skillbook.exchange.rendering import list_item, title_of
from skillbook.exchange.subjects import gist, subjects
from skillbook.git.changes import Blob
from skillbook.model import limits
from skillbook.model.naming import clip, is_valid_name, slug
from skillbook.model.skill import Skill
from skillbook.model.splice import render

MARK = {"generated-by": "skillbook export"}
_PAGE_BYTES = limits.SKILL_FILE_BYTES // 4
_ENOUGH_SUBJECTS = 5
_ABOUT = 400

Files = dict[str, Blob]


def topic_skills(
    skills: Sequence[Skill], by: str, files_of: Callable[[Skill], Files]
) -> dict[str, Files]:
    """Each topic's files, by the name of its folder. By tag, an untagged lesson goes by section."""
    topics: dict[str, dict[str, Skill]] = {}
    labels: dict[str, str] = {}
    for skill in skills:
        for label in (skill.tags if by == "tag" else ()) or (skill.section,):
            topics.setdefault(_name(label), {})[skill.id] = skill
            labels.setdefault(_name(label), label)
    return {
        name: _folder(name, labels[name], list(members.values()), files_of)
        for name, members in topics.items()
    }


def _name(label: str) -> str:
    """The ending keeps a topic such as `pdf` clear of the skill that an agent has by that name."""
    words = slug(label.replace("+", " plus ").replace("#", " sharp "))
    name = f"{words[: limits.NAME_CHARACTERS - 8].strip('-')}-lessons"
    return name if is_valid_name(name) else "other-lessons"


def _description(label: str, skills: list[Skill]) -> str:
    """An agent chooses a topic by this alone, so it names what the lessons are about."""
    count = f"{len(skills):,} lesson{'s' * (len(skills) != 1)} from earlier work"
    opening, shared = f"{clip(title_of(label), 100)}, {count}", subjects(skills)
    if len(shared) >= _ENOUGH_SUBJECTS:
        return f"{opening}. Use when a task involves {clip(', '.join(shared), _ABOUT)}."
    each = max(_ABOUT // len(skills), 70)
    return f"{opening}: " + clip(" ".join(clip(gist(skill), each) for skill in skills), _ABOUT)


def _folder(
    name: str, label: str, skills: list[Skill], files_of: Callable[[Skill], Files]
) -> Files:
    files: Files = {}
    items = []
    for skill in skills:
        if not (skill.files or len(skill.body.encode()) > limits.LESSON_BYTES):
            items.append(list_item(skill))
            continue
        # Its links to its own files must go on working, so it keeps a folder of its own.
        home = f"references/{skill.id}"
        files |= {f"{home}/{path}": blob for path, blob in files_of(skill).items()}
        files[f"{home}/{skill.id}.md"] = Blob(f"{skill.body}\n".encode())
        about = clip(skill.description, limits.DESCRIPTION_CHARACTERS)
        items.append(f"- [{skill.id}] {about} Read [{skill.name}]({home}/{skill.id}.md).")
    first, *later = _pages(items)
    for number, page in enumerate(later, 2):
        files[f"references/part-{number}.md"] = Blob(f"{page}\n".encode())
        first += f"\n\nThe lessons go on in [part {number}](references/part-{number}.md)."
    description = _description(label, skills)
    body = f"# {title_of(label)}\n\n{first}"
    return {"SKILL.md": Blob(render(name, description, MARK, body).data), **files}


def _pages(items: list[str]) -> Iterator[str]:
    page: list[str] = []
    size = 0
    for item in items:
        size += len(item.encode()) + 1
        if page and size > _PAGE_BYTES:
            yield "\n".join(page)
            page, size = [], len(item.encode())
        page.append(item)
    yield "\n".join(page)
