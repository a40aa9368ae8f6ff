"""Tell which commands a shell line really runs, and which program each of them starts."""

import re
import shlex
from functools import cache, lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# Words that start another program, and those of their options that take a value.
_UV = (
    "-p --python -w --with --with-editable --with-requirements --from --extra --group --no-group"
    " --only-group --package --project --directory --env-file --index"
)
_CONDA, _NPX = "-n --name -p --prefix --cwd", "-p --package -w --workspace"
_RUNNERS = {
    "bun x": _NPX,
    "bundle exec": "",
    "bunx": _NPX,
    "command": "",
    "conda run": _CONDA,
    "corepack": "",
    "cross-env": "",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "gtimeout": "-s --signal -k --kill-after",
    "hatch run": "",
    "mamba run": _CONDA,
    "micromamba run": _CONDA,
    "mise exec": "-C --cd",
    "mise x": "-C --cd",
    "nice": "-n",
    "nohup": "",
    "npm exec": _NPX,
    "npx": _NPX,
    "pdm run": "-p --project",
    "pipenv run": "",
    "pipx run": "--spec --python",
    "pixi run": "-e --environment --manifest-path",
    "pnpm dlx": "--package",
    "pnpm exec": "-F --filter",
    "poetry run": "",
    "sudo": "-u --user -g --group -D",
    "time": "-f -o",
    "timeout": "-s --signal -k --kill-after",
    "uv run": _UV,
    "uvx": _UV,
    "xargs": "-I -n -P -L -d -a -s -E",
    "yarn dlx": _NPX,
    "yarn exec": "",
}
# Programs that take options ahead of their subcommand, and those options that take a value.
_GLOBAL_OPTIONS = {
    "bun": "-F --filter --cwd",
    "cargo": "-C -Z --config --color",
    "docker": "-c --context -H --host --config -l --log-level",
    "docker compose": "-f --file -p --project-name --profile --env-file --project-directory",
    "git": "-C -c --git-dir --work-tree",
    "go": "-C",
    "just": "-f --justfile -d --working-directory",
    "kubectl": "-n --namespace --context --kubeconfig",
    "make": "-C --directory -f --file",
    "mise": "-C --cd -E --env",
    "mise run": "-C --cd -j --jobs",
    "npm": "-w --workspace --prefix",
    "npm run": "-w --workspace --prefix",
    "pnpm": "-F --filter -C --dir",
    "pnpm run": "-F --filter -C --dir",
    "poetry": "-C --directory -P --project",
    "terraform": "",
    "uv": "--project --directory",
    "yarn": "--cwd",
}
_PYTHON = re.compile(r"python[\d.]*|py")
_SHELL = re.compile(r"(?:ba|z|da)?sh")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SIMPLE = ("command", "declaration_command", "unset_command")
_JOINTS = {"&&": "&&", "||": "||", "|": "|", "|&": "|"}


# No dataclass, because tool hooks load this module, and importing dataclasses is slow.
class Command(NamedTuple):
    """One simple command, without its quotes and redirections."""

    words: tuple[str, ...]
    env: tuple[str, ...] = ()
    """The `NAME=value` words ahead of it."""
    writes_to: tuple[str, ...] = ()
    """The files that its output is redirected to."""
    then: str = ";"
    """What joins it to the next command: `&&`, `||`, `|` or `;`."""
    substituted: bool = False
    """It stands in `$(...)`, so its output and exit status are not the line's."""

    @property
    def line(self) -> str:
        return " ".join(self.words)

    @property
    def started(self) -> tuple[str, ...]:
        """The words from the real program on: `pytest -x` in `uv run --frozen pytest -x`."""
        return _layers(self.words)[-1]

    @property
    def plain(self) -> tuple[str, ...]:
        """`started`, without the program's folder and the options ahead of its subcommand."""
        return _plain(self.started)

    @property
    def forms(self) -> list[tuple[str, ...]]:
        """The words from each runner on and from the real program on, as typed and `plain`."""
        return [form for layer in _layers(self.words) for form in (layer, _plain(layer))]

    def runs(self, words: str) -> bool:
        """Whether it is such a command: `uv run go test ./...` runs `go test`, and `uv run`."""
        wanted = tuple(words.split())
        return bool(wanted) and any(form[: len(wanted)] == wanted for form in self.forms)


@lru_cache(maxsize=64)
def parse_commands(line: str) -> tuple[Command, ...]:
    """The commands in the order in which they start. Of a broken line, those that can be read."""
    from tree_sitter import Parser

    # The grammar joins a line that opens with a backslash to the one before it.
    source = line.replace("\r\n", "\n").replace("\n\\", "\n \\").encode(errors="replace")
    tree = Parser(_bash()).parse(source)
    return tuple(inner for outer in _commands(tree.root_node) for inner in _through_shell(outer))


