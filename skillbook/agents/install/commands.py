"""The command lines that agents are given, for this machine or for a file that a team shares."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from skillbook.agents.install.target import InstallChoices, InstallTarget
from skillbook.errors import NotFoundError
from skillbook.store.locate import find_book

_PLAIN_WORD = re.compile(r"[\w./:-]+", re.A)
# If a hook fails, as when the program is gone, Copilot denies the call and Gemini CLI even the
# prompt. Copilot also runs Claude Code's hooks.
_NEVER_FAIL = " ; exit 0"


@dataclass(frozen=True, slots=True)
class Commands:
    program: tuple[str, ...]
    options: tuple[str, ...]
    agent: str
    user_wide: bool

    @classmethod
    def of(
        cls, target: InstallTarget, agent: str, installed: InstallChoices, *, shared: bool
    ) -> "Commands":
        """A `shared` file gets no path of this machine, if it can work without."""
        program = ("skillbook",) if shared and shutil.which("skillbook") else _this_program()
        book = installed.book and installed.book.as_posix()
        if shared and installed.book:
            book = _portable(installed.book, target.top, agent)
        options = {"--agent": agent, "--book": book, "--namespace": installed.namespace}
        words = [word for name, value in options.items() if value for word in (name, value)]
        return cls(program, tuple(words), agent, target.user_wide)

    @property
    def is_portable(self) -> bool:
        return not any(map(os.path.isabs, (*self.program, *self.options)))

    @property
    def server(self) -> list[str]:
        return [*self.program, "serve", *self.options]

    def hook(self, event: str) -> str:
        words = [*self.program, "hook", event, *self.options, *["--user"] * self.user_wide]
        # On Windows, Claude Code runs hooks in Git Bash and the others in PowerShell.
        line = shell_line(words, powershell=os.name == "nt" and self.agent != "claude-code")
        denies_calls = event == "tool" and self.agent in ("claude-code", "copilot")
        return line + _NEVER_FAIL * (denies_calls or self.agent == "gemini")


def shell_line(words: list[str], *, powershell: bool) -> str:
    """Plain words stay bare, which every shell reads alike."""
    if not powershell:
        return shlex.join(words)
    quoted = [
        word
        if _PLAIN_WORD.fullmatch(word)
        else "'" + re.sub("['\u2018\u2019]", r"\g<0>\g<0>", word) + "'"
        for word in words
    ]
    return "& " * (quoted[0] != words[0]) + " ".join(quoted)


def words_of(line: str) -> list[str]:
    """The reverse of `shell_line`; empty for a line that the user has made into more than that."""
    try:
        words = shlex.split(line.removeprefix("& ").removesuffix(_NEVER_FAIL))
    except ValueError:
        return []
    return [] if "=" in words[0] or {"&&", "||", ";", "|"} & {*words} else words


def book_in(words: list[str], top: Path) -> Path | None:
    if "--book" not in words[:-1]:
        return None
    named = words[words.index("--book") + 1].replace("${workspaceFolder}", ".")
    return top / os.path.expanduser(named)


def _this_program() -> tuple[str, ...]:
    """By its full path, because an agent that starts from a desktop has another PATH."""
    if script := shutil.which("skillbook", path=sysconfig.get_path("scripts")):
        return (Path(script).as_posix(),)
    return (Path(sys.executable).as_posix(), "-P", "-m", "skillbook")


def _portable(book: Path, top: Path, agent: str) -> str | None:
    # Cursor does not start a server in the project's folder.
    start = "${workspaceFolder}" if agent == "cursor" else None
    if book.is_relative_to(top) and start:
        return f"{start}/{book.relative_to(top).as_posix()}".removesuffix("/.")
    try:
        if not (start or os.environ.get("SKILLBOOK_BOOK")) and find_book(start=top) == book:
            return None
    except NotFoundError:
        pass
    return (book.relative_to(top) if book.is_relative_to(top) else book).as_posix()
