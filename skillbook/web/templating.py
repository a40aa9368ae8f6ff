"""The templates, and the filters that they may use."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any
from urllib.parse import urlencode

from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from skillbook.domain.dates import is_valid_on, today
from skillbook.domain.edits import EDITABLE_FIELDS, changes_between
from skillbook.domain.naming import clip
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.text.plural import count
from skillbook.triggers.derived import triggers_of
from skillbook.triggers.picking import can_stop
from skillbook.web.compare import compare, passages
from skillbook.web.entries import members, other_versions
from skillbook.web.excerpts import screened
from skillbook.web.untrusted import markdown, marked, reveal


def url(path: str, query: Mapping[str, Any] | None = None, /, **more: Any) -> str:
    given = {key: value for key, value in {**(query or {}), **more}.items() if value}
    return f"{path}?{urlencode(given, errors='replace')}" if given else path


def _when(value: object) -> Markup:
    """In UTC. The page's script restates it in the reader's own zone."""
    try:
        moment = datetime.fromisoformat(str(value)).astimezone(UTC)
    except (ValueError, OverflowError):
        return marked(str(value or ""))
    return Markup(f'<time datetime="{moment:%Y-%m-%dT%H:%M:%SZ}">{moment:%Y-%m-%d %H:%M}Z</time>')


def _who(actor: object) -> str:
    kind, _, name = str(actor or "").partition(":")
    return f"agent {name}" if kind == "agent" else name or kind


def _plain(value: object) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_plain, value))
    if isinstance(value, dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return {True: "yes", False: "no"}[value] if isinstance(value, bool) else str(value or "")


def _settings(new: Skill, old: Skill | None) -> dict[str, list[Any]]:
    """`[before, after]` for each field but the body that `new` changes or, if it is new, sets."""
    blank = Skill(id="", name=new.name, description="", body="", section="")
    changes = changes_between(old or blank, new)
    if changes.keys() & {"when", "stop"}:  # Whoever allows a stop must see what it stops.
        changes["when"] = [(old or blank).trigger_line, new.trigger_line]
    return {field: changes[field] for field in EDITABLE_FIELDS if field in changes}


def _prose(value: object) -> Markup:
    """One line of plain text, in which backticks mark code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(marked(_plain(value)))))


def _sentence(message: object) -> str:
    """A message of the book's as a sentence. One that opens with a name keeps its case."""
    text = re.sub(r"^[a-z]+ ", lambda word: word[0].capitalize(), str(message))
    return text if text.endswith((".", "!", "?")) else f"{text}."


def _finalize(value: object) -> object:
    """Applies to everything that a template prints, so no field can hide a character."""
    if isinstance(value, Markup):
        return value
    return "" if value is None else reveal(str(value))


TEMPLATES = Environment(
    loader=PackageLoader("skillbook.web"),
    autoescape=True,
    finalize=_finalize,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    url=url, compare=compare, passages=passages, screened=screened, settings=_settings
)
TEMPLATES.filters.update(
    markdown=markdown,
    marked=lambda value: marked(_plain(value)),
    plain=_plain,
    prose=_prose,
    sentence=_sentence,
    signed=lambda value: f"{value:+.2f}".replace("-", "\N{MINUS SIGN}") if value else "0.00",
    when=_when,
    who=_who,
    triggers=triggers_of,
    members=members,
    other_versions=other_versions,
    clip=clip,
    counted=count,
    number="{:,}".format,
)
TEMPLATES.tests["long"] = lambda text: text.count("\n") > 12 or len(text) > 1000
TEMPLATES.tests["included"] = lambda skill: skill.layer not in (PROJECT, PERSONAL)
TEMPLATES.tests["able_to_stop"] = lambda skill: any(map(can_stop, skill.when))
TEMPLATES.tests["in_force"] = lambda skill: is_valid_on(
    today(), skill.valid_from, skill.valid_until
)
