"""A shell command taken apart: its program, subcommand, options and operands."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from skillbook.learning.builtin.prose import mentions
from skillbook.learning.builtin.values import form_of, is_example, is_listed, is_setting
from skillbook.text.shell import Command, program_name

_INTERPRETER = re.compile(r"(?:\S*python[\d.]*|node|(?:ba)?sh) \S+\.(?:py|m?js|sh)\b")
# Runners that have no bearing on whether a command is right.
_WRAPPER = re.compile(
    r"^(?:(?:time|g?timeout|nice|nohup|env|command|exec)(?: -\S+| \d\S*)*(?: |$))+"
)
# Programs whose first operand is a file or a name, however much it looks like a subcommand.
_NO_SUBCOMMANDS = re.compile(
    r"cd|cp|mv|rm|ln|mkdir|rmdir|touch|chmod|chown|cat|ls|grep|rg|find|sed|awk|head|tail|echo|kill"
    r"|tar|zip|unzip|gzip|curl|wget|ssh|scp|ping|psql|mysql|sqlite3|python[\d.]*|node|(?:ba)?sh"
    r"|pytest|unittest|venv|source|export|date|sort|jq|du"
)
_WELL_KNOWN = re.compile(r"git|npm|pnpm|yarn|pip3?|uv|cargo|go|make|docker|kubectl|apt(?:-get)?")
_SUBCOMMAND = re.compile(r"[a-z]+(?:[-:][a-z]+)*")
_GROUP = re.compile(r"(?:gh|aws|gcloud|az) \S+|\S+ (?:run|compose|remote|stash|pip)")
_VERB = re.compile(r"add|create|new|delete|remove|rm|list|get|set|update|show|start|stop|push")
_NOUNS = "branch|service|database|table|bucket|user|project|package|queue|container|job"
_OPTION = re.compile(r"(--[A-Za-z][\w.-]*|-[A-Za-z][A-Za-z-]{0,11}|--)(?:=(.*))?", re.S)
_ID = re.compile(r"(?!v\d$).*[\d@$]")
_KEYWORD = re.compile(r"([a-z][\w-]*=)(.+)", re.S)


@dataclass(frozen=True, slots=True)
class Invocation:
    launcher: str  # Such as `uv run` or `python3 -m`.
    program: str
    subcommand: str
    arguments: tuple[str, ...]
    env: dict[str, str]
    leading: tuple[str, ...] = ()  # Options ahead of the subcommand.
    wrapper: str = ""  # Such as `timeout`.

    @classmethod
    def of(cls, command: Command, like: "Invocation | None" = None) -> "Invocation":
        """Only `like`, an earlier try, can tell a subcommand that follows options from a value."""
        words = command.started
        runner = command.words[: -len(words)]
        if _INTERPRETER.match(" ".join(words[:2])):
            runner, words = (*runner, words[0]), words[1:]
        env = [*command.env, *(word for word in runner if re.match(r"\w+=", word))]
        launcher = _WRAPPER.sub("", " ".join(word for word in runner if word not in env))
        own = cls.split(launcher, (words[0], *Command(words).plain[1:]), env)
        ahead = words[1 : len(words) - len(own.arguments)]
        own = replace(own, leading=tuple(w for w in ahead if w not in own.subcommand.split()))
        if runner and _WRAPPER.match(runner[0]):
            own = replace(own, wrapper=runner[0])
        if like and like.name == own.name and not own.subcommand and like.subcommand in words:
            at = words.index(like.subcommand)
            return replace(
                own, subcommand=words[at], leading=words[1:at], arguments=words[at + 1 :]
            )
        return own

    @classmethod
    def split(cls, launcher: str, words: tuple[str, ...], env: Iterable[str]) -> "Invocation":
        end = 1 + _subcommand_length(words)
        settings = dict(pair.partition("=")[::2] for pair in env)
        # A runner's options may hold this machine's paths and addresses.
        launcher = re.sub(r"(?<=[ =])(?:[/~]|\w+://)\S+", "<path>", _unrooted(launcher))
        return cls(launcher, _unrooted(words[0]), " ".join(words[1:end]), words[end:], settings)

    @property
    def name(self) -> str:
        return program_name(self.program)

    @property
    def is_own_script(self) -> bool:
        """A script run with no options is likelier the task's own than a tool of the project."""
        is_script = self.launcher and re.search(r"\.(?:py|m?js|sh)$", self.name)
        has_interface = self.subcommand or self.options or re.search("run_?tests", self.name)
        return bool(is_script and not has_interface)

    @property
    def is_familiar(self) -> bool:
        """Whether any agent knows the program, so that its bare errors tell nothing new."""
        known = _NO_SUBCOMMANDS.fullmatch(self.name) or _WELL_KNOWN.fullmatch(self.name)
        return bool(known) or self.is_own_script

    @property
    def starter(self) -> str:
        return f"{self.launcher} {'<script>' if self.is_own_script else self.program}".strip()

    @property
    def head(self) -> str:
        return f"{self.starter} {self.subcommand}".strip()

    @property
    def options(self) -> dict[str, str | None]:
        return {flag: value for flag, value in self._pairs if flag}

    @property
    def operands(self) -> list[str]:
        return [value for flag, value in self._pairs if not flag and value is not None]

    @property
    def values(self) -> set[str]:
        return {value for _, value in self._pairs if value} | set(self.env.values())

    @property
    def route(self) -> str:
        """The URL path that it asks a server for, such as `v1/orders/<id>/items`."""
        return "/".join("<id>" if _ID.match(part) else part for part in self.path_parts)

    @property
    def path_parts(self) -> list[str]:
        paths = (word for word in self.arguments if re.fullmatch(r"[^\s=]*\w/\S+", word))
        return re.findall(r"[^/]+", re.sub(r"^\w+://[^/]+|\?.*", "", next(paths, "")))

    def general_form(self, message: str, task: str) -> str:
        """The command with placeholders for all that belongs to this one task."""

        def general(words: tuple[str, ...]) -> list[str]:
            return [
                written(flag, shown(flag, value, message, task), f"{flag}={value}" in words)
                if value is not None
                else flag
                for flag, value in _paired(words)
            ]

        env = [f"{name}={shown(name, value, message, task)}" for name, value in self.env.items()]
        parts = [*env, self.starter, *general(self.leading), self.subcommand]
        return " ".join(filter(None, [*parts, *general(self.arguments)[:12]]))

    @property
    def _pairs(self) -> list[tuple[str, str | None]]:
        return _paired(self.leading) + _paired(self.arguments)


