"""Read the shell commands in a run: what they invoke, and whether they look, edit or check."""

import re
import shlex

from skillbook.domain.run import Step
from skillbook.text.shell import Command, parse_commands

_SHELL_TOOL = re.compile(
    r"(?:^|[^a-z])(?:(?:ba|z|power)?sh(?:ell)?|terminal|exec(?:ute)?|run|cmd|command|cli)(?![a-z])"
)
_EDIT_TOOL = re.compile(r"edit|write(?!_stdin)|patch|replace|insert|create_file|^create$", re.I)
SHELL_SETUP = ("cd", "export", "source", ".", "pushd", "set")
_LOOKING = re.compile(
    r"(?:ls|cat|head|tail|less|nl|wc|[ef]?grep|rg|find|fd|tree|pwd|which|type|file|stat|echo|printf"
    r"|sleep|date|env|printenv|whoami|man|diff|sed|awk|sort|uniq|cut|jq|true|test|\[|command -v"
    r"|git (?:status|log|diff|show|grep|ls-files|remote -v|branch(?: -[arv]+)*$))(?: |$)"
    r"|\S+ (?:\S+ )?(?:--help|-h|help|--version|list|ls|show|status|tasks)$"
)
_EDITING = re.compile(
    r"(?:sed|perl) (?:\S+ )*?-[a-z]*i|(?:apply_)?patch\b|tee (?!/tmp|/dev|\S*\.log)"
    r"|touch \S+\.(?:py|[jt]s)$|git (?:apply|revert|restore|stash|reset|checkout --)"
)
_CHECKING = re.compile(
    r"(?:(?:(?:ba)?sh|python[\d.]*) (?:\S*/)?)?(?:(?:pnpm|yarn) )?"
    r"(?:py\.?test|unittest|tox|nox|jest|vitest|mocha|rspec|phpunit|ctest|tsc|\w+\.test"
    r"|(?:run_?)?tests?\.(?:py|sh)|manage\.py test|node --test|make(?: -\S+)*$"
    r"|(?:npm|pnpm|yarn|bun|deno|cargo|go|make|just|mise|task|mvnw?|gradlew?|dotnet|swift|mix|rake"
    r"|bazel)(?: -\S+| run| clean| nextest)* (?:test|build|check|verify|package)[\w:-]*)(?: |$)"
)


def command_line(step: Step) -> str | None:
    """The command line of a call to a shell tool, and None for any other step."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", step.tool).lower()
    given = step.arguments.get("command", step.arguments.get("cmd"))
    if given is None and re.fullmatch(r"(?:ba|z)?sh|shell|terminal", name):
        given = next(iter(step.arguments.values()), None)
    elif not _SHELL_TOOL.search(name) and (len(step.arguments) > 1 or _EDIT_TOOL.search(name)):
        return None
    if isinstance(given, list):
        words = [str(word) for word in given]
        wrapped = len(words) == 3 and words[0].endswith("sh") and words[1] in ("-c", "-lc")
        return words[2] if wrapped else shlex.join(words)
    return given if isinstance(given, str) else None


def commands_in(step: Step) -> list[Command]:
    """The commands of a step's line, apart from those that only supply a value in `$(...)`."""
    commands = parse_commands(line) if (line := command_line(step)) else ()
    return [command for command in commands if not command.substituted] or list(commands)


def edits(command: Command) -> bool:
    line = " ".join(command.plain)
    writes = any(not file.startswith(("/dev/", "/tmp/")) for file in command.writes_to)
    return bool(_EDITING.match(line) or (writes and _LOOKING.match(line)))


def only_looks(command: Command) -> bool:
    return bool(_LOOKING.match(" ".join(command.plain))) and not edits(command)


def acts(command: Command) -> bool:
    """Whether it does more than look around or set up the shell."""
    return command.words[0] not in SHELL_SETUP and not only_looks(command)


def checks(command: Command) -> bool:
    """Whether it runs tests or a build."""
    asks = {"--help", "--version", "--collect-only"}.intersection(command.words)
    return not asks and bool(_CHECKING.match(" ".join(command.plain)))


def edits_files(step: Step) -> bool:
    if command_line(step) is not None:
        return any(edits(command) for command in commands_in(step))
    viewing = step.arguments.get("command") == "view" or "todo" in step.tool.lower()
    return bool(_EDIT_TOOL.search(step.tool)) and not viewing
