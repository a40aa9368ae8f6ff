"""One tool call of any agent, as the commands that it runs and the files that it writes."""

import os
import re
from functools import cached_property

from skillbook.triggers.file_edits import FileEdit, edits_by_shell, edits_by_tool

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

    from skillbook.text.shell import Command

DENIAL_TAG = "<skillbook denied>"
"""Opens what an agent is given in place of a result, so that no reader takes it for an error."""

_SHELL_TOOLS = (
    *("bash", "sh", "shell", "powershell", "terminal", "local_shell", "shell_command"),
    *("exec_command", "execute_bash", "execute_command", "run_command", "run_shell_command"),
    *("run_in_terminal", "run_terminal_cmd"),
)
_EDIT_TOOLS = (
    *("edit", "multiedit", "write", "notebookedit", "edit_file", "write_file", "replace", "create"),
    *("create_file", "strreplace", "str_replace", "search_replace", "apply_patch", "patch"),
    *("str_replace_editor", "str_replace_based_edit_tool"),
)
_FOLDER_KEYS = ("workdir", "dir_path", "directory", "working_directory", "cwd")
_LONGEST_LINE = 100_000


class ToolCall:
    """`folder` is the project's top, and `cwd` where the agent stands, if that is elsewhere.

    A tool that is neither a shell nor an editor counts as a command with the tool's name.
    """

    def __init__(
        self,
        tool: str,
        arguments: "Mapping[str, object]",
        output: str = "",
        failed: bool | None = None,
        folder: str | os.PathLike[str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
    ) -> None:
        self.tool = tool
        self.arguments = arguments
        self.output = output
        self.failed = failed
        self.folder = os.fspath(folder or os.getcwd())
        self.cwd = os.fspath(cwd or self.folder)
        self.is_shell = tool.lower() in _SHELL_TOOLS
        self.is_editor = tool.lower() in _EDIT_TOOLS

    @cached_property
    def line(self) -> str:
        """The command line of a shell tool, and empty for any other."""
        given = self.arguments.get("command") or self.arguments.get("cmd")
        if self.is_shell and isinstance(given, list):
            import shlex

            given = shlex.join(map(str, given))
        return given[:_LONGEST_LINE] if self.is_shell and isinstance(given, str) else ""

    @cached_property
    def commands(self) -> "tuple[Command, ...]":
        """What the line really runs. The first use loads the shell parser."""
        if not self.line:
            return ()
        from skillbook.text.shell import parse_commands

        # In PowerShell a backslash escapes nothing, and `&` starts the command that follows it.
        if self.tool.lower() == "powershell":
            line = re.sub(r"`\r?\n", " ", self.line).replace("\\", "/")
            return parse_commands(re.sub(r"(^|[;\n])[ \t]*& ", r"\1", line))
        return parse_commands(self.line)

    @cached_property
    def edits(self) -> list[FileEdit]:
        if self.is_editor:
            return edits_by_tool(self.arguments, self.folder, self.cwd)
        if not re.search(r">(?!&|\s*/dev/)|\b(?:tee|sed|perl|apply_patch)\s", self.line):
            return []
        start = next((str(f) for key in _FOLDER_KEYS if (f := self.arguments.get(key))), "")
        return edits_by_shell(self.line, self.commands, self.folder, os.path.join(self.cwd, start))

    @cached_property
    def names(self) -> tuple[str, ...]:
        """What a trigger may call another tool, in lower case: with its server's name or not."""
        if self.is_shell or self.is_editor:
            return ()
        return (self.tool.lower(), re.split(r"__|[./:]", self.tool.lower())[-1])

    @cached_property
    def argument_text(self) -> str:
        """Every argument as `name=value`, for `with` and `without` on another tool."""
        pairs: list[str] = []
        stack: list[tuple[str, object]] = [("", dict(self.arguments))]
        while stack:
            name, value = stack.pop()
            if isinstance(value, dict):
                stack += reversed(value.items())
            elif isinstance(value, list):
                stack += ((name, item) for item in reversed(value))
            else:
                pairs.append(f"{name}={str(value).lower() if isinstance(value, bool) else value}")
        return " ".join(pairs)

    @cached_property
    def looks_failed(self) -> bool:
        """It failed, or a command's output reports an error while a pipe hides its status."""
        report = r"(?m)^(?:\S+ )?(?i:error|fatal|panic)[:\[]|^(?:FAIL|Traceback|\w+Error\b)"
        return bool(self.failed or (self.is_shell and re.search(report, self.output)))

    @cached_property
    def plain_output(self) -> str:
        """The output in lower case, without colours, and with single spaces."""
        return " ".join(re.sub(r"\x1b\[[\d;]*m", "", self.output).casefold().split())
