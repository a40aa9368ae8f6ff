"""Write the messages of the book's commits, and read them back as a log."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from skillbook.domain.actor import Actor
from skillbook.git.runner import Git

_TRAILER = re.compile(r"^Skillbook-(\w+): (.+)$", re.MULTILINE)
_LISTED = re.compile(r"^- \w+ (\S+): \w+$", re.MULTILINE)


@dataclass(frozen=True, slots=True)
class LogEntry:
    commit: str
    at: str
    author: str
    subject: str
    delta: str | None
    agent: str | None
    runs: tuple[str, ...]
    names: tuple[str, ...] = ()
    """What a commit of several operations lists in its body."""


def commit_message(
    subject: str, lines: Iterable[str], delta: str, actor: Actor, runs: Iterable[str] = ()
) -> str:
    """No free text goes in: hosts act on words such as `[skip ci]` and `fixes #1`."""
    trailers = [f"Skillbook-Delta: {delta}"]
    trailers += [f"Skillbook-Agent: {safe_name(actor.name)}"] if actor.is_agent else []
    trailers += [f"Skillbook-Run: {safe_name(run)}" for run in runs]
    return "\n\n".join(filter(None, (subject, "\n".join(lines), "\n".join(trailers)))) + "\n"


def safe_name(name: str) -> str:
    """A name cut down to characters that mean nothing to git or its hosts."""
    return re.sub(r"[^\w.-]+", "-", name)[:64]


def read_log(git: Git, paths: Iterable[str], limit: int, start: str = "HEAD") -> list[LogEntry]:
    options = ("-z", f"-{limit}", "--no-show-signature", "--format=%H%x00%aI%x00%an%x00%s%x00%B")
    fields = git.fields("log", *options, "--end-of-options", start, "--", *paths)
    entries = []
    for commit, at, author, subject, message in zip(*[iter(fields)] * 5, strict=True):
        trailers = _TRAILER.findall(message)
        last = dict(trailers)
        runs = tuple(value for key, value in trailers if key == "Run")
        delta, agent = last.get("Delta"), last.get("Agent")
        names = tuple(dict.fromkeys(_LISTED.findall(message)))
        entries.append(LogEntry(commit, at, author, subject, delta, agent, runs, names))
    return entries
