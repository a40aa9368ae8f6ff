"""Split a Markdown list into single rules, each with the words that stood above it."""

import re
from dataclasses import dataclass, field, replace

from markdown_it.tree import SyntaxTreeNode

LISTS = ("bullet_list", "ordered_list")
REFERS_BACK = re.compile(
    r"(This|That|These|Those|It|They|Then|Otherwise|Instead|Or|And|But|So|See|For example|"
    r"Examples?|If (any|either|none|all) of (these|them|those)|Why|Reason|Good|Bad)\b"
    r"(?! (project|repo|repository|file|codebase)\b)"
)
FEWEST_WORDS = 3

_QUALIFIES = re.compile(r"(?:Exceptions?|Except|Similarly|Likewise|However)\b|\w+ (?:these|them)\b")
_MARKER = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+(\[[ xX]\]\s+)?")
_INDEX_ITEM = re.compile(
    r"[*_]*(`[^`]+`|\[[^\]]+\]\([^)]+\))[*_]*(\s*[-:\u2013\u2014]|\s*$)|\*\*[^*]+\*\* \(`[^`]+`\)"
)
_DIRECTS = re.compile(
    r"(?i)\W*(?:always|never|only|do|don.t|no|must|use|prefer|avoid|run|keep|write|add)\b"
)
_IN_ORDER = re.compile(
    r"(?im)\b(?:steps|order|sequence|procedure|process|workflow|as follows)\b|^\W*to \w+"
    r"|^\s*\d+[.)]\W+(?:then|next|once|finally)\b"
)
_SENTENCE_START = re.compile(r"(?<=[.!?])[*_]*\s+(?=[A-Z*])")
_LONGEST_LABEL_WORDS = 4
_LONGEST_GLOSS = 150
_LONGEST_CONTEXT = 200
_LONGEST_PROCEDURE = 700


@dataclass(slots=True)
class Passage:
    line: int
    headings: tuple[str, ...]
    blocks: list[str] = field(default_factory=list)
    context: tuple[str, ...] = ()
    """The sentences that introduce the lists that it was in."""
    is_item: bool = False


def list_rules(node: SyntaxTreeNode, lines: list[str], above: Passage) -> list[Passage] | None:
    """`above` has what introduces the list as its blocks. None if the list only works whole."""
    opening, items = "\n\n".join(above.blocks), [item for item in node.children if item.children]
    texts = [_item_text(item, lines) for item in items]
    nests = any(child.type in LISTS for item in items for child in item.children)
    source = source_of(node, lines)
    numbered = re.findall(r"(?m)^\s*\d+[.)]\W+\w+", source)
    signs = "\n".join((*above.headings[-1:], opening, *numbered))
    are_steps = node.type == "ordered_list" and bool(_IN_ORDER.search(signs))
    if are_steps and len(opening + source) <= _LONGEST_PROCEDURE and not nests:
        return None
    is_reference = sum(_is_fragment(text, bool(opening)) for text in texts) * 2 > len(texts)
    looked_up = [
        item
        for item, text in zip(items, texts, strict=True)
        if is_reference and (above.is_item or not _DIRECTS.match(text) or _INDEX_ITEM.match(text))
    ]
    if len(looked_up) == len(items) or (above.is_item and len(items) == 1):
        return None
    if not (introduced := _introduced(above, opening)):
        return None
    rules, inside = introduced
    first = len(rules)
    for number, (item, text) in enumerate(zip(items, texts, strict=True), 1):
        text = f"{number}. {text}" if are_steps else text
        follows = _QUALIFIES.match(text) or (opening and REFERS_BACK.match(text))
        if item in looked_up:
            continue
        if follows and rules[first:]:
            rules[-1].blocks.append(text)
        else:
            whole = replace(inside, line=line_of(item), blocks=[text], is_item=True)
            rules += (None if are_steps else _inner_rules(item, lines, whole)) or [whole]
    if looked_up:
        table = "\n".join(source_of(item, lines) for item in looked_up)
        rules.append(replace(inside, line=line_of(looked_up[0]), blocks=[table]))
    return rules


def is_contents(node: SyntaxTreeNode, lines: list[str], title: str) -> bool:
    """Links to the file's own headings, or short lines under a title that says so."""
    items = source_of(node, lines).split("\n")
    links = sum(bool(re.fullmatch(r"[\W\d]*\[.+\]\(#.*\)\W*", item)) for item in items)
    is_titled = re.fullmatch(r"(?i)\W*(?:(?:table of )?contents|toc)\W*", title)
    return links * 2 > len(items) or bool(is_titled and not re.search(r"[`/]", "".join(items)))


def source_of(node: SyntaxTreeNode, lines: list[str]) -> str:
    return "\n".join(lines[slice(*node.map or (0, 0))]).rstrip()


def line_of(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 1


def _inner_rules(item: SyntaxTreeNode, lines: list[str], whole: Passage) -> list[Passage] | None:
    """For an item that is some words and then a list."""
    *before, last = item.children
    if last.type not in LISTS or [node.type for node in before] != ["paragraph"]:
        return None
    opening = "\n".join(whole.blocks[0].split("\n")[: line_of(last) - line_of(item)]).strip()
    return list_rules(last, lines, replace(whole, blocks=[opening]))


def _introduced(above: Passage, opening: str) -> tuple[list[Passage], Passage] | None:
    """What of the opening is a rule by itself, and the setting that each item gets."""
    label = opening.strip("*_: ")
    is_label = len(label.split()) <= _LONGEST_LABEL_WORDS and not re.search(r"[`.!?*:\n]", label)
    if not opening:
        return [], above
    if is_label and not above.context:
        return [], replace(above, headings=(*above.headings, label))
    start = max((found.end() for found in _SENTENCE_START.finditer(opening)), default=0)
    rule, last = opening[:start].rstrip(), opening[start:]
    introduces = last.rstrip("*_").endswith(":") and len(last.split()) >= FEWEST_WORDS
    if len(rule) > _LONGEST_CONTEXT / 2 and introduces and not REFERS_BACK.match(last):
        return [replace(above, blocks=[rule])], replace(above, context=(*above.context, last))
    fits = len(opening) <= _LONGEST_CONTEXT
    return ([], replace(above, context=(*above.context, opening))) if fits else None


def _is_fragment(text: str, is_introduced: bool) -> bool:
    """A name, a path or a command with its gloss, or a few words that finish a sentence above."""
    fewest = FEWEST_WORDS + 2 * is_introduced
    is_short = len(text.split()) < fewest and not text.endswith((".", "!"))
    is_entry = _INDEX_ITEM.match(text) and len(text) <= _LONGEST_GLOSS
    return bool(is_entry) or (is_short and not _DIRECTS.match(text))


def _item_text(item: SyntaxTreeNode, lines: list[str]) -> str:
    source = source_of(item, lines)
    if not (marker := _MARKER.match(source)):
        return source
    width = len(source[: marker.start(1) if marker[1] else marker.end()].expandtabs(4))
    indent = re.compile(r"(?<=\n)[ \t]+")
    return indent.sub(lambda found: found[0].expandtabs(4)[width:], source[marker.end() :])
