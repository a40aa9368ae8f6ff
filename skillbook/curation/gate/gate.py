"""The checks that every new or changed text passes, whatever its source."""

import re
from collections.abc import Container, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.curation.facts import why_rejected
from skillbook.curation.gate.duplicate_index import DuplicateIndex, IndexedLesson
from skillbook.curation.gate.personal_details import personal_detail
from skillbook.curation.gate.proposal import Proposal, Verdict
from skillbook.curation.gate.rulings import Ruling, Rulings
from skillbook.curation.gate.screen import screen_frontmatter, screen_text
from skillbook.domain.actor import Audience, are_shown_together
from skillbook.domain.contained_wording import texts_in, texts_in_file
from skillbook.domain.derived_state import in_force
from skillbook.domain.holds import HoldCode, HoldReason
from skillbook.domain.naming import clip
from skillbook.domain.record import Record
from skillbook.domain.skill import PERSONAL
from skillbook.store.draft import Draft
from skillbook.store.purging.notes import holds_purged_text
from skillbook.text.secrets import find_secrets, find_secrets_in_file, redact

if TYPE_CHECKING:
    from skillbook.curation.budget import BudgetCheck
    from skillbook.curation.gate.tombstone_rulings import TombstoneRulings

BESIDE_LIVE: frozenset[HoldCode] = frozenset(("contradiction", "near-skill"))
JUDGED: frozenset[HoldCode] = frozenset(("near-tombstone", "unjudged", *BESIDE_LIVE))
"""The holds that rest on likeness alone. Every other one needs a person."""

_MOST_COMPARED_FOR_A_PERSON = 200  # A script that fills a book should not wait for advice.


def ruled_reason(ruling: Ruling, other: str, layer: str | None = None) -> str:
    """The judge's words may quote a personal lesson, so a project keeps none about one."""
    why = "" if layer == PERSONAL else clip(redact(ruling.reason), 300)
    return f"{ruling.model} judged it {ruling.relation!r} beside {other}" + (why and f": {why}")


