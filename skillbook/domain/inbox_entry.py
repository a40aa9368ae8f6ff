"""One operation that waits for a person."""

from dataclasses import asdict, dataclass, fields
from typing import Any, Literal

from skillbook.domain.holds import HoldCode, codes_of_released_reason
from skillbook.domain.ids import is_usable_id
from skillbook.domain.record import Source
from skillbook.errors import InvalidError

Keep = Literal["new", "old", "both"]
"""Which stays, of two lessons that seem to repeat or contradict each other."""


@dataclass(frozen=True, slots=True, kw_only=True)
class InboxEntry:
    id: str
    """For a new lesson, also the ID that the skill will have."""
    reason: str
    codes: list[HoldCode] | None = None
    """As stored. Read `hold_codes`, which also knows the entries that have none."""
    near: str | None = None
    """The tombstone or skill that it resembles."""
    at: str
    actor: str
    delta: str
    source: Source = "written"
    version: str | None = None
    """The version of the skill that a change was written against."""
    lapses: str | None = None
    """For a lesson that waits for a second session, the last day that it waits."""
    operation: dict[str, Any]
    folder: str | None = None
    files: dict[str, bytes | None] | None = None
    """What someone changed in `folder` by hand, so that approval keeps every byte."""
    modes: dict[str, str] | None = None
    """Git's mode for each of the files that is not a plain one."""

    @property
    def skill(self) -> str:
        """The skill whose records tell of this entry."""
        if self.operation.get("op") == "add":
            return self.id
        return str(self.operation.get("skill") or self.operation["skills"][0])

    @property
    def hold_codes(self) -> list[HoldCode]:
        return self.codes or codes_of_released_reason(str(self.reason))

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in asdict(self).items() if value is not None}

    def to_yaml(self) -> bytes:
        import yaml

        class Dumper(yaml.SafeDumper):
            def represent_scalar(self, tag: str, value: Any, style: str | None = None) -> Any:
                # Blocks read well in a diff; the emitter quotes what a block cannot hold.
                readable = '"' if "\x85" in value else "|" if "\n" in value else style
                return super().represent_scalar(tag, value, readable)

        entry = self.to_dict()
        if self.files:
            entry["files"] = {path: _as_text(data) for path, data in self.files.items()}
        return yaml.dump(entry, Dumper=Dumper, sort_keys=False, allow_unicode=True).encode()

    @classmethod
    def from_yaml(cls, data: bytes) -> "InboxEntry":
        import yaml

        try:
            loaded = yaml.load(data, Loader=yaml.CSafeLoader)
            known = {
                field.name: loaded[field.name] for field in fields(cls) if field.name in loaded
            }
            known["at"] = str(known["at"])
            known["lapses"] = known.get("lapses") and str(known["lapses"])
            if codes := known.get("codes"):
                known["codes"] = list(map(str, codes))
            if files := known.get("files"):
                known["files"] = {
                    path: content.encode()
                    if isinstance(content, str)
                    else content and bytes(content)
                    for path, content in files.items()
                }
            entry = cls(**known)
            if is_usable_id(entry.id) and is_usable_id(entry.skill):
                return entry
        except (yaml.YAMLError, TypeError, LookupError, AttributeError, ValueError):
            pass
        raise InvalidError("is not an inbox entry; restore it from git history, or delete it")


def _as_text(data: bytes | None) -> str | bytes | None:
    try:
        return data if data is None else data.decode()
    except UnicodeDecodeError:
        return data
