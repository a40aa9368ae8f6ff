"""Which model is meant by a name such as `anthropic:NAME` or `qwen3@URL`."""

import os
import re
from dataclasses import dataclass
from urllib.parse import urlsplit

from skillbook.errors import InvalidError

PROVIDER_KEYS = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY",),
    "google": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
}
AGENT_PROVIDERS = ("claude", "codex", "gemini-cli")
OWN_SERVER_KEY = "SKILLBOOK_MODEL_KEY"
TIMEOUT = 600

_ALIASES = {"gemini": "google", "google-gla": "google", "cmd": "command", "claude-code": "claude"}
_OLLAMA_URL = "http://localhost:11434/v1"
_FORMS = (
    "write openai:NAME, anthropic:NAME, google:NAME, ollama:NAME, NAME@URL, "
    "claude, codex, gemini or command:COMMAND"
)


@dataclass(frozen=True, slots=True)
class ModelSpec:
    provider: str
    name: str
    """The model, or for `command` the command line."""
    url: str | None = None
    key_env: str | None = None
    temperature: float | None = None
    timeout: float = TIMEOUT
    max_tokens: int | None = None
    context: int | None = None

    def __str__(self) -> str:
        return f"{self._named}@{self.url}" if self.url else self._named

    @property
    def _named(self) -> str:
        if self.url and self.provider == "openai":
            return self.name
        return f"{self.provider}:{self.name}" if self.name else self.provider

    @property
    def label(self) -> str:
        """For the book's records, which are no place for a private address or a command line."""
        return "command" if self.provider == "command" else self._named

    @property
    def is_agent(self) -> bool:
        return self.provider in AGENT_PROVIDERS

    @property
    def is_command(self) -> bool:
        return self.is_agent or self.provider == "command"

    @property
    def address(self) -> str | None:
        """None for the provider's own."""
        return self.url or (_OLLAMA_URL if self.provider == "ollama" else None)

    @property
    def key_variables(self) -> tuple[str, ...]:
        """A provider's key goes to no other address, unless `key_env` names it."""
        if self.key_env:
            return (self.key_env,)
        if self.url:
            return (OWN_SERVER_KEY,)
        return PROVIDER_KEYS.get(self.provider, ())

    @property
    def key(self) -> str | None:
        return next(filter(None, (os.environ.get(v, "").strip() for v in self.key_variables)), None)

    @property
    def reply_tokens(self) -> int:
        # Hosted models count their hidden reasoning; self-served ones often have small windows.
        return self.max_tokens or (1024 if self.address else 8192)

    @property
    def context_tokens(self) -> int:
        return self.context or (8192 if self.address else 48_000)


def parse_spec(text: str) -> ModelSpec:
    text = text.strip()
    prefix, _, rest = text.partition(":")
    provider = _ALIASES.get(prefix.lower(), prefix.lower())
    if text.lower() == "gemini":  # With a name after it, `gemini` means Google's API.
        provider = "gemini-cli"
    if provider in AGENT_PROVIDERS and re.fullmatch(r"(?:\w[\w.:/\[\]-]*)?", rest):
        return ModelSpec(provider, rest)
    if provider == "command" and rest.strip():
        return ModelSpec(provider, rest.strip())
    known = provider in (*PROVIDER_KEYS, "ollama")
    name, *url = re.split(r"(?i)@(?=https?://)", rest if known else text, maxsplit=1)
    if not name.strip() or not (known or url) or "://" in name:
        raise InvalidError(f"{text[:80]!r} names no model; {_FORMS}")
    return ModelSpec(
        provider if known else "openai", name.strip(), _checked(url[0]) if url else None
    )


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        sound = parts.hostname and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        sound = False
    if not sound:
        raise InvalidError("a model's URL is malformed; write it like http://localhost:8000/v1")
    if parts.username or parts.password or parts.query:
        raise InvalidError(
            f"the URL of {parts.hostname} has a login or a query; take it out, and put the key "
            f"in {OWN_SERVER_KEY}"
        )
    return url.rstrip("/").removesuffix("/chat/completions")
