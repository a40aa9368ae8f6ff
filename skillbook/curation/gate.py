"""The one function that every new or changed text passes, whatever its source."""

import logging
import re
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from skillbook.curation.memory import Known, Memory
from skillbook.curation.personal_details import personal_detail
from skillbook.curation.proposal import Proposal, Verdict
from skillbook.curation.screen import screen_frontmatter, screen_text
from skillbook.domain.naming import clip
from skillbook.domain.record import Record
from skillbook.domain.standing import in_force
from skillbook.errors import EmbedderError
from skillbook.store.draft import Draft
from skillbook.text.secrets import find_secrets, find_secrets_in_file

if TYPE_CHECKING:
    from skillbook.curation.refine.room import Room


class Gate:
    def __init__(self, draft: Draft, memory: Memory) -> None:
        self._draft = draft
        self._memory = memory
        self._embedder_failure: str | None = None

    def judge(self, proposal: Proposal, *, approved: bool = False) -> Verdict:
        """A person's approval lifts every hold, but no block."""
        refusal = self._secret(proposal) or self._tombstone(proposal) or self._duplicate(proposal)
        if refusal or approved:
            return refusal or Verdict("applied")
        doubts = list(self._doubts(proposal)) or list(self._lack_of_room(proposal))
        if not doubts:
            return Verdict("applied")
        reasons = "; ".join(dict.fromkeys(reason for reason, _ in doubts))
        return Verdict("held", reasons, next((near for _, near in doubts if near), None))

    def _secret(self, proposal: Proposal) -> Verdict | None:
        files = {name: blob.data for name, blob in proposal.files.items() if blob}
        found = {
            "it": find_secrets(f"{proposal.new_source}\n{proposal.new_wording}"),
            "a file's name": find_secrets("\n".join(files)),
            **{name: find_secrets_in_file(data) for name, data in files.items()},
        }
        for name, secrets in found.items():
            if secrets:
                remedy = "take it out, or name an environment variable in its place"
                return Verdict("blocked", f"{name} holds a secret ({secrets[0].kind}); {remedy}")
        return None

    def _tombstone(self, proposal: Proposal) -> Verdict | None:
        if not (proposal.new_wording or proposal.old_text is None):
            return None
        whole = self._repeats(proposal, proposal.lesson.text, proposal.mistakes)
        added = self._repeats(proposal, proposal.new_wording) if proposal.old_text else ()
        for known in (*whole, *added):
            if known.kind == "rejected":
                return Verdict("blocked", f"it repeats {self._describe(known)}", known.id)
        return None

    def _duplicate(self, proposal: Proposal) -> Verdict | None:
        if proposal.old_text and not proposal.new_wording:
            return None
        for known in self._repeats(proposal, proposal.lesson.text, proposal.mistakes):
            known = self._successor(known)
            if known.id in proposal.replaces or not known.audience.covers(proposal.audience):
                continue
            if known.kind in ("live", "held"):
                where = "the inbox" if known.kind == "held" else "the book"
                return Verdict("duplicate", f"{where} has it already, as {known.id}", known.id)
        return None

    def _doubts(self, proposal: Proposal) -> Iterator[tuple[str, str | None]]:
        old_front = proposal.old_text.front if proposal.old_text else {}
        new_keys = [
            key for key, value in proposal.text.front.items() if old_front.get(key) != value
        ]
        for concern in (*screen_text(proposal.new_source), *screen_frontmatter(new_keys)):
            yield f"the screen found this: {concern.message}", None
        if proposal.author.is_agent and (detail := personal_detail(proposal.new_source)):
            yield f"it holds {detail}, which may be a person's own", None
        if proposal.doubt:
            yield proposal.doubt, None
        if proposal.new_wording:
            yield from self._likenesses(proposal)
            yield from ((reason, None) for reason in self._missing_headings(proposal))
        if self._draft.policy.review == "all":
            yield 'this book reviews everything (review = "all")', None

    def _lack_of_room(self, proposal: Proposal) -> Iterator[tuple[str, None]]:
        limited = self._draft.policy.refine != "manual" and proposal.author.is_agent
        if limited and (reason := self._room.lacking_for(proposal)):
            yield reason, None

    @cached_property
    def _room(self) -> "Room":
        from skillbook.curation.refine.room import Room

        return Room(self._draft)

    def _likenesses(self, proposal: Proposal) -> Iterator[tuple[str, str | None]]:
        """At most one: the strongest sign that the book has met this lesson before."""
        paragraphs = re.split(r"\n\s*\n", proposal.new_wording)
        for text in dict.fromkeys((*paragraphs, proposal.skill.description)):
            for known in self._repeats(proposal, text):
                if known.unwanted:
                    yield f"part of it repeats {self._describe(known)}", known.id
                    return
        for text in (proposal.lesson.text, proposal.lesson.content):
            for known in self._repeats(proposal, text, proposal.mistakes):
                if self._matters(known, proposal):
                    yield f"it states the lesson of {self._describe(known)}", known.id
                    return
        try:
            yield from self._resemblances(proposal)
        except EmbedderError as error:
            if not self._embedder_failure:
                self._embedder_failure = str(error)
                logging.getLogger("skillbook").warning("%s", error)
            yield "the embedder could not load, so it was not compared with the tombstones", None

    def _resemblances(self, proposal: Proposal) -> Iterator[tuple[str, str]]:
        resemblance = self._memory.resemblance(proposal.audience)
        replacing = next(iter(proposal.replaces), None)
        others = self._memory.about_other_mistakes(proposal.lesson) if proposal.mistakes else ()
        near = resemblance.near_rejected(proposal.new_wording, replacing=replacing, ignoring=others)
        if near:
            # An approved correction stays near its tombstone; mending a typo in it is no news.
            old = proposal.old_lesson and resemblance.near_rejected(
                proposal.old_lesson.text, replacing=replacing
            )
            if not (old and old.id == near.id and old.score >= near.score):
                known = self._memory.get(near.id)
                yield f"it is close to {self._describe(known)}", near.id
                return
        near = resemblance.contradicted(proposal.lesson.text, replacing=replacing)
        if near and near.id not in proposal.replaces:
            known = self._memory.get(near.id)
            yield f"it seems to contradict {self._describe(known)}", near.id

    def _missing_headings(self, proposal: Proposal) -> Iterator[str]:
        template = self._draft.layout.config.templates.get(proposal.skill.section)
        found = re.findall(r"(?m)^#+ +(.*?)[ #]*$", proposal.skill.body.casefold())
        for heading in template.headings if template else ():
            if heading.casefold() not in found:
                yield f"it lacks the heading {heading!r}, which its section requires"

    def _repeats(
        self, proposal: Proposal, text: str, mistakes: tuple[str, ...] = ()
    ) -> list[Known]:
        return [
            known
            for known in self._memory.repeated_by(text, mistakes)
            if known.id not in (proposal.skill.id, *proposal.replaces)
            and known.audience.overlaps(proposal.audience)
        ]

    def _matters(self, known: Known, proposal: Proposal) -> bool:
        if known.kind == "archived":
            archival = self._latest(known, "archive")
            return not (archival and archival.get("cause") in ("undo", "revert"))
        return known.unwanted or (known.kind == "live" and known.audience.covers(proposal.audience))

    def _successor(self, known: Known) -> Known:
        """The skill that this one was combined into, or itself."""
        archival = self._latest(known, "archive") if known.kind == "archived" else None
        into = archival.get("into") if archival else None
        return self._memory.get(into) if into and self._draft.exists(into) else known

    def _latest(self, known: Known, kind: str) -> Record | None:
        records = in_force(self._draft.ledger.records(known.id))
        return next((record for record in reversed(records) if record.kind == kind), None)

    def _describe(self, known: Known) -> str:
        what = "skill" if known.kind == "live" else f"{known.kind} lesson"
        if not self._draft.actor.sees(known.audience):
            return f"a {what} outside your scope"
        if known.kind != "rejected":
            return f"the {what} {known.id}"
        rejection = self._latest(known, "reject")
        why = clip(rejection.get("reason", ""), 300) if rejection else ""
        return f"the tombstone {known.id}" + (f" (rejected because: {why})" if why else "")
