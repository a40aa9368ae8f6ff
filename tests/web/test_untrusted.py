"""A lesson's text can neither act nor hide."""

import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbook.web.compare import compare
from skillbook.web.untrusted import Bundle, conceal, markdown, marked, reveal

_PIECES = [
    *("<script>", "<img src=x>", '"', "'", "&#x200b;", "\u200b", "\u202e", "\r", "\0", "\ufe0f"),
    *("[a](", "![a](", "https://site.test/", "javascript:", ")", "⟦U+", "200B⟧", "é", "\u200d"),
    *("```", "`", "\n", "\n\n", "# ", "> ", "- ", "|", "|-:|", "*", " ", "word"),
]
texts = st.lists(st.sampled_from(_PIECES), max_size=25).map("".join)
seeded = settings(derandomize=True, deadline=None, max_examples=200)
_OWN_TAG = re.compile(
    r"</?(p|h[3-6]|pre|code|em|strong|[uo]l|li|blockquote|t(able|head|body|r|h|d)|span|mark|a)"
    r'( (class|title|start|rel)="[\w -]*"| href="https?://[^"<>]*")*>|<[bh]r />'
)


def seen(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


@seeded
@given(texts)
def test_markdown_makes_only_harmless_tags_and_no_invisible_character(text):
    rendered = markdown(text)
    assert "<" not in _OWN_TAG.sub("", rendered)
    assert not {*"\u200b\u202e\r\0"} & {*seen(rendered)}


@seeded
@given(texts)
def test_what_is_revealed_comes_back_exactly(text):
    assert conceal(reveal(text)) == text
    assert seen(marked(text)) == reveal(text)


@seeded
@given(texts, texts)
def test_a_comparison_drops_nothing(old, new):
    assert [conceal(seen(side)) for side in compare(old, old + new)] == [old, old + new]


@pytest.mark.parametrize(
    "text",
    [
        "<!-- hidden -->",
        "[//]: # (hidden)",
        '[a](https://site.test "hidden")',
        "[a](https://site.test/hidden)",
        "[](hidden)",
        "![hidden](x.png)",
        "```sh hidden\nls\n```",
        "|a|\n|-|\n|b|hidden|",
        "> " * 40 + "hidden",
    ],
)
def test_what_markdown_would_hide_is_shown(text):
    assert "hidden" in seen(markdown(text))


def test_ordinary_markdown_is_rendered():
    rendered = markdown("## Fix\nUse `-u`, as **[the manual](https://site.test/a)** says.")
    assert rendered.startswith("<h3>Fix</h3><p>Use <code>-u</code>, as <strong>")
    assert (
        '<a href="https://site.test/a" rel="noreferrer nofollow">https://site.test/a<' in rendered
    )


def test_emoji_and_scripts_keep_their_joiners_but_a_run_of_them_is_shown():
    for text in (
        "⚠\ufe0f",
        "👩\u200d💻",
        "❤\ufe0f\u200d🔥",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
    ):
        assert reveal(text) == text
    assert reveal("a\u200db") == "a⟦U+200D⟧b"
    assert reveal("⚠\ufe0f\ufe0f\U000e0041") == "⚠\ufe0f⟦U+FE0F⟧⟦U+E0041⟧"


@pytest.mark.parametrize("cell", ["`ls | wc`", "this | that", "`a || b` | c"])
def test_a_pipe_in_a_cell_stays_in_its_table(cell):
    rendered = markdown(f"# Title\n\n| Job | Command |\n|--|--|\n| count | {cell} |\n\nEnd")
    assert "<table>" in rendered and "<pre" not in rendered
    assert cell.replace("`", "") in seen(rendered)


def test_only_a_bundled_file_or_a_heading_becomes_a_link_of_our_own():
    bundle = Bundle("str-1", ["docs/a b.md", "run.sh"], "docs/start.md")
    text = "[a](a%20b.md#Top) `run.sh` [b](../../x) [c](/act) [d](//site.test) [e](#main)\n# Main"
    rendered = markdown(text, bundle)
    assert re.findall('(?:href|<h3 id)="([^"]*)"', rendered) == [
        "/file?id=str-1&amp;name=docs%2Fa+b.md#h-top",
        "/file?id=str-1&amp;name=run.sh",
        "#h-main",
        "h-main",
    ]
