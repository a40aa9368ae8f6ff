"""Cut an answer to a number of tokens, so that no host cuts it blindly or drops it."""

import json
from bisect import bisect_right
from collections.abc import Iterable
from typing import TypeVar

from skillbook.errors import InvalidError
from skillbook.text.tokens import count_tokens

LISTING_TOKENS = 2_000
# Claude Code refuses a result of over 25,000 tokens.
TEXT_TOKENS = 16_000

_Item = TypeVar("_Item")


def as_json(value: object) -> str:
    """An answer as a model is shown it."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    # A file name that is not UTF-8 arrives with lone surrogates, which cannot be sent.
    return text.encode(errors="replace").decode()


def first_page(items: Iterable[_Item]) -> list[_Item]:
    """At least one item, so that paging always moves on."""
    page: list[_Item] = []
    budget = LISTING_TOKENS - 100  # For the fields around the list.
    for item in items:
        budget -= count_tokens(as_json(item) + ",")
        if budget < 0 and page:
            break
        page.append(item)
    return page


def part_of(text: str, offset: int) -> tuple[str, int | None]:
    """As much as fits from `offset` on, and where the rest starts."""
    if not 0 <= offset <= len(text):
        raise InvalidError(f"offset {offset} is outside the text, which ends at {len(text)}")
    rest = text[offset : offset + 8 * TEXT_TOKENS]
    if count_tokens(as_json(rest)) > TEXT_TOKENS:
        # In steps that keep each part of a base64 text decodable by itself.
        sizes = range(0, len(rest), 256)
        fitting = bisect_right(sizes, TEXT_TOKENS, key=lambda n: count_tokens(as_json(rest[:n])))
        rest = rest[: sizes[fitting - 1]]
    end = offset + len(rest)
    return rest, end if end < len(text) else None