def program_name(word: str) -> str:
    """`git` for `/usr/bin/git` and for `C:\\Git\\git.exe`."""
    return re.sub(r"(?s).*[/\\]|\.(?i:exe|cmd|bat)$", "", word)


@cache
def _bash() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _commands(root: "Node") -> list[Command]:
    commands: list[Command] = []
    # A stack, because a long chain of `&&` nests deeper than Python may recurse.
    stack = [(root, False, False)]
    while stack:
        node, substituted, entered = stack.pop()
        if entered and node.type == "file_redirect":
            _redirect_last(commands, node)
        elif entered:
            commands += _simple_command(node, substituted)
        elif node.type in _JOINTS and commands:
            commands[-1] = commands[-1]._replace(then=_JOINTS[node.type])
        elif node.type != "function_definition":
            if node.type in (*_SIMPLE, "file_redirect"):
                stack.append((node, substituted, True))
            inside = substituted or node.type in ("command_substitution", "process_substitution")
            # In `[[ a && b ]]` and `$((a | b))`, the operators join no commands.
            children = node.named_children if node.type == "binary_expression" else node.children
            stack += ((child, inside, False) for child in reversed(children))
    return commands


def _simple_command(node: "Node", substituted: bool) -> list[Command]:
    env: list[str] = []
    words: list[str] = []
    for child in node.children:
        if child.type == "variable_assignment" and not words:
            env.append(_unquoted(child))
        elif not child.type.endswith("redirect") and child.text:
            words.append(_unquoted(child))
    return [Command(tuple(words), tuple(env), substituted=substituted)] if words else []


def _redirect_last(commands: list[Command], redirect: "Node") -> None:
    # The grammar takes the arguments that follow a redirection for more of its targets.
    words = [_unquoted(node) for node in redirect.children_by_field_name("destination")]
    if commands and words:
        writes = any(child.type in (">", ">>", "&>", "&>>", ">|") for child in redirect.children)
        last = commands[-1]
        files = (*last.writes_to, words[0]) if writes else last.writes_to
        commands[-1] = last._replace(words=(*last.words, *words[1:]), writes_to=files)


def _unquoted(node: "Node") -> str:
    word = (node.text or b"").decode(errors="replace")
    if not re.search(r"['\"\\]", word) or re.fullmatch(r"(?:[A-Za-z]:|\.\.?)\\[^'\"]+", word):
        return word  # The second is a Windows path, whose backslashes escape nothing.
    try:
        return " ".join(shlex.split(word))
    except ValueError:
        return word


def _through_shell(command: Command) -> tuple[Command, ...]:
    """The commands inside `bash -c '...'`, or else the command itself."""
    program, *rest = command.started
    if _SHELL.fullmatch(program_name(program)):
        for flag, script in pairwise(rest):
            if re.fullmatch(r"-[a-z]*c", flag) and (inner := parse_commands(script)):
                hidden = command.substituted
                *first, last = (
                    c._replace(env=command.env + c.env, substituted=hidden or c.substituted)
                    for c in inner
                )
                files = last.writes_to + command.writes_to
                return (*first, last._replace(then=command.then, writes_to=files))
    return (command,)


@lru_cache(maxsize=256)
def _layers(words: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
    """The command, then what its runner starts, and so on."""
    layers = []
    while words:
        layers.append(words)
        words = _started_by(words)
    return tuple(layers)


def _started_by(words: tuple[str, ...]) -> tuple[str, ...]:
    name = program_name(words[0])
    if _PYTHON.fullmatch(name):
        rest = _after_options(words[1:], "-W -X", until="-m")
        return rest[1:] if rest[:1] == ("-m",) else ()
    if name not in _RUNNERS:
        words = _plain(words)[1:]
        name = " ".join((name, *words[:1]))
    if name not in _RUNNERS or (name == "command" and words[1:2] in (("-v",), ("-V",))):
        return ()
    if name.startswith("mise ") and "--" in words:  # The tools to load come first.
        return words[words.index("--") + 1 :]
    rest = _after_options(words[1:], _RUNNERS[name])
    while rest and _ASSIGNMENT.match(rest[0]):
        rest = rest[1:]
    return rest[1:] if name.endswith("timeout") else rest


@lru_cache(maxsize=256)
def _plain(words: tuple[str, ...]) -> tuple[str, ...]:
    head, rest = [program_name(words[0])], words[1:]
    if head == ["yarn"] and rest[:1] == ("workspace",):
        rest = rest[2:]
    while (valued := _GLOBAL_OPTIONS.get(" ".join(head))) is not None:
        following = _after_options(rest[1:] if rest and rest[0][:1] == "+" else rest, valued)
        if not following:
            break
        head, rest = [*head, following[0]], following[1:]
    return (*head, *rest)


def _after_options(words: tuple[str, ...], valued: str, until: str = "") -> tuple[str, ...]:
    at = 0
    while at < len(words) and words[at].startswith("-") and words[at] != until:
        at += 2 if words[at] in valued.split() else 1
    return words[at:]