def written(flag: str, value: str, with_equals: bool = False) -> str:
    return f"{flag}{'=' if with_equals else '' if flag.endswith('=') else ' '}{value}".strip()


def shown(name: str, value: str, message: str, task: str) -> str:
    """A value as a lesson may show it: literal if it is a fixed setting, else a placeholder."""
    if value in (".", "..") or re.fullmatch(r"[a-z]+\.(?:name|email|editor|directory)", value):
        return value
    if mentions(message, value):
        only_example = is_example(message, value) and message.count(value) == 1
        if " " not in value and not (is_listed(message, value) or only_example):
            return value
    elif name and not mentions(task, value) and not re.fullmatch(r"-\w{1,3}", name):
        is_switch = value in ("0", "1") and name.isupper()
        if is_switch or is_setting(name, value):
            return value
    if form := form_of(value):
        return form
    if re.fullmatch(r"--[a-z-]+|[a-z]+=", name):
        return f"<{name.strip('-=')}>"
    if noun := re.search(rf"\b({_NOUNS}) ['\"`]?{re.escape(value)}(?![\w-])", task):
        return f"<{noun[1]}>"
    if re.fullmatch(r"[+@#:]\w+", value):
        return f"{value[0]}<value>"
    if "@" in value or "://" in value:
        return "<url>" if "://" in value else "<email>"
    return "<path>" if re.search(r"/|\.[a-z]\w{0,3}$", value) else "<value>"


def _subcommand_length(words: tuple[str, ...]) -> int:
    if len(words) < 2 or _NO_SUBCOMMANDS.fullmatch(words[0]) or not _SUBCOMMAND.fullmatch(words[1]):
        return 0
    third = words[2] if len(words) > 2 else ""
    nested = _GROUP.fullmatch(" ".join(words[:2])) and _SUBCOMMAND.fullmatch(third)
    return 2 if nested or _VERB.fullmatch(third) else 1


def _paired(words: tuple[str, ...]) -> list[tuple[str, str | None]]:
    """(flag, value) in order, with no flag for an operand. A flag claims the word after it."""
    pairs: list[tuple[str, str | None]] = []
    for word in words:
        if option := _OPTION.fullmatch(word):
            pairs.append((option[1], option[2]))
        elif pairs and pairs[-1][0] and pairs[-1][1] is None:
            pairs[-1] = (pairs[-1][0], word)
        elif keyword := _KEYWORD.fullmatch(word):
            pairs.append((keyword[1], keyword[2]))
        else:
            pairs.append(("", word))
    return pairs


def _unrooted(program: str) -> str:
    return re.sub(r"^(?:~|/)\S*?/(?=\.?venv/|[^/\s]+(?: |$))", "", program)
