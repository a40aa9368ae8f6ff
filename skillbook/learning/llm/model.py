"""A model as the roles use it: validated replies, bounded retries, and a meter."""

import logging
import random
import threading
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from skillbook.learning.llm.interface import (
    Backend,
    BadReplyError,
    Message,
    Prompt,
    Reply,
    SetupError,
    UnavailableError,
)
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.replies import S, parse_reply, without_thinking
from skillbook.learning.llm.reply_cache import ReplyCache, fingerprint
from skillbook.learning.llm.spec import ModelSpec
from skillbook.learning.llm.spending import SpendingLog

T = TypeVar("T")

CHARACTERS_PER_TOKEN = 3
"""Cautious, because traces are dense with code and JSON."""

_REPLY_TRIES, _CONNECTION_TRIES = 3, 4
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 60.0
_ECHO_LIMIT = 2000
# Long enough for a refusal. An agent has to start, and Codex tries a refused key six times.
_HEAD_START_SECONDS, _AGENT_HEAD_START_SECONDS = 2, 12


class Model:
    def __init__(
        self,
        spec: ModelSpec,
        meter: UsageMeter | None = None,
        reply_cache: ReplyCache | None = None,
        spending: SpendingLog | None = None,
    ) -> None:
        self.spec = spec
        self.meter = meter or UsageMeter()
        self._reply_cache = reply_cache
        self._spending = spending
        self._backend = backend_for(spec)
        self._first_call = threading.Lock()
        self._first_call_ended = threading.Event()
        self._setup_error: SetupError | None = None

    def ask(
        self,
        system: str,
        messages: Sequence[Message],
        reply_type: type[S],
        check: Callable[[S], str | None] = lambda reply: None,
    ) -> S:
        """`system` must describe the shape. `check` names a fault that a schema cannot see."""

        def read(text: str) -> S:
            reply = parse_reply(text, reply_type)
            if fault := check(reply):
                raise BadReplyError(fault)
            return reply

        schema = reply_type.model_json_schema(mode="serialization")
        return self._answer(Prompt(system, tuple(messages), self.spec.reply_tokens, schema), read)

    def write(self, system: str, messages: Sequence[Message]) -> str:
        return self._answer(Prompt(system, tuple(messages), self.spec.reply_tokens), str)

    def _answer(self, prompt: Prompt, read: Callable[[str], T]) -> T:
        key = fingerprint(str(self.spec), self.spec.temperature, prompt.system, prompt.messages)
        if self._reply_cache and (kept := self._reply_cache.get(key)):
            self.meter.count_reuse()
            return read(kept["reply"])
        asked = prompt
        for _ in range(_REPLY_TRIES):
            reply = self._complete(asked)
            try:
                answer = _usable(reply, read, asked)
            except BadReplyError as error:
                fault, asked = error, _asked_again(prompt, asked, reply, str(error))
                continue
            if self._reply_cache:
                self._reply_cache.put(key, {"reply": without_thinking(reply.text)})
            return answer
        raise BadReplyError(
            f"{self.spec} gave no usable reply in {_REPLY_TRIES} tries: {fault}; "
            "try again, or choose a stronger model"
        )

    def _complete(self, prompt: Prompt) -> Reply:
        tries = 0
        while True:
            try:
                reply = self._call(prompt)
            except UnavailableError as error:
                tries += 1
                self._wait(error, tries)
                continue
            sent = len(prompt.system) + sum(len(message.text) for message in prompt.messages)
            read = reply.input_tokens or sent // CHARACTERS_PER_TOKEN
            written = reply.output_tokens or len(reply.text) // CHARACTERS_PER_TOKEN
            self.meter.add(read, written, reply.cost)
            if self._spending:
                self._spending.add(read, written, reply.cost)
            return reply

    def _call(self, prompt: Prompt) -> Reply:
        """The first call gets a head start, so that a bad login is met once, not by every job."""
        if not self._first_call.acquire(blocking=False):
            seconds = _AGENT_HEAD_START_SECONDS if self.spec.is_agent else _HEAD_START_SECONDS
            self._first_call_ended.wait(seconds)
        try:
            if self._setup_error:
                raise self._setup_error
            self.meter.start_call()
            return self._backend.complete(prompt)
        except SetupError as error:
            self._setup_error = error
            raise
        finally:
            self._first_call_ended.set()

    def _wait(self, error: UnavailableError, tries: int) -> None:
        wait = error.retry_after or _FIRST_WAIT * 2 ** (tries - 1) * random.uniform(0.75, 1.25)
        if tries >= _CONNECTION_TRIES or wait > _LONGEST_WAIT:
            when = f"in {wait:.0f} seconds" if wait > _LONGEST_WAIT else "later"
            raise UnavailableError(
                f"{self.spec} is unavailable after {tries} {'tries' if tries > 1 else 'try'}: "
                f"{error}; check it, or try again {when}"
            ) from None
        logging.getLogger("skillbook").warning("%s: %s; trying again", self.spec, error)
        time.sleep(wait)


def _usable(reply: Reply, read: Callable[[str], T], prompt: Prompt) -> T:
    if reply.ending == "refused":
        raise BadReplyError("the request was refused")
    if reply.ending == "truncated":
        raise BadReplyError(f"the reply was cut off at {prompt.max_tokens:,} tokens")
    if not (text := without_thinking(reply.text)):
        raise BadReplyError("the reply is empty")
    return read(text)


def _asked_again(first: Prompt, last: Prompt, reply: Reply, fault: str) -> Prompt:
    form = ", with only the JSON object" if first.schema else ""
    if reply.ending == "truncated":
        # Small models loop, and showing them the loop sets it off again.
        *earlier, question = first.messages
        briefly = Message("user", f"{question.text}\n\nReply very briefly{form}.")
        return replace(first, messages=(*earlier, briefly), max_tokens=last.max_tokens * 2)
    echo = Message("assistant", reply.text[:_ECHO_LIMIT].strip() or "(nothing)")
    complaint = Message("user", f"That cannot be used: {fault}. Reply again{form}.")
    return replace(last, messages=(*first.messages, echo, complaint))


def backend_for(spec: ModelSpec) -> Backend:
    """Raises `SetupError` if a program, a package or a key is missing."""
    if spec.is_command:
        from skillbook.learning.llm.command import AgentBackend, CommandBackend

        return AgentBackend(spec) if spec.is_agent else CommandBackend(spec)
    from skillbook.learning.llm.api import ApiBackend

    return ApiBackend(spec)
