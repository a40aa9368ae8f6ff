"""The files that a rules file points to, by `@file` or by a link, and their paths in a lesson.

A lesson is read far from its file, so each such path is rewritten to start at the project's top.
"""

import posixpath
import re
from collections.abc import Callable, Mapping
from urllib.parse import unquote

_CODE = r"(?ms:^[ \t]*(?P<fence>```|~~~).*?(?:^[ \t]*(?P=fence)|\Z))|(?P<ticks>`+)[^\n]+?(?P=ticks)"
_COMMENT = r"(?s:<!--.*?-->)"
_INCLUDE = r"(?<![^\s(])@(?P<file>(?:\\ |[^\s`])*[^\s`.,;:!?)*])"
_LINK = (
    r"!?\[(?P<label>[^\[\]\n]+)\]"
    r"(?:\(\s*(?P<target><[^>\n]*>|[^\s()]*)(?:\s+[\"'][^\n]*?[\"'])?\s*\)|\[(?P<id>[^\]\n]*)\])?"
)
_POINTER = re.compile(f"{_CODE}|{_COMMENT}|{_INCLUDE}|{_LINK}")
_DEFINITION = re.compile(
    rf"{_CODE}|(?m:^ {{0,3}}\[(?P<id>[^\]^\n]+)\]:[ \t]+(?P<target>\S+)(?: +\".*\")? *$)"
)
_ELSEWHERE = re.compile(r"[A-Za-z][\w+.-]*:|//|~")
# A package such as `@scope/name`, a person and a decorator are no files.
_LOOKS_LIKE_A_FILE = re.compile(r"(?:\.{0,2}|~)/.+|\.\w.*|.+\.(?:mdc?|txt|json|ya?ml|toml)", re.I)


def included_names(text: str) -> list[str]:
    """What follows each `@` outside code and comments."""
    return [found["file"].replace("\\ ", " ") for found in _POINTER.finditer(text) if found["file"]]


def looks_like_a_file(name: str) -> bool:
    return bool(_LOOKS_LIKE_A_FILE.fullmatch(name))


def without_definitions(text: str) -> tuple[str, dict[str, str]]:
    """With lines such as `[guide]: docs/guide.md` blanked, and the target of each."""
    targets = {f["id"].casefold(): f["target"] for f in _DEFINITION.finditer(text) if f["id"]}
    return _DEFINITION.sub(lambda found: "" if found["id"] else found[0], text), targets


def with_paths_from_top(
    text: str,
    folder: str,
    targets: Mapping[str, str],
    is_file: Callable[[str], bool] = lambda name: False,
) -> str:
    """`folder` is the rules file's. Paths become code, as a skill's links start at its folder."""

    def from_top(path: str) -> str:
        joined = posixpath.normpath(posixpath.join(folder, path)) + "/" * path.endswith("/")
        return path if path.startswith("~") else joined

    def rewritten(found: re.Match[str]) -> str:
        if name := (found["file"] or "").replace("\\ ", " "):
            return f"`{from_top(name)}`" if looks_like_a_file(name) or is_file(name) else found[0]
        label = found["label"]
        target = label and (found["target"] or targets.get((found["id"] or label).casefold()))
        if not target:
            return found[0]
        target = re.sub("^mdc:", "/", target)  # Cursor's links start at the top.
        if _ELSEWHERE.match(target):
            return found[0] if found["target"] else f"[{label}]({target})"
        path, mark, place = unquote(target.strip("<>")).partition("#")
        if not path:
            return label
        code = f"`{from_top(path).lstrip('/')}{mark}{place}`"
        return code if path.endswith(label.strip("`*")) else f"{label} ({code})"

    return _POINTER.sub(rewritten, text)
