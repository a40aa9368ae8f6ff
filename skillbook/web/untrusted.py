"""Render a lesson's text as HTML that runs nothing and hides nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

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


def markdown(text: str) -> Markup:
    html = _MARKDOWN.render(text := reveal(text), {"links": []})
    # Markdown drops some things, such as a table's surplus cells, that an agent would still read.
    if Counter(_WORD.findall(text)) - Counter(_WORD.findall(re.sub("<[^>]*>", " ", html))):
        html = Markup('<pre class="source">{}</pre>').format(text)
    return _highlighted(html)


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
    env["links"].append(tokens[at].attrs)
    return '<span class="label">'


def _link_close(_: Any, __: Sequence[Token], ___: int, ____: Any, env: dict[str, Any]) -> str:
    """A link shows where it leads. Only a web address can be followed, and only by its own text."""
    link = env["links"].pop()
    target = escape(link["href"])
    if _WEB_ADDRESS.fullmatch(link["href"]):
        target = Markup('<a href="{0}" rel="noreferrer nofollow">{0}</a>').format(target)
    title = f" {escape(link['title'])}" if link.get("title") else ""
    return f'</span> <span class="target">({target}{title})</span>'


def _fence(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    info, code = escape(tokens[at].info.strip()), escape(tokens[at].content)
    label = f'<span class="language">{info}</span>' if info else ""
    return f"<pre>{label}<code>{code}</code></pre>\n"


def _heading(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Below the page's own headings, which a lesson must not pass for."""
    level = max(int(tokens[at].tag[1]), 2) + 1
    return f"<{'/' * (tokens[at].nesting < 0)}h{min(level, 6)}>"


def _cell(_: Any, tokens: Sequence[Token], at: int, *__: Any) -> str:
    """Without its alignment, which is an inline style."""
    return f"<{tokens[at].tag}>"


_RULES: dict[str, Callable[..., str]] = {
    "link_open": _link_open,
    "link_close": _link_close,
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