class Gate:
    def __init__(self, draft: Draft, index: DuplicateIndex, rulings: Rulings | None = None) -> None:
        self._rulings = rulings
        self._draft = draft
        self._index = index
        self._compared_for_a_person = 0

    def judge(self, proposal: Proposal, *, approved: bool = False, judged: bool = False) -> Verdict:
        """A person's approval lifts every hold, but no block."""
        refusal = self._secret(proposal) or self._tombstone(proposal) or self._duplicate(proposal)
        if refusal or approved:
            return refusal or Verdict("applied")
        reasons, ruled = list(self._hold_reasons(proposal)), None
        if (judged or proposal.author.is_agent) and all(r.code in JUDGED for r in reasons):
            ruled = self.ruled(proposal)
        if ruled and ruled.outcome != "applied":
            return ruled
        if ruled and reasons:
            reasons = list(
                filter(None, [self._contradiction(proposal) or self._agents_rival(proposal)])
            )
        reasons = reasons or list(self.over_budget(proposal))
        return Verdict.held(*reasons) if reasons else ruled or Verdict("applied")

    def warning(self, proposal: Proposal) -> str | None:
        """For a person's new lesson, which goes live where an agent's would wait."""
        self._compared_for_a_person += 1
        if self._compared_for_a_person > _MOST_COMPARED_FOR_A_PERSON:
            return None
        rival = self._rival(proposal)
        if not rival or self._draft.other_layer(rival.near):  # There both may be meant to stay.
            return rival.message if rival else None
        return (
            f"{rival.message}; both are live, so run `skillbook reject {rival.near}` if that one "
            "is wrong, or `skillbook combine` if they say the same"
        )

    def ruled(self, proposal: Proposal) -> Verdict | None:
        """The judge's verdict on the text beside the tombstones. None if it has no say."""
        if not self._tombstone_rulings:
            return None
        close = self._similar(proposal)
        near = close.near if close and close.code == "near-tombstone" else None
        if not (found := self._tombstone_rulings.on(proposal, near)):
            return None
        ruling, known = found
        if ruling.relation is None:
            why = f"the judge did not compare it with the tombstones, because {ruling.reason}"
            return Verdict.held(
                *filter(None, [close if near else None]), HoldReason("unjudged", why)
            )
        reason = ruled_reason(ruling, self._describe(known), self._draft.other_layer(known.id))
        if ruling.relation == "unsure":
            return Verdict.held(HoldReason("near-tombstone", reason, known.id))
        if ruling.relation == "same":
            return Verdict("blocked", reason, known.id)
        return Verdict("applied", reason if near or ruling.relation == "correction" else None)

    @cached_property
    def _tombstone_rulings(self) -> "TombstoneRulings | None":
        if not self._rulings:
            return None
        from skillbook.curation.gate.tombstone_rulings import TombstoneRulings

        return TombstoneRulings(self._draft, self._index, self._rulings)

    def _secret(self, proposal: Proposal) -> Verdict | None:
        files = {name: blob.data for name, blob in proposal.files.items() if blob}
        found = {
            "it": find_secrets(f"{proposal.new_source}\n{proposal.new_wording}"),
            "one of its fields": [s for text in proposal.new_values for s in find_secrets(text)],
            "a file's name": find_secrets("\n".join(files)),
            **{name: find_secrets_in_file(data) for name, data in files.items()},
        }
        for name, secrets in found.items():
            if secrets:
                remedy = "take it out, or name an environment variable in its place"
                return Verdict("blocked", f"{name} contains a secret ({secrets[0].kind}); {remedy}")
        if holds_purged_text(self._draft.layout, proposal.new_source, proposal.new_wording, files):
            return Verdict("blocked", "it contains a text that was purged; take that out")
        return None

    def _tombstone(self, proposal: Proposal) -> Verdict | None:
        if not (proposal.new_wording or proposal.old_text is None):
            return None
        whole = self._repeats(proposal, proposal.lesson.text, proposal.mistakes)
        added = self._repeats(proposal, proposal.new_wording) if proposal.old_text else ()
        for known in (*whole, *added):
            if known.state == "rejected":
                return Verdict("blocked", f"it repeats {self._describe(known)}", known.id)
        return None

    def _duplicate(self, proposal: Proposal) -> Verdict | None:
        if proposal.old_text and not proposal.new_wording:
            return None
        for known in self._repeats(proposal, proposal.lesson.text, proposal.mistakes):
            known = self._successor(known)
            if known.id in proposal.replaces or not known.audience.covers(proposal.audience):
                continue
            if known.state in ("live", "held"):
                where = "the inbox" if known.state == "held" else "the book"
                reason = f"{where} has it already, as {known.id}"
                if layer := self._draft.other_layer(known.id):
                    ours = self._draft.catalog.layer
                    reason = (
                        f"the {layer} book has it already, as {known.id}; a person can bring it "
                        f"here with `skillbook update {known.id} --layer {ours}`"
                    )
                return Verdict("duplicate", reason, known.id)
        return None

    def _hold_reasons(self, proposal: Proposal) -> Iterator[HoldReason]:
        old_front = proposal.old_text.front if proposal.old_text else {}
        new_keys = [
            key for key, value in proposal.text.front.items() if old_front.get(key) != value
        ]
        for finding in (*screen_text(proposal.new_source), *screen_frontmatter(new_keys)):
            yield HoldReason("screen", f"the screen found this: {finding.message}")
        if proposal.author.is_agent and (detail := personal_detail(proposal.new_source)):
            yield HoldReason("personal-detail", f"it contains {detail}, which may be a person's")
        yield from proposal.hold_reasons
        contained = list(self._contained(proposal))
        yield from contained
        if proposal.new_advice and not contained:
            like = self._repeat(proposal) or self._similar(proposal) or self._agents_rival(proposal)
            yield from filter(None, [like])
        if proposal.new_wording:
            yield from self._missing_headings(proposal)
        if self._draft.policy.review == "all":
            yield HoldReason("review-all", 'this book reviews everything (review = "all")')

    def over_budget(self, proposal: Proposal) -> Iterator[HoldReason]:
        """Asked last, because a text that fits is counted as admitted."""
        policy = self._draft.policy
        limited = policy.refine != "manual" and proposal.author.is_agent
        if limited and not self._budget.reserve(proposal.skill, proposal.replaces):
            yield HoldReason(
                "over-budget",
                f"the book is full at {policy.budget:,} tokens, and no lesson in it can be "
                "archived yet; raise [policy] budget, or approve this",
            )

    @cached_property
    def _budget(self) -> "BudgetCheck":
        from skillbook.curation.budget import BudgetCheck

        return BudgetCheck(self._draft)

    def _contained(self, proposal: Proposal) -> Iterator[HoldReason]:
        """Held and not blocked, because a warning against a lesson may quote it."""
        search = self._index.unwanted_in
        had = search(texts_in(proposal.old_text)) if proposal.old_text else []
        found = {"part of it": [k for k in search(texts_in(proposal.text)) if k not in had]}
        for name, blob in proposal.files.items() if self._index.unwanted(Audience()) else ():
            found[f"its file {name}"] = search(texts_in_file(blob.data)) if blob else []
        for place, lessons in found.items():
            for known in lessons:
                is_other = known.id not in (proposal.skill.id, *proposal.replaces)
                if is_other and known.audience.overlaps(proposal.audience):
                    yield self._about("repeat", f"{place} repeats", known.id)

    def _repeat(self, proposal: Proposal) -> HoldReason | None:
        paragraphs = re.split(r"\n\s*\n", proposal.new_wording)
        for text in dict.fromkeys((*paragraphs, proposal.skill.description)):
            for known in self._repeats(proposal, text):
                if known.unwanted:
                    return self._about("repeat", "part of it repeats", known.id)
        for text in (proposal.lesson.text, proposal.lesson.content) if proposal.new_wording else ():
            for known in self._repeats(proposal, text, proposal.mistakes):
                if self._matters(known, proposal):
                    return self._about("repeat", "it says the same as", known.id)
        for known in self._index.with_cure_of(proposal.skill) if proposal.mistakes else ():
            return self._about("repeat", "it gives the same cure as", known.id)
        return None

    def _similar(self, proposal: Proposal) -> HoldReason | None:
        found = proposal.new_wording and (
            self._near_tombstone(proposal) or self._contradiction(proposal)
        )
        return found or self._described_like_tombstone(proposal)

    def _described_like_tombstone(self, proposal: Proposal) -> HoldReason | None:
        """A learned lesson's description comes from a template, so its signature decides."""
        if not proposal.new_description or proposal.mistakes:
            return None
        return self._close_to(proposal, proposal.new_description, "its description is close to")

    def _near_tombstone(self, proposal: Proposal) -> HoldReason | None:
        others = self._index.about_other_mistakes(proposal.lesson) if proposal.mistakes else ()
        return self._close_to(proposal, proposal.new_wording, "it is close to", others)

    def _close_to(
        self, proposal: Proposal, text: str, opening: str, ignoring: Container[str] = ()
    ) -> HoldReason | None:
        similarity = self._index.similarity(proposal.audience)
        replacing = next(iter(proposal.replaces), None)
        near = similarity.near_rejected(text, replacing=replacing, ignoring=ignoring)
        if not near:
            return None
        # An approved correction stays near its tombstone, so fixing a typo in it is not held.
        old = proposal.old_lesson and similarity.near_rejected(
            proposal.old_lesson.text, replacing=replacing
        )
        if old and old.id == near.id and old.score >= near.score:
            return None
        return self._about("near-tombstone", opening, near.id)

    def _contradiction(self, proposal: Proposal) -> HoldReason | None:
        similarity = self._index.similarity(proposal.audience)
        replacing = next(iter(proposal.replaces), None)
        near = similarity.contradicted(proposal.lesson.text, replacing=replacing)
        if not near or near.id in proposal.replaces:
            return None
        return self._about("contradiction", "it seems to contradict", near.id)

    def _agents_rival(self, proposal: Proposal) -> HoldReason | None:
        return self._rival(proposal) if proposal.author.is_agent and proposal.new_wording else None

    def _rival(self, proposal: Proposal) -> HoldReason | None:
        def counts(other: str) -> bool:
            # Learned lessons share templates, so only their signatures tell them apart.
            is_templated = proposal.mistakes and self._index.get(other).mistakes
            if is_templated or other in (proposal.skill.id, *proposal.replaces):
                return False
            return are_shown_together(proposal.skill, self._draft.entry(other).skill)

        live, text = self._index.similarity(proposal.audience).live, proposal.lesson.text
        replaced = [
            self._draft.entry(key).skill.lesson.text
            for key in proposal.replaces
            if self._draft.exists(key)
        ]
        if other := live.choosing_otherwise(text, replaced, counts):
            return self._about("contradiction", "it seems to contradict", other)
        if other := live.nearest(text, replaced, counts):
            return self._about("near-skill", "it may repeat or correct", other)
        return None

    def _about(self, code: HoldCode, opening: str, other_id: str) -> HoldReason:
        return HoldReason(code, f"{opening} {self._describe(self._index.get(other_id))}", other_id)

    def _missing_headings(self, proposal: Proposal) -> Iterator[HoldReason]:
        template = self._draft.layout.config.templates.get(proposal.skill.section)
        found = re.findall(r"(?m)^#+ +(.*?)[ #]*$", proposal.skill.body.casefold())
        for heading in template.headings if template else ():
            if heading.casefold() not in found:
                message = f"it lacks the heading {heading!r}, which its section requires"
                yield HoldReason("missing-heading", message)

    def _repeats(
        self, proposal: Proposal, text: str, mistakes: tuple[str, ...] = ()
    ) -> list[IndexedLesson]:
        return [
            known
            for known in self._index.repeated_by(text, mistakes)
            if known.id not in (proposal.skill.id, *proposal.replaces)
            and known.audience.overlaps(proposal.audience)
        ]

    def _matters(self, known: IndexedLesson, proposal: Proposal) -> bool:
        if known.state == "archived":
            archival = self._last_archival(known)
            return not (archival and archival.get("cause") in ("undo", "revert", "moved"))
        return known.unwanted or (
            known.state == "live" and known.audience.covers(proposal.audience)
        )

    def _successor(self, known: IndexedLesson) -> IndexedLesson:
        """The skill that this one was combined into, or itself."""
        archival = self._last_archival(known) if known.state == "archived" else None
        into = archival.get("into") if archival else None
        return self._index.get(into) if into and self._draft.exists(into) else known

    def _last_archival(self, known: IndexedLesson) -> Record | None:
        records = in_force(self._draft.ledger.records(known.id))
        return next((record for record in reversed(records) if record.kind == "archive"), None)

    def _describe(self, known: IndexedLesson) -> str:
        what = "skill" if known.state == "live" else f"{known.state} lesson"
        if not self._draft.actor.sees(known.audience):
            return f"a {what} outside your scope"
        layer = self._draft.other_layer(known.id)
        name = f"{known.id} of the {layer} book" if layer else known.id
        if known.state != "rejected":
            return f"the {what} {name}"
        # This may be written in the project's inbox.
        why = "" if layer == PERSONAL else why_rejected(self._draft, known.id)
        if layer and self._draft.catalog.ledger.derived_state(known.id).rejections:
            name = known.id  # It was this project that rejected it, and not the other book.
        return f"the tombstone {name}" + (f" (rejected because: {why})" if why else "")
