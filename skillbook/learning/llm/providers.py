"""One request through pydantic-ai. Its direct interface runs no tools and reports to no one."""

import asyncio
import re
from contextlib import AsyncExitStack, suppress
from typing import Any

from anyio.from_thread import start_blocking_portal
from pydantic_ai import exceptions
from pydantic_ai.direct import model_request
from pydantic_ai.messages import (
    ModelMessage,
    ModelRequest,
    ModelResponse,
    SystemPromptPart,
    TextPart,
    UserPromptPart,
)
from pydantic_ai.models import Model
from pydantic_ai.settings import ModelSettings

from skillbook.learning.llm import refusals
from skillbook.learning.llm.interface import (
    BadReplyError,
    ModelError,
    Prompt,
    PromptTooLongError,
    Reply,
    SetupError,
    UnavailableError,
)
from skillbook.learning.llm.spec import ModelSpec

_ABOUT_FORMAT = re.compile(r"(?i)response_format|json_schema|json_object|grammar")


class FormatRefusedError(ModelError):
    """The server does not take this `response_format`."""


def request(spec: ModelSpec, prompt: Prompt, response_format: dict[str, Any] | None) -> Reply:
    settings = ModelSettings(max_tokens=prompt.max_tokens, timeout=spec.timeout)
    if spec.temperature is not None or (spec.address and spec.provider in ("openai", "ollama")):
        settings["temperature"] = spec.temperature or 0
    if response_format:
        settings["extra_body"] = {"response_format": response_format}
    try:
        # The portal has its own event loop, so a caller may be inside another.
        with start_blocking_portal() as portal:
            return _reply(portal.call(_send, spec, _messages(prompt), settings), spec)
    except TimeoutError:
        raise UnavailableError(f"no reply in {spec.timeout:g} seconds") from None
    except exceptions.ContentFilterError:
        return Reply("", ending="refused")
    except exceptions.OutputTokenLimitExceeded:
        return Reply("", ending="truncated")
    except exceptions.ModelEmptyResponseError:
        return Reply("")
    except (exceptions.AgentRunError, exceptions.UserError) as error:
        raise _translated(error, spec, bool(response_format)) from None


async def _send(
    spec: ModelSpec, messages: list[ModelMessage], settings: ModelSettings
) -> ModelResponse:
    async with AsyncExitStack() as stack:
        model = _connect(spec, stack)
        async with asyncio.timeout(spec.timeout):
            return await model_request(model, messages, model_settings=settings, instrument=False)


def _connect(spec: ModelSpec, stack: AsyncExitStack) -> Model:
    """The SDKs' own retries are off, because every try must pass the meter."""
    key = spec.key or "none"  # Given no key, an SDK would send the provider's.
    if spec.provider == "anthropic":
        from anthropic import AsyncAnthropic
        from pydantic_ai.models.anthropic import AnthropicModel
        from pydantic_ai.providers.anthropic import AnthropicProvider

        claude = AsyncAnthropic(api_key=key, base_url=spec.address, max_retries=0)
        stack.push_async_callback(claude.close)
        return AnthropicModel(spec.name, provider=AnthropicProvider(anthropic_client=claude))
    if spec.provider == "google":
        from google.genai.types import HttpRetryOptions
        from pydantic_ai.models.google import GoogleModel
        from pydantic_ai.providers.google import GoogleProvider

        once = HttpRetryOptions(attempts=1)
        google = GoogleProvider(api_key=key, base_url=spec.address, retry_options=once)
        stack.push_async_exit(google)
        return GoogleModel(spec.name, provider=google)
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider

    client = AsyncOpenAI(api_key=key, base_url=spec.address, max_retries=0)
    stack.push_async_callback(client.close)
    # Compatible servers tend to ignore `max_completion_tokens`, and would write without end.
    older = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=False)
    provider = OpenAIProvider(openai_client=client)
    return OpenAIChatModel(spec.name, provider=provider, profile=older if spec.address else None)


def _messages(prompt: Prompt) -> list[ModelMessage]:
    first, *rest = prompt.messages
    return [
        ModelRequest([SystemPromptPart(prompt.system), UserPromptPart(first.text)]),
        *(
            ModelRequest([UserPromptPart(text)])
            if role == "user"
            else ModelResponse([TextPart(text)])
            for role, text in rest
        ),
    ]


def _reply(response: ModelResponse, spec: ModelSpec) -> Reply:
    cost, reason, usage = None, response.finish_reason, response.usage
    with suppress(LookupError, AssertionError):
        cost = None if spec.address else float(response.cost().total_price)
    return Reply(
        response.text or "",
        usage.input_tokens,
        usage.output_tokens,
        cost,
        "truncated"
        if reason == "length"
        else "refused"
        if reason == "content_filter"
        else "complete",
    )


def _translated(error: Exception, spec: ModelSpec, sent_format: bool) -> ModelError:
    status: int | None = getattr(error, "status_code", None)
    said = _what_it_said(error, spec)
    detail = f"HTTP {status}: {said}" if status else said
    out_of_credit = status in (400, 402) and refusals.NO_QUOTA.search(said)
    if out_of_credit or isinstance(error, exceptions.ModelQuotaExceededError):
        return SetupError(f"{spec} has no quota left ({detail}); check the account's billing")
    # Google's API answers a bad key with 400.
    if status in (401, 403) or (status == 400 and refusals.BAD_LOGIN.search(said)):
        variable = " or ".join(spec.key_variables) or "key_env"
        return SetupError(f"{spec} refused the key ({detail}); check {variable}")
    if status == 404 or isinstance(error, exceptions.UserError):
        return SetupError(f"{spec} cannot be used ({detail}); check the model's name and the URL")
    if status in (400, 413, 422, 500) and (status == 413 or refusals.TOO_LONG.search(said)):
        return PromptTooLongError(f"the prompt is too long for {spec} ({detail}); lower `context`")
    names_format = _ABOUT_FORMAT.search(str(error))
    if sent_format and (status in (400, 415, 422, 501) or (status == 500 and names_format)):
        return FormatRefusedError(detail)
    if status and status < 500 and status not in (408, 409, 425, 429):
        return BadReplyError(f"{spec} rejected the request ({detail}); check its settings")
    return UnavailableError(detail, getattr(error, "retry_after", None))


def _what_it_said(error: Exception, spec: ModelSpec) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    said = " ".join(str(body or getattr(error, "message", error)).split())
    # Some servers quote the key that they refuse.
    return (said.replace(spec.key, "[key]") if spec.key else said)[:300].rstrip(".")
