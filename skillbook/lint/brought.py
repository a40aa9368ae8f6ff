"""Compare with the tombstones the text that plain git has brought since a base commit."""

from collections.abc import Iterator, Sequence

from skillbook.curation.gate.proposal import added_lines
from skillbook.domain.skill import Skill
from skillbook.lint.finding import Finding, finding
from skillbook.lint.skill_file import SkillFile
from skillbook.recall.search.resources import SearchResources
from skillbook.store.layout import Layout
from skillbook.store.rejected_wording import RejectedWording
from skillbook.store.store import Store


def near_tombstones(
    layout: Layout,
    ungated: Sequence[tuple[Skill | None, SkillFile]],
    files: Sequence[SkillFile],
    rejected: RejectedWording,
) -> Iterator[Finding]:
    """`ungated` are the live files whose change has no record, each with what it was before."""
    if not (ungated and rejected):
        return
    from skillbook.curation.gate.similarity import SimilarityCheck

    live = {f.skill.id: f.skill.lesson.text for f in files if f.skill and f.state == "live"}
    check = SimilarityCheck(SearchResources(Store(layout.root)).vectors, live, rejected.texts)
    for before, file in ungated:
        if not (skill := file.skill) or any(f.rule == "live-tombstone" for f in file.findings):
            continue
        old = f"{before.description}\n\n{before.lesson.text}" if before else ""
        new = added_lines(old, f"{skill.description}\n\n{skill.lesson.text}").strip()
        near = check.near_rejected(new, replacing=skill.id) if new else None
        if near and rejected.applies(near.id, skill):
            message = (
                f"text that did not pass the gate is close to the tombstone {near.id}; compare "
                f"them with `skillbook why {near.id}`"
            )
            yield finding("near-tombstone", file.path, 1, message)
