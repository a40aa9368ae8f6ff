"""Read JSON playbooks: ace-framework's, Aegis's exports and seeds, and skillbook's own.

Each is a collection of flat objects whose keys do not clash, so one reader takes them all, and a
file from between two releases needs no version number.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from skillbook.domain.fields import split_tags
from skillbook.domain.naming import SECTIONS
from skillbook.errors import InvalidError
from skillbook.exchange.import_entry import ImportEntry
from skillbook.exchange.readers.ace_text import is_ace_text, read_ace_text

_COLLECTIONS = ("skills", "bullets", "memories", "entries")
_WRAPPERS = ("playbook", "skillbook")
_TEXT_KEYS = ("body", "content", "insight", "issue")
_OWN_FIELDS = ("name", "description", "owner", "valid_from", "valid_until", "pinned")
_MEMORY_SECTIONS = {"strategy": "strategies", "reflection": "pitfalls", "standard": SECTIONS[0]}
_INACTIVE = frozenset(
    ("invalid", "inactive", "deprecated", "deleted", "disabled", "archived", "rejected")
)


def is_json(text: str) -> bool:
    return bool(re.match(r"\s*(\{|\[\s*[{\]\"])", text))


def read_store(text: str, file: str) -> Iterator[ImportEntry] | None:
    """None for JSON of another kind."""
    documents = _documents(text, file)
    store = documents[0] if len(documents) == 1 else documents
    if isinstance(store, dict):
        wrapped = (store.get(key) for key in _WRAPPERS)
        store = next((inner for inner in wrapped if isinstance(inner, dict | list | str)), store)
    if isinstance(store, str):
        return read_ace_text(store, file) if is_ace_text(store) else None
    items = _items(store)
    if items is None:
        return None
    return (
        entry_from(item, f"{file}#{number}", key) for number, (key, item) in enumerate(items, 1)
    )


def entry_from(item: object, source: str, key: str | None = None) -> ImportEntry:
    if not isinstance(item, dict):
        return ImportEntry(
            source=source, fault="it is not a JSON object; make it one, or remove it"
        )
    item = {str(name).strip().lower(): value for name, value in item.items()}
    extra = item["metadata"] if isinstance(item.get("metadata"), dict) else {}
    source_id = _first(item, "id") or key
    fields = {
        **_lesson(item, extra),
        **_audience(item),
        **({name: item[name] for name in _OWN_FIELDS if item.get(name)} if "body" in item else {}),
        "section": item.get("section") or _memory_section(item.get("memory_type")),
        "tags": _tags(item, extra) or None,
        "reason": _justification(item),
    }
    fields |= {"valid_until": item["expires_at"]} if item.get("expires_at") else {}
    if isinstance(item.get("when"), list):  # Other tools use the key for a date or for prose.
        fields |= {"when": item["when"] or None, "stop": item.get("stop") or None}
    fields |= {"source_id": item["source_id"]} if item.get("source_id") else {}
    entry = ImportEntry(
        source=source,
        source_id=None if source_id is None else str(source_id),
        fields=fields,
        inactive=_is_inactive(item),
    ).counted(*(_first(item, n, f"{n}_count", f"bullet_{n}") for n in ("helpful", "harmful")))
    if item.get("shared_with_agents") and fields.get("scope") != "global":
        return replace(
            entry, hold_message="it was shared with named agents, which no scope here can express"
        )
    if item.get("files"):
        return replace(entry, notes=("its bundled files are not in JSON; a ZIP export has them",))
    return entry


def _documents(text: str, file: str) -> list[Any]:
    """One JSON document, or one on each line."""
    decoder, documents = json.JSONDecoder(object_pairs_hook=_keeping_repeats), []
    visible, end = re.compile(r"\S"), 0
    try:
        while start := visible.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise InvalidError(
            f"{file}:{error.lineno} is not valid JSON ({error.msg}); fix it, or export it again"
        ) from None
    except (RecursionError, ValueError):
        raise InvalidError(f"{file} nests too deeply or has too long a number; fix it") from None
    return documents


def _keeping_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Two stores that were merged by hand can file two entries under one ID."""
    kept: dict[str, Any] = {}
    for key, value in pairs:
        clashes = isinstance(kept.get(key), dict) and _has_text(value)
        kept[f"{key} ({len(kept)})" if clashes else key] = value
    return kept


def _items(store: object) -> list[tuple[str | None, object]] | None:
    if isinstance(store, dict):
        found = [store[key] for key in _COLLECTIONS if isinstance(store.get(key), dict | list)]
        if not found:
            return [(None, store)] if _has_text(store) and "memory_type" in store else None
        store = next(filter(None, found), [])
    items: list[tuple[str | None, object]]
    if isinstance(store, dict):
        items = list(store.items())
    elif isinstance(store, list):
        items = [(None, item) for item in store]
    else:
        return None
    return items if not items or any(_has_text(item) for _, item in items) else None


def _has_text(item: object) -> bool:
    """A chat's messages have content too, and are not lessons."""
    keys = {key.strip().lower() for key in item} if isinstance(item, dict) else set()
    return "role" not in keys and not keys.isdisjoint(_TEXT_KEYS)


def _lesson(item: Mapping[str, Any], extra: Mapping[str, Any]) -> dict[str, Any]:
    content = _first(item, *_TEXT_KEYS)
    if "body" in item:
        return {"content": content or item.get("description")}
    parts = {
        "error_pattern": _first(item, "error_pattern", "issue") or extra.get("error_pattern"),
        "correct_approach": item.get("correct_approach") or extra.get("correct_approach"),
    }
    return {
        "content": content,
        **{k: text for k, text in parts.items() if text and text != content},
    }


def _audience(item: Mapping[str, Any]) -> dict[str, Any]:
    scope = str(item.get("scope") or "").strip().lower().replace("_", "-")
    namespace = item.get("namespace")
    if "body" not in item and namespace == "default":
        namespace = None  # Aegis's name for having none
    # A seed playbook files its entries under namespaces, and means them for every agent.
    scope = scope or ("global" if namespace else "")
    owner = item.get("agent_id") if scope == "agent-private" else None
    return {"scope": scope or None, "namespace": namespace, "owner": owner}


def _memory_section(kind: object) -> str | None:
    return _MEMORY_SECTIONS.get(kind.lower(), kind) if isinstance(kind, str) else None


def _tags(item: Mapping[str, Any], extra: Mapping[str, Any]) -> list[str]:
    keys = ("tags", "keywords", "applicable_contexts", "category")
    tags = (tag for place in (item, extra) for key in keys for tag in split_tags(place.get(key)))
    return list(dict.fromkeys(tags))


def _justification(item: Mapping[str, Any]) -> str | None:
    """These go to the skill's records, where `why` shows them, and not into what agents read."""
    parts = (
        f"{key.title()}: {item[key]}" for key in ("justification", "evidence") if item.get(key)
    )
    return "\n".join(parts) or None


def _is_inactive(item: Mapping[str, Any]) -> bool:
    word = {key: str(item.get(key)).strip().lower() for key in ("status", "state", "active")}
    return (
        word["active"] in ("false", "0", "no")
        or not _INACTIVE.isdisjoint((word["status"], word["state"]))
        or str(item.get("is_deprecated")).lower() in ("true", "1")
        or bool(item.get("deprecated_at") or item.get("superseded_by"))
    )


def _first(item: Mapping[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key) not in (None, "")), None)
