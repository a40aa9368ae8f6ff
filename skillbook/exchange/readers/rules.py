"""Split CLAUDE.md, AGENTS.md and Cursor rules into lessons that make sense alone.

A paragraph or a list's item is a lesson, under the headings that stood above it. Code and tables
stay with the words that introduce them.
"""

import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from skillbook.domain import limits
from skillbook.domain.naming import clip
from skillbook.domain.triggers import LONGEST_TEXT, Trigger
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers.rule_lists import (
    FEWEST_WORDS,
    LISTS,
    REFERS_BACK,
    Passage,
    is_contents,
    line_of,
    list_rules,
    source_of,
)
from skillbook.exchange.rule_paths import (
    included_names,
    looks_like_a_file,
    with_paths_from_top,
    without_definitions,
)
from skillbook.triggers.faults import is_too_broad

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n((?:[\w-]+:.*\n|[ \t#-].*\n|\n)*?)---[ \t]*(?:\n|\Z)")
_NAMES_THE_FILE = re.compile(
    r"(claude|agents?|gemini|cursor|project|repository)?[ .]*"
    r"(md|rules|instructions|guidelines|guide)?|your rule content",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"This file provides guidance to [^\n]{0,100} this repository\.")
_ANNOUNCES = re.compile(r":[*_`]*\Z|\A\*\*[^*\n]{1,40}(?<![.!])\*\*\Z")
_CONTENTS_MARK = re.compile(r"(?i)\[+_?toc_?\]+")
_ONLY_INCLUDES = re.compile(r"(?:\s*+(?:[-*+] +)?@(?:\\ |\S)++)+")
_CODE = re.compile(r"(?s)```.*?```|(`+)([^\n]+?)\1")
EXPORT_MARK = "<!-- Written by `skillbook export`, which replaces this file. -->"
_log = logging.getLogger("skillbook")


@dataclass(frozen=True, slots=True)
class RulesPlace:
    folder: str = ""
    """The file's, from the project's top."""
    governs: str = ""
    """The part of the project that the file is for, if that is not all of it."""
    on_disk: Path | None = None

    def has_file(self, name: str) -> bool:
        return bool(self.on_disk and os.path.isfile(self.on_disk.parent / name))


def has_markdown_shape(text: str) -> bool:
    return bool(re.search(r"(?m)^ {0,3}(#{1,6}|[-*+]|\d+\.) +\S", text))


def read_rules(text: str, file: str, place: RulesPlace) -> Iterator[ImportEntry]:
    # Text pasted from a web page can have no-break spaces after its markers.
    text = re.sub(r"(?m)^(\s{0,8}(?:#+|[-*+]|\d+\.))\xa0", r"\1 ", text)
    is_our_export = EXPORT_MARK in text
    text = text.replace(EXPORT_MARK, "")
    front = _FRONTMATTER.match(text)
    settings = front[1] if front else ""
    # Blank lines stand in for the frontmatter, so that line numbers stay true.
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    condition, purpose = _condition(settings, place.governs), _setting(settings, "description")
    when, notes = _triggers(settings)
    text, targets = without_definitions(text)
    lessons = _lessons(text, file, place)
    titles = {lesson.headings[0] for lesson in lessons if lesson.headings}
    for lesson in lessons:
        headings = [h for h in lesson.headings if not _NAMES_THE_FILE.fullmatch(h)]
        heading = f"**{' > '.join(headings).replace('**', '')}:**" if headings else ""
        # A title over the whole file would make one section of it.
        below_title = [h for h in headings if len(titles) > 1 or h not in titles] or headings
        # An export's lessons are complete as they stand.
        parts = (heading, *lesson.context, *lesson.blocks, "" if is_our_export else condition)
        content = _inert("\n\n".join(filter(None, parts)))
        content = with_paths_from_top(content, place.folder, targets, place.has_file)
        fields = {
            "content": content,
            "section": re.sub(r"\s*\(.*", "", below_title[0])[:200] if below_title else None,
            # Else all the rules of a list would be named after what introduces it.
            "title": _title(headings, lesson) if lesson.context else None,
            "reason": purpose or None,
            "when": when or None,
        }
        yield ImportEntry(
            source=f"{file}:{lesson.line}", fields=fields, notes=notes, rules_file=place.on_disk
        )


def _title(headings: list[str], lesson: Passage) -> str:
    rule = re.sub(r"\A\d+\. ", "", lesson.blocks[0])
    return clip(": ".join((*headings[-1:], rule)), 300)


def _lessons(text: str, file: str, place: RulesPlace) -> list[Passage]:
    lines = text.split("\n")
    lessons: list[Passage] = []
    trail: dict[int, str] = {}
    current: Passage | None = None
    bare: Passage | None = None
    tokens = MarkdownIt("commonmark").enable("table").disable("reference").parse(text)
    for node in SyntaxTreeNode(tokens).children:
        block, line, headings = source_of(node, lines), line_of(node), tuple(trail.values())
        announces = current and not current.is_item and _ANNOUNCES.search(current.blocks[-1])
        above = current if current and announces else Passage(line, headings)
        title = "".join((*headings, *above.blocks)[-1:])
        if node.type == "heading":
            level = int(node.tag[1])
            # A heading with nothing under it may be a rule in itself.
            lessons += [bare] if bare and level <= max(trail) else []
            trail = {depth: title for depth, title in trail.items() if depth < level}
            title = " ".join(node.children[0].content.split()).rstrip(":")
            is_rule = len(title.split()) > FEWEST_WORDS
            bare = Passage(line, tuple(trail.values()), [title]) if is_rule else None
            trail[level], current = title, None
        elif node.type == "hr":
            current = None
        elif _is_remark(node, block):
            _log.warning("%s:%d is a comment or boilerplate, and is left out", file, line)
        elif (is_toc := _is_toc(node, lines, title)) or _only_includes(block, place):
            if is_toc:
                _log.warning("%s:%d is a table of contents, and is left out", file, line)
            if announces and len(title.split()) <= 2 * FEWEST_WORDS:
                lessons.pop()
            current = bare = None
        elif node.type in LISTS and (rules := list_rules(node, lines, above)):
            lessons[len(lessons) - bool(announces) :] = rules
            current, bare = lessons[-1], None
        elif current and (announces or _continues(current, node, block)):
            current.blocks.append(block)
        else:
            lessons.append(current := Passage(line, headings, [block]))
            bare = None
    lessons = [one for one in lessons if not _only_includes("\n".join(one.blocks), place)]
    return [*lessons, bare] if bare and len(trail) > 1 else lessons


def _continues(lesson: Passage, node: SyntaxTreeNode, block: str) -> bool:
    if node.type in ("paragraph", "blockquote"):
        after_code = lesson.blocks[-1].endswith(("```", "~~~")) and not _ANNOUNCES.search(block)
        refers_back = after_code or REFERS_BACK.match(block.lstrip("*_> ")) or block[0].islower()
        return bool(refers_back) and not lesson.is_item
    return node.type != "bullet_list" and not (node.type == "ordered_list" and lesson.is_item)


def _is_remark(node: SyntaxTreeNode, block: str) -> bool:
    is_comment = node.type == "html_block" and not re.sub(r"(?s)<!--.*?-->", "", block).strip()
    return is_comment or not block or bool(_BOILERPLATE.fullmatch(block))


def _is_toc(node: SyntaxTreeNode, lines: list[str], title: str) -> bool:
    if node.type in LISTS:
        return is_contents(node, lines, title)
    return bool(_CONTENTS_MARK.fullmatch(source_of(node, lines)))


def _only_includes(block: str, place: RulesPlace) -> bool:
    names = included_names(block) if _ONLY_INCLUDES.fullmatch(block) else []
    return bool(names) and all(looks_like_a_file(n) or place.has_file(n) for n in names)


def _inert(text: str) -> str:
    """Claude Code runs what follows " !`", even if that backtick closes code such as `assert !`.

    Doubled backticks mean the same in Markdown, and run nothing.
    """
    return _CODE.sub(lambda c: f"`{c[0]}`" if c[1] == "`" and c[2].endswith(" !") else c[0], text)


def _globs(settings: str) -> list[str]:
    listed = " ".join(_setting(settings, key) for key in ("globs", "paths", "applyTo"))
    patterns = re.findall(
        r"""(?:\{[^{}]*\}|[^\s,"'])+""", re.sub(r"(?<!\S)\[|\](?!\S)", "", listed)
    )
    return [pattern for pattern in patterns if pattern not in ("-", "null")]


def _always_applies(settings: str) -> bool:
    return _setting(settings, "alwaysApply").lower() == "true"


def _triggers(settings: str) -> tuple[list[Trigger], tuple[str, ...]]:
    """With a note if the globs cannot all become triggers. The lesson's text still names them."""
    globs = _globs(settings)
    edits: list[Trigger] = [{"edit": glob} for glob in globs if not glob.startswith("!")]
    if _always_applies(settings) or any(map(is_too_broad, edits)):
        return [{"always": True}], ()
    kept = [t for t in edits if len(str(t["edit"])) <= LONGEST_TEXT][: limits.TRIGGERS]
    left_out = ", ".join(glob for glob in globs if {"edit": glob} not in kept)
    return kept, (f"it has no trigger for {left_out}",) if left_out else ()


def _condition(settings: str, folder: str) -> str:
    if not _always_applies(settings):
        if patterns := [f"`{glob}`" for glob in _globs(settings)]:
            return f"Applies to files that match {', '.join(patterns)}."
        if purpose := _setting(settings, "description"):
            return f"Applies to: {clip(purpose, 1000)}"
    return f"Applies to files under `{folder}/`." if folder else ""


def _setting(settings: str, key: str) -> str:
    """Cursor writes `globs: *.py`, which is not YAML."""
    found = re.search(rf"(?im)^{key}:[ \t]*(?:[>|][-+]?$)?(.*(?:\n[ \t-].*)*)", settings)
    return " ".join(found[1].split()).strip("\"'") if found else ""
