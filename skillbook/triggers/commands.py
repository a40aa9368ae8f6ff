"""Compare one parsed command with a trigger's words."""

import re
from fnmatch import fnmatchcase

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from skillbook.text.shell import Command

_SCRIPT_RUNNERS = ("npm", "pnpm", "yarn", "bun")
_INTERPRETERS = ("bash", "sh", "zsh", "python", "node", "ruby", "source", ".")
# These spell long options with one dash, so `-run` is not `-r -u -n`.
_NO_JOINED_OPTIONS = ("go", "find", "java", "terraform", "xcodebuild", "ffmpeg", "gcc", "clang")


def command_is(command: "Command", words: str) -> bool:
    """It starts with the words. Those from the first option on may stand anywhere in it."""
    head, *options = re.split(r" (?=-)", words)
    wanted = _usual(head.split())
    starts = any(
        len(form) >= len(wanted)
        and _same_program(wanted[0], form[0])
        and all(map(_same_word, wanted[1:], form[1:]))
        for form in _forms(command)
    )
    parts = [part for option in options for part in option.split()]
    return starts and all(command_holds(command, part) for part in parts)


def command_holds(command: "Command", text: str) -> bool:
    """An option counts only whole, and not inside a quoted sentence such as a commit message."""
    words = [*command.env, *command.words]
    if not text.startswith("-"):
        return text in " ".join(" ".join(words).split())
    option, *values = re.split(r"[ =]+", text.rstrip("="))
    pattern = re.escape(option)
    if re.fullmatch(r"-[A-Za-z]{1,3}", option) and command.plain[0] not in _NO_JOINED_OPTIONS:
        letters = "".join(f"(?=[A-Za-z]*{letter})" for letter in option[1:])
        pattern = rf"(?:{pattern}\d+|-{letters}[A-Za-z]{{1,4}})"
    # `-tags a` is also in `-tags=a`, `-tags b,a` and `-tags "b a"`.
    pattern += "".join(rf"[\0= ](?:[^\0]*[, ])?{re.escape(value)}" for value in values)
    end = r"(?![\w-])" if text[-1].isalnum() or text == "--" else ""
    return bool(re.search(rf"(?:^|[\0=]){pattern}{end}", "\0".join(words)))


def _forms(command: "Command") -> "Iterator[list[str]]":
    for form in map(_usual, command.forms):
        yield form
        if form[0] in (*_INTERPRETERS, "pnpm", "yarn") and form[1:]:
            yield form[1:]  # `bash build.sh` runs build.sh, and `yarn jest` runs jest.


def _usual(words: "Sequence[str]") -> list[str]:
    """One spelling for `python3` and `python`, and for `npm run test` and `npm test`."""
    program = re.sub(r"^\./|(?:(?<=^python)|(?<=^pip))[\d.]+$", "", words[0].replace("\\", "/"))
    rest = list(words[1:])
    if program in _SCRIPT_RUNNERS and rest[1:] and rest[0] == "run":
        del rest[0]
    elif program in _SCRIPT_RUNNERS and rest[:1] == ["i"]:
        rest[0] = "install"
    return [program, *rest]


def _same_program(wanted: str, program: str) -> bool:
    return _same_word(wanted.lower(), program.lower()) or program.endswith(f"/{wanted}")


def _same_word(wanted: str, word: str) -> bool:
    return wanted == word or ("*" in wanted and fnmatchcase(word, wanted))
