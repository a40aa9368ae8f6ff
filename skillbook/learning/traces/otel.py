"""OpenTelemetry GenAI messages, on spans or log records, as OTLP JSON or plain attributes."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from skillbook.domain.run import Run
from skillbook.errors import InvalidError
from skillbook.learning.traces.messages import PROMPT_ROLES
from skillbook.learning.traces.text import Record, decoded, label, mapping, mappings
from skillbook.learning.traces.transcript import Transcript

_MESSAGE_KEYS = ("gen_ai.input.messages", "gen_ai.output.messages")
_NESTING = ("resourceSpans", "scopeSpans", "spans", "resourceLogs", "scopeLogs", "logRecords")


def is_event(record: Record) -> bool:
    nested = not {"resourceSpans", "resourceLogs", "spans"}.isdisjoint(record)
    return nested or any(str(key).startswith("gen_ai.") for key in _attributes(record))


def read_events(records: Iterable[Record], path: Path) -> Iterator[Run]:
    """One run for each conversation, or for each trace where no conversation is named."""
    conversations: dict[str, _Conversation] = {}
    for record in records:
        for span in sorted(_spans(record), key=_end_time):
            attributes = _attributes(span)
            if any(key in attributes for key in _MESSAGE_KEYS):
                trace = span.get("traceId") or span.get("trace_id")
                trace = trace or mapping(span.get("context")).get("trace_id")
                name = str(attributes.get("gen_ai.conversation.id") or trace or path.stem)
                conversations.setdefault(name, _Conversation(path)).add(attributes)
    if not conversations:
        raise InvalidError(
            "its spans hold no messages. Record them by setting "
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
        )
    for name, conversation in conversations.items():
        yield conversation.transcript.run(name)


def add_message(transcript: Transcript, message: Record) -> None:
    for part in mappings(message.get("parts")):
        kind, role = part.get("type"), label(message.get("role"))
        if kind == "tool_call":
            transcript.call(part.get("id"), part.get("name"), part.get("arguments"))
        elif kind == "tool_call_response":
            transcript.answer(part.get("id"), part.get("response", part.get("result")))
        elif kind == "text" and role in ("user", "assistant"):
            transcript.say("user" if role == "user" else "assistant", part.get("content"))
        elif kind == "text" and role not in PROMPT_ROLES:
            transcript.leave_out("role", message.get("role"))


class _Conversation:
    """Every model call repeats the history, so only the parts not met before are added."""

    def __init__(self, path: Path) -> None:
        self.transcript = Transcript(path, "otel")
        self._added: Counter[int] = Counter()

    def add(self, attributes: Record) -> None:
        if agent := attributes.get("gen_ai.agent.name"):
            self.transcript.agent = str(agent)
        met: Counter[int] = Counter()
        for key in _MESSAGE_KEYS:
            for message in mappings(decoded(attributes.get(key))):
                for part in mappings(message.get("parts")):
                    said = decoded(part.get("arguments")) or part.get("content")
                    identity = hash(str((part.get("type"), part.get("id"), said)))
                    met[identity] += 1
                    if met[identity] > self._added[identity]:
                        self._added[identity] += 1
                        add_message(self.transcript, {**message, "parts": [part]})


def _spans(record: Record) -> Iterator[Record]:
    yield record
    for key in (*_NESTING, "events"):
        for child in mappings(record.get(key)):
            inherited = {"traceId": record["traceId"]} if "traceId" in record else {}
            yield from _spans({**inherited, **child})


def _end_time(span: Record) -> str:
    return str(span.get("endTimeUnixNano") or span.get("timeUnixNano") or "").zfill(20)


def _attributes(span: Record) -> Record:
    attributes = span.get("attributes", span)
    return _pairs(attributes) if isinstance(attributes, list) else mapping(attributes)


def _pairs(pairs: Any) -> Record:
    return {str(pair.get("key")): _value(pair.get("value")) for pair in mappings(pairs)}


def _value(wrapped: Any) -> Any:
    kind, value = next(iter(mapping(wrapped).items()), ("", wrapped))
    if kind == "arrayValue":
        return [_value(item) for item in mappings(mapping(value).get("values"))]
    return _pairs(mapping(value).get("values")) if kind == "kvlistValue" else value
