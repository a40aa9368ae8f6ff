"""Render a lesson's text as HTML that runs nothing and hides nothing."""

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any
from urllib.parse import unquote, urlencode

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

_MARKER = re.compile(r"⟦U\+((?:10|[0-9A-F])?[0-9A-F]{4})⟧")
_UNUSUAL = re.compile(r"[^\t\n -~]")
_UNSEEN_CATEGORIES = ("Cc", "Cf", "Cs", "Zl", "Zp")
# Letters, marks and signs that are drawn as nothing.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2065\u2800\u3164\ufe00-\ufe0f\uffa0"
    "\ufff0-\ufff8\U000e0000-\U000e0fff]"
)
_WORD = re.compile(r"[^\W\d_]+")
_PIPE = re.compile(r"(?<!\\)\|")
_WEB_ADDRESS = re.compile(r"https?://[!-~]+", re.IGNORECASE)


def reveal(text: str) -> str:
    """Spell out each invisible character, as in ⟦U+200B⟧. `conceal` gives the text back."""

    def spelled(match: re.Match[str]) -> str:
        # A marker that the text itself holds is escaped, or saving would make it invisible.
        hidden = _is_hidden(text, match.start()) or _MARKER.match(text, match.start())
        return f"⟦U+{ord(match[0]):04X}⟧" if hidden else match[0]

    return _UNUSUAL.sub(spelled, text)


def conceal(text: str) -> str:
    return _MARKER.sub(lambda marker: chr(int(marker[1], 16)), text)


def marked(text: str) -> Markup:
    """Plain text as HTML, with its invisible characters highlighted."""
    return _highlighted(escape(reveal(text)))


@dataclass(frozen=True, slots=True)
class Bundle:
    """The skill that a text belongs to, so that its links to its own files can be followed."""

    skill: str
    files: Sequence[str]
    shown: str = "SKILL.md"

    def address_of(self, target: str) -> str | None:
        path, _, heading = unquote(target).partition("#")
        anchor = f"#{_anchor(heading)}" if heading else ""
        if not path:
            return anchor or None
        beside = posixpath.join(posixpath.dirname(self.shown), path)
        for name in map(posixpath.normpath, (beside, path)):
            if name in (*self.files, "SKILL.md"):
                query = urlencode({"id": self.skill, "name": name}, errors="replace")
                return f"/file?{query}{anchor}"
        return None


def markdown(text: str, bundle: Bundle | None = None) -> Markup:
    """Markdown drops some things that an agent would still read. Such a block shows as source."""
    lines = _with_whole_rows(reveal(text))
    tokens, html = _MARKDOWN.parse("\n".join(lines)), ""
    env: dict[str, Any] = {"links": [], "anchors": Counter(), "bundle": bundle}
    starts = [at for at, token in enumerate(tokens) if token.map and not token.level]
    first_lines = [0, *((tokens[at].map or [0])[0] for at in starts[1:]), len(lines)]
    for (start, end), (first, last) in zip(
        pairwise([*starts, len(tokens)]), pairwise(first_lines), strict=False
    ):
        block = _MARKDOWN.renderer.render(tokens[start:end], _MARKDOWN.options, env)
        source = "\n".join(lines[first:last])
        if Counter(_WORD.findall(source)) - Counter(_WORD.findall(re.sub("<[^>]*>", " ", block))):
            block = f'<pre class="source">{escape(source)}</pre>'
        html += block
    return _highlighted(html)


def _with_whole_rows(text: str) -> list[str]:
    """The lines, with each `|` escaped that would push part of a table's row off its end."""
    lines, columns = text.split("\n"), 0
    for token in _MARKDOWN.parse(text) if "|" in text else ():
        columns = 0 if token.type == "table_open" else columns + (token.type == "th_open")
        if token.type == "tr_open" and token.map and columns:
            row = lines[token.map[0]]
            if len(_cell_borders(row)) >= columns:
                row = re.sub("`[^`]*`", lambda code: _PIPE.sub(r"\\|", code[0]), row)
            for at in reversed(_cell_borders(row)[columns - 1 :]):
                row = f"{row[:at]}\\{row[at:]}"
            lines[token.map[0]] = row
    return lines


