"""Build the skill that an imported entry would become, with an unused ID and name."""

import posixpath
from dataclasses import dataclass, replace

from skillbook.curation.gate import agent_limits
from skillbook.curation.gate.proposal import Proposal
from skillbook.curation.operations import authoring
from skillbook.curation.operations.apply import without_secrets
from skillbook.domain import limits
from skillbook.domain.actor import Audience
from skillbook.domain.delta import Add
from skillbook.domain.delta_parsing import Malformed, parse_operation
from skillbook.domain.fields import skill_fields
from skillbook.domain.holds import HoldReason
from skillbook.domain.ids import name_suffix, new_skill_id
from skillbook.domain.naming import SECTIONS
from skillbook.domain.skill import Skill
from skillbook.domain.skill_text import SkillText
from skillbook.domain.splice import with_field, with_metadata
from skillbook.errors import InvalidError
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers.skill_folder import has_our_counters
from skillbook.store.draft import Draft


@dataclass(frozen=True, slots=True)
class ImportProposal:
    op: Add
    """What the inbox keeps if the gate holds it."""
    proposal: Proposal
    notes: tuple[str, ...] = ()


class ProposalBuilder:
    def __init__(self, draft: Draft) -> None:
        self._draft = draft
        live = (entry.skill for entry in draft.entries() if entry.skill.state == "live")
        self._taken = {skill.name.casefold() for skill in live}
        self._taken |= set(map(str.casefold, draft.layout.names_in(draft.layout.config.skills[0])))
        self._taken |= {posixpath.basename(held.folder or "") for held in draft.inbox.values()}

    def reserve(self, name: str) -> None:
        self._taken.add(name.casefold())

    def propose(self, entry: ImportEntry) -> ImportProposal:
        op, text = self._whole(entry, entry.text) if entry.text else self._plain(entry)
        skill = self._placed(text)
        notes: tuple[str, ...] = ()
        if skill.name.casefold() in self._taken:
            if not (entry.text or op.name):
                return self.propose(entry)  # another ID gives the generated name another ending
            name = f"{skill.name[: limits.NAME_CHARACTERS - 5].rstrip('-')}-{name_suffix(skill.id)}"
            notes = (f"the name {skill.name} is taken, so it is named {name}",)
            op, text = op.model_copy(update={"name": name}), with_field(text, "name", name)
            skill = self._placed(text)
        if skill.scope != "global":
            # Whoever approves it later has another namespace, so the operation states this one.
            op = op.model_copy(update=Audience.of(skill)._asdict())
        author = self._draft.actor
        note = entry.hold_message
        reasons = [] if note else agent_limits.check_new(skill, author)
        if not reasons and entry.source_id and entry.source_id in self._draft.catalog.entries:
            note = note or f"it is another version of this book's {entry.source_id}"
        reasons += [HoldReason("import", note)] if note else []
        proposal = Proposal(
            text, skill, author, files=dict(entry.files), hold_reasons=reasons, as_given=op.as_given
        )
        return ImportProposal(op, proposal, notes)

    def _plain(self, entry: ImportEntry) -> tuple[Add, SkillText]:
        op = parse_operation({"source_id": entry.source_id, **entry.fields, "op": "add"})
        if isinstance(op, Malformed):
            is_empty = "empty_lesson" in op.codes
            raise InvalidError("the lesson is empty; fill it in" if is_empty else op.reason)
        assert isinstance(op, Add)
        op = op.model_copy(update={"reason": without_secrets(op.reason)})
        skill_id = new_skill_id(op.section or ("pitfalls" if op.error_pattern else SECTIONS[0]))
        return op, authoring.new_text(op, skill_id, self._draft.actor, self._draft.layout.config)

    def _whole(self, entry: ImportEntry, text: SkillText) -> tuple[Add, SkillText]:
        stated = skill_fields(text, "")
        # Its counters become records, as those of a plain lesson do.
        ours = {"status": "candidate", "helpful": "0", "harmful": "0"}
        ours["id"] = new_skill_id(stated["section"].lower())
        if entry.source_id and not stated["source_id"]:
            ours["source-id"] = entry.source_id
        if not has_our_counters(text):
            theirs = {key: text.metadata.get(key) for key in ("status", "helpful", "harmful")}
            ours |= {f"source-{key}": str(value) for key, value in theirs.items() if value}
        namespace = self._draft.actor.namespace
        if namespace and not (stated["namespace"] or "scope" in text.metadata):
            ours |= {"namespace": namespace, "scope": "agent-shared"}
        return Add.model_construct(content=text.body), with_metadata(text, ours)

    def _placed(self, text: SkillText) -> Skill:
        skill = self._draft.catalog.skill_from(text, "new/SKILL.md", "live")
        if skill.scope == "agent-private" and not skill.owner:
            raise InvalidError("it is agent-private and names no agent; name one in the file")
        return replace(skill, path=f"{self._draft.layout.default_folder(skill)}/SKILL.md")
