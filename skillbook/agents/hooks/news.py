"""The line that tells a person what was learned last time, and what waits for them."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from skillbook.domain.naming import clip
from skillbook.domain.skill import PERSONAL, PROJECT, Skill
from skillbook.files import write_atomically
from skillbook.store.catalog import Catalog
from skillbook.text.plural import count
from skillbook.text.remember import REMEMBERED

if TYPE_CHECKING:
    from skillbook.learning.report import LearnReport

_QUOTED_CHARACTERS = 70
_REFUSED_FILE = "refused.txt"


def note_refused_rules(folder: Path, report: "LearnReport") -> None:
    """Whoever typed `remember:` counts on the rule, and the worker has no terminal to say no."""
    reasons = [
        " ".join((result.reason or result.outcome).split())
        for result, operation in zip(report.results, report.operations, strict=False)
        if result.outcome in ("blocked", "invalid") and REMEMBERED in operation.get("tags", ())
    ]
    if reasons:
        with (folder / _REFUSED_FILE).open("a", encoding="utf-8") as file:
            file.writelines(f"{reason}\n" for reason in reasons)


def news_line(catalog: Catalog, skills: Sequence[Skill], told_file: Path) -> str:
    """`told_file` lists the skills that are no news. An unconfirmed lesson never counts."""
    told = set(told_file.read_text("utf-8", "replace").split("\n")) if told_file.exists() else set()
    unseen = [skill for skill in skills if skill.id not in told]
    learned = [skill for skill in unseen if _is_by_agent(catalog, skill)]
    if unseen:
        write_atomically(told_file, "\n".join(told | {s.id for s in unseen}).encode())
    waiting = sum(not entry.lapses for layer in catalog.layers for entry in layer.inbox.values())
    waiting += sum(skill.status == "disputed" for skill in skills)
    parts = []
    if learned:
        first = clip(
            " ".join((learned[0].content or learned[0].description).split()), _QUOTED_CHARACTERS
        )
        more = f" and {len(learned) - 1:,} more" if learned[1:] else ""
        parts.append(f'learned "{first}"{more}')
    if waiting:
        parts.append(f"has {count(waiting, 'item')} for you in `skillbook review`")
    read = {layer.layer for layer in catalog.layers}
    if missing := [each.name for each in catalog.layout.config.includes if each.name not in read]:
        parts.append(f"lacks the included book {', '.join(missing)} (run `skillbook include`)")
    if (refused := told_file.with_name(_REFUSED_FILE)).exists():
        reasons = refused.read_text("utf-8", "replace").splitlines()
        refused.unlink(missing_ok=True)
        rules = count(len(reasons), "rule")
        parts.append(f"did not save {rules} from `remember:`: {'; '.join(dict.fromkeys(reasons))}")
    return f"skillbook {', and '.join(parts)}." if parts else ""


def _is_by_agent(catalog: Catalog, skill: Skill) -> bool:
    entry = catalog.entries.get(skill.id)
    if not entry or entry.derived.vouched_for or skill.layer not in (PROJECT, PERSONAL):
        return False
    return any(r.kind == "origin" and not r.by_person for r in catalog.ledger.records(skill.id))
