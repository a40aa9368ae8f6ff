"""Build topic skills, each of which gathers the lessons of one section or tag."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise

from skillbook.domain import limits
from skillbook.domain.naming import clip, is_valid_name, key_words, slug
from skillbook.domain.skill import Skill
from skillbook.domain.splice import render
from skillbook.exchange.export_text import list_item, title_of
from skillbook.git.changes import Blob
from skillbook.text.plural import count
from skillbook.text.words import singular

MARK = {"generated-by": "skillbook export"}
_PAGE_BYTES = limits.SKILL_FILE_BYTES // 4
_ENOUGH_SUBJECTS = 5
_ABOUT_LENGTH = 400

Files = dict[str, Blob]
_MOST_SUBJECTS = 14
# Advice is full of these, whatever it is about.
_NOT_A_SUBJECT = re.compile(
    r"\d+|.{1,2}|\w+(?:ly|ed)|(?:after|apis?|assum|avoid|before|between|but|call|check|collect|creat"
    r"|different|exact|find|get|identify|includ|instead|keep|never|not|only|other|over|prefer"
    r"|rather|return|run|same|through|true|us|verify|what|without)(?:e|e?s|ing)?"
)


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
    opening = f"{clip(title_of(label), 100)}, {count(len(skills), 'lesson')} from earlier work"
    shared = _subjects(skills)
    if len(shared) >= _ENOUGH_SUBJECTS:
        return f"{opening}. Use when a task involves {clip(', '.join(shared), _ABOUT_LENGTH)}."
    each = max(_ABOUT_LENGTH // len(skills), 70)
    return f"{opening}: " + clip(
        " ".join(clip(short_description(skill), each) for skill in skills), _ABOUT_LENGTH
    )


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


def _subjects(skills: Sequence[Skill]) -> list[str]:
    """The tags, names and noun phrases that the lessons share, the most common first."""
    counts = Counter(phrase for skill in skills for phrase in _phrases(skill))
    chosen: list[str] = []
    used: Counter[str] = Counter()
    seen: set[tuple[str, ...]] = set()
    for phrase in (phrase for phrase, uses in counts.most_common() if uses > 1):
        stems = tuple(map(singular, phrase.lower().split()))
        is_part = len(stems) == 1 and any(stems[0] in other for other in seen)
        if not (stems in seen or is_part) and all(used[stem] < 2 for stem in stems):
            chosen.append(phrase)
            seen.add(stems)
            used.update(stems)
        if len(chosen) == _MOST_SUBJECTS:
            break
    return chosen


def short_description(skill: Skill) -> str:
    """Its description, less the heading and the tags that its neighbours have too."""
    text = skill.description.partition(" Use when working with ")[0]
    has_heading = re.match(r"\*\*[^\n]+:\*\*\n", skill.body)
    return (text.partition(": ")[2] if has_heading else "") or text


def _phrases(skill: Skill) -> list[str]:
    text = short_description(skill)
    names = re.findall(r"(?<=[a-z] )[A-Z]\w+(?: [A-Z][a-z]+)?", text)
    phrases = [*skill.tags, *(name for name in names if _may_be_subject(name))]
    for clause in re.split(r"[^\w -]", text):
        for first, second in pairwise(clause.split()):
            if _may_be_subject(first) and _may_be_subject(second) and not first.endswith("ing"):
                phrases.append(f"{first} {second}".lower())
    return list(dict.fromkeys(phrases))


def _may_be_subject(word: str) -> bool:
    return bool(key_words(word)) and not _NOT_A_SUBJECT.fullmatch(word.lower())