def _cell_borders(row: str) -> list[int]:
    places = (pipe.start() for pipe in _PIPE.finditer(row))
    return [at for at in places if row[:at].strip(" \t>") and row[at + 1 :].strip()]


def _anchor(heading: str) -> str:
    """As GitHub names it, with a prefix so that it cannot take the ID of one of our elements."""
    return "h-" + re.sub(r"[^\w -]", "", heading.strip().lower()).replace(" ", "-")


def _is_hidden(text: str, at: int) -> bool:
    if text[at] in "\u200c\u200d\ufe0e\ufe0f" and at:
        # Emoji and some scripts need one of these after a character. A run could carry a message.
        before = (
            text[at - 2] if at > 1 and text[at - 1 : at + 1] == "\ufe0f\u200d" else text[at - 1]
        )
        return before < "\u0590" or _is_blank(before)
    return _is_blank(text[at])


def _is_blank(character: str) -> bool:
    return unicodedata.category(character) in _UNSEEN_CATEGORIES or bool(_BLANK.match(character))


def _highlighted(html: str) -> Markup:
    def highlight(marker: re.Match[str]) -> str:
        name = unicodedata.name(chr(int(marker[1], 16)), "control character").lower()
        return f'<mark class="unseen" title="{name}">{marker[0]}</mark>'

    return Markup(_MARKER.sub(highlight, html))


def _link_open(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    own = env["bundle"] and env["bundle"].address_of(tokens[at].attrs["href"])
    env["links"].append(tokens[at].attrs | {"own": own})
    return f'<a href="{escape(own)}">' if own else '<span class="label">'


def _link_close(_: Any, __: Sequence[Token], ___: int, ____: Any, env: dict[str, Any]) -> str:
    """A link shows where it leads. A web address can be followed only by its own text."""
    link = env["links"].pop()
    target = escape(link["href"])
    if _WEB_ADDRESS.fullmatch(link["href"]):
        target = Markup('<a href="{0}" rel="noreferrer nofollow">{0}</a>').format(target)
    title = f" {escape(link['title'])}" if link.get("title") else ""
    label_end = "</a>" if link["own"] else "</span>"
    return f'{label_end} <span class="target">({target}{title})</span>'


def _code(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    """Skills often name their files in backticks, with no link."""
    text = tokens[at].content
    may_link = env["bundle"] and not (env["links"] or text.startswith("#"))
    own, code = may_link and env["bundle"].address_of(text), f"<code>{escape(text)}</code>"
    return f'<a href="{escape(own)}">{code}</a>' if own else code


def _fence(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    info, code = escape(tokens[at].info.strip()), escape(tokens[at].content)
    label = f'<span class="language">{info}</span>' if info else ""
    return f"<pre>{label}<code>{code}</code></pre>\n"


def _heading(_: Any, tokens: Sequence[Token], at: int, __: Any, env: dict[str, Any]) -> str:
    """Below the page's own headings, which a lesson must not pass for."""
    level = min(max(int(tokens[at].tag[1]), 2) + 1, 6)
    if tokens[at].nesting < 0 or not env["bundle"]:
        return f"<{'/' * (tokens[at].nesting < 0)}h{level}>"
    anchor = _anchor("".join(part.content for part in tokens[at + 1].children or ()))
    earlier = env["anchors"][anchor]
    env["anchors"][anchor] += 1
    anchor += f"-{earlier}" if earlier else ""
    return f'<h{level} id="{anchor}">'


def _cell(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Without its alignment, which is an inline style."""
    return f"<{tokens[at].tag}>"


_RULES: dict[str, Callable[..., str]] = {
    "link_open": _link_open,
    "link_close": _link_close,
    "code_inline": _code,
    "fence": _fence,
    "heading_open": _heading,
    "heading_close": _heading,
    "th_open": _cell,
    "td_open": _cell,
}


class _Markdown(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("commonmark", {"html": False})
        # Images load things, references vanish, and entities can spell invisible characters.
        self.enable("table").disable(["image", "reference", "entity", "autolink"])
        for name, rule in _RULES.items():
            self.add_render_rule(name, rule)

    def normalizeLink(self, url: str) -> str:
        return url


_MARKDOWN = _Markdown()
