"""Split CLAUDE.md, AGENTS.md and Cursor rules into lessons that make sense alone.

A paragraph or a bullet is a lesson, under the headings that stood above it. Code, tables, numbered
steps and whatever a colon announces stay with the words that introduce them.
"""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from skillbook.domain import limits
from skillbook.domain.naming import clip
from skillbook.domain.triggers import LONGEST_TEXT, Trigger
from skillbook.exchange.import_entry import ImportEntry
from skillbook.triggers.faults import is_too_broad

_FRONTMATTER = re.compile(r"\s*---[ \t]*\n((?:[\w-]+:.*\n|[ \t#-].*\n|\n)*?)---[ \t]*(?:\n|\Z)")
_NAMES_THE_FILE = re.compile(
    r"(claude|agents?|gemini|cursor|project|repository)?[ .]*"
    r"(md|rules|instructions|guidelines|guide)?|your rule content",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(r"This file provides guidance to [^\n]{0,100} this repository\.")
_REFERS_BACK = re.compile(
    r"(This|That|These|Those|It|They|Then|Otherwise|Instead|Or|And|But|So|See|For example|"
    r"Examples?|If (any|either|none|all) of (these|them|those)|Why|Reason|Good|Bad)\b"
    r"(?! (project|repo|repository|file|codebase)\b)"
)
_ANNOUNCES = re.compile(r":[*_`]*\Z|\A\*\*[^*\n]{1,40}(?<![.!])\*\*\Z")
_ITEM_MARKER = re.compile(r"\s*[-*+]\s+(\[[ xX]\]\s+)?")
_INDEX_ITEM = re.compile(
    r"[-*+]\s+[*_]*(`[^`]+`|\[[^\]]+\]\([^)]+\))[*_]*(\s*[-:\u2013\u2014]|\s*$)"
)
_FEWEST_WORDS = 3
EXPORT_MARK = "<!-- Written by `skillbook export`, which replaces this file. -->"


@dataclass(slots=True)
class _Passage:
    line: int
    headings: tuple[str, ...]
    blocks: list[str] = field(default_factory=list)
    is_item: bool = False


def has_markdown_shape(text: str) -> bool:
    return bool(re.search(r"(?m)^ {0,3}(#{1,6}|[-*+]|\d+\.) +\S", text))


def read_rules(text: str, file: str, folder: str = "") -> Iterator[ImportEntry]:
    """`folder` is the part of a project that the file governs, if that is not all of it."""
    # Text pasted from a web page can have no-break spaces after its markers.
    text = re.sub(r"(?m)^(\s{0,8}(?:#+|[-*+]|\d+\.))\xa0", r"\1 ", text)
    is_our_export = EXPORT_MARK in text
    text = text.replace(EXPORT_MARK, "")
    front = _FRONTMATTER.match(text)
    settings = front[1] if front else ""
    # Blank lines stand in for the frontmatter, so that line numbers stay true.
    text = "\n" * front[0].count("\n") + text[front.end() :] if front else text
    condition, purpose = _condition(settings, folder), _setting(settings, "description")
    when, notes = _triggers(settings)
    lessons = _lessons(text, file)
    titles = {lesson.headings[0] for lesson in lessons if lesson.headings}
    for lesson in lessons:
        headings = [h for h in lesson.headings if not _NAMES_THE_FILE.fullmatch(h)]
        heading = f"**{' > '.join(headings).replace('**', '')}:**" if headings else ""
        # A title over the whole file would make one section of it.
        below_title = [h for h in headings if len(titles) > 1 or h not in titles] or headings
        # An export's lessons are complete as they stand.
        parts = (heading, *lesson.blocks, "" if is_our_export else condition)
        fields = {
            "content": "\n\n".join(filter(None, parts)),
            "section": re.sub(r"\s*\(.*", "", below_title[0])[:200] if below_title else None,
            "reason": purpose or None,
            "when": when or None,
        }
        yield ImportEntry(source=f"{file}:{lesson.line}", fields=fields, notes=notes)


def _lessons(text: str, file: str) -> list[_Passage]:
    lines = text.split("\n")
    lessons: list[_Passage] = []
    trail: dict[int, str] = {}
    current: _Passage | None = None
    bare: _Passage | None = None
    tokens = MarkdownIt("commonmark").enable("table").disable("reference").parse(text)
    for node in SyntaxTreeNode(tokens).children:
        block, line = _source(node, lines), _span(node)[0] + 1
        if node.type == "heading":
            level = int(node.tag[1])
            # A heading with nothing under it may be a rule in itself.
            lessons += [bare] if bare and level <= max(trail) else []
            trail = {depth: title for depth, title in trail.items() if depth < level}
            title = " ".join(node.children[0].content.split()).rstrip(":")
            is_rule = len(title.split()) > _FEWEST_WORDS
            bare = _Passage(line, tuple(trail.values()), [title]) if is_rule else None
            trail[level], current = title, None
        elif node.type == "hr":
            current = None
        elif _is_remark(node, block):
            message = "%s:%d is a comment or boilerplate, and is left out"
            logging.getLogger("skillbook").warning(message, file, line)
        elif current and _continues(current, node, block):
            current.blocks.append(block)
        else:
            lessons += _new_lessons(node, lines, tuple(trail.values()))
            current, bare = lessons[-1], None
    return [*lessons, bare] if bare and len(trail) > 1 else lessons


def _new_lessons(
    node: SyntaxTreeNode, lines: list[str], headings: tuple[str, ...]
) -> list[_Passage]:
    if node.type != "bullet_list" or _is_reference_list(node, lines):
        return [_Passage(_span(node)[0] + 1, headings, [_source(node, lines)])]
    return [
        _Passage(_span(item)[0] + 1, headings, [_unbulleted(_source(item, lines))], is_item=True)
        for item in node.children
        if item.children
    ]


def _continues(lesson: _Passage, node: SyntaxTreeNode, block: str) -> bool:
    if not lesson.is_item and _ANNOUNCES.search(lesson.blocks[-1]):
        return True
    if node.type in ("paragraph", "blockquote"):
        after_code = lesson.blocks[-1].endswith(("```", "~~~")) and not _ANNOUNCES.search(block)
        refers_back = after_code or _REFERS_BACK.match(block.lstrip("*_> ")) or block[0].islower()
        return bool(refers_back) and not lesson.is_item
    return node.type != "bullet_list" and not (node.type == "ordered_list" and lesson.is_item)


def _is_reference_list(node: SyntaxTreeNode, lines: list[str]) -> bool:
    """A list of names, paths or commands is reference, not so many rules."""
    items = [_source(item, lines).strip() for item in node.children]
    fragments = sum(bool(_INDEX_ITEM.match(i)) or len(i.split()) < _FEWEST_WORDS for i in items)
    return fragments * 2 > len(items)


def _is_remark(node: SyntaxTreeNode, block: str) -> bool:
    is_comment = node.type == "html_block" and not re.sub(r"(?s)<!--.*?-->", "", block).strip()
    return is_comment or not block or bool(_BOILERPLATE.fullmatch(block))


def _unbulleted(item: str) -> str:
    marker = _ITEM_MARKER.match(item)
    if not marker:
        return item
    width = marker.start(1) if marker[1] else marker.end()
    return re.sub(rf"\n(?: {{1,{width}}}|\t)", "\n", item[marker.end() :])


def _span(node: SyntaxTreeNode) -> tuple[int, int]:
    return node.map or (0, 0)


def _source(node: SyntaxTreeNode, lines: list[str]) -> str:
    return "\n".join(lines[slice(*_span(node))]).rstrip()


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
