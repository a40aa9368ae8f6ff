"""Check the links and headings in a skill's body. Parsing is slow, so it is done only if needed."""

import os
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from skillbook.lint.finding import Finding, finding

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_MAY_LINK_TO_A_FILE = re.compile(r"\](?:\(|:)\s{0,9}+(?!https?:|#)")
# A URL, an absolute path, or a path that is filled in later: none names a bundled file.
_ELSEWHERE = re.compile(r"^(?:[A-Za-z][\w+.-]*:|[/~])|[{$<]")


def broken_links(path: str, body: str, first_line: int) -> Iterator[Finding]:
    if not _MAY_LINK_TO_A_FILE.search(body):
        return
    for line, link in _links(body):
        target = unquote(re.split("[#?]", link, maxsplit=1)[0])
        is_local = target and not _ELSEWHERE.search(target)
        if is_local and not os.path.exists(os.path.join(os.path.dirname(path), target)):
            message = f"the link to {target!r} leads to no file; add the file or fix the link"
            yield finding("broken-link", path, first_line + line, message)


def missing_headings(body: str, required: tuple[str, ...]) -> list[str]:
    if not required:
        return []
    blocks = _parser(inline=False).parse(body)
    titles = (blocks[i + 1].content for i, b in enumerate(blocks) if b.type == "heading_open")
    present = set(map(_plain, titles))
    return [heading for heading in required if _plain(heading) not in present]


def _plain(heading: str) -> str:
    return " ".join(heading.strip("*_: ").casefold().split())


def _links(body: str) -> Iterator[tuple[int, str]]:
    references: dict[str, Any] = {}
    for block in _parser(inline=False).parse(body, references):
        if block.type == "inline" and block.map and "]" in block.content:
            line = block.map[0]
            [inline] = _parser(inline=True).parseInline(block.content, references)
            for token in inline.children or ():
                line += token.type in ("softbreak", "hardbreak")
                if token.type in ("link_open", "image"):
                    yield line, str(token.attrGet("href") or token.attrGet("src") or "")


@cache
def _parser(*, inline: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt() if inline else MarkdownIt().disable("inline")
