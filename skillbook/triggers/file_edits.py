"""Which files a tool call writes, and what it puts in them."""

import os
import posixpath
import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping

    from skillbook.text.shell import Command

_PATH_KEYS = ("file_path", "filePath", "path", "notebook_path", "target_file")
_TEXT_KEYS = (
    *("content", "contents", "file_text", "new_string", "newString", "new_str", "new_source"),
    *("insert_text", "code_edit"),
)
_OLD_KEYS = ("old_string", "oldString", "old_str")
_PATCH_HEADING = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\r?$"


class FileEdit:
    def __init__(self, path: str, text: str, folder: str, cwd: str, exists: bool = False) -> None:
        whole = _joined(cwd, os.path.expanduser(path))
        self.path = _relative(whole, folder) or _relative(*map(_resolved, (whole, folder))) or whole
        """With forward slashes, from the project's top. A file outside it keeps its whole path."""
        self.text = text
        """The new content."""
        self.exists = exists or os.path.exists(whole)


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:3] == ":/"


def edits_by_tool(arguments: "Mapping[str, object]", folder: str, cwd: str) -> list[FileEdit]:
    if arguments.get("command") == "view":
        return []
    paths = _texts(arguments, _PATH_KEYS)
    if not paths:  # Each agent has its own name for the argument that holds a patch.
        return _patched("\n".join(_texts(arguments, arguments)), folder, cwd)
    several = arguments.get("edits")
    parts = [arguments, *(several if isinstance(several, list) else ())]
    parts = [part for part in parts if hasattr(part, "get")]
    text = "\n".join(text for part in parts for text in _texts(part, _TEXT_KEYS))
    return [FileEdit(paths[0], text, folder, cwd, exists=bool(_texts(arguments, _OLD_KEYS)))]


def edits_by_shell(
    line: str, commands: "Iterable[Command]", folder: str, cwd: str
) -> list[FileEdit]:
    """The whole line stands for the new content, since a here-document or a pipe may hold it."""
    edits: list[FileEdit] = []
    for command in commands:
        program, *rest = command.plain
        operands = [word for word in rest if word and not word.startswith("-")]
        files = list(command.writes_to)
        if program in ("cd", "pushd") and operands:
            cwd = _joined(cwd, os.path.expanduser(operands[0]))
        elif program == "apply_patch":
            edits += _patched("\n".join(rest) or line, folder, cwd)
        elif program == "tee":
            files += operands
        elif program in ("sed", "perl") and any(re.match(r"-[a-zE]*i|--in-place", w) for w in rest):
            files += operands[1:]
        edits += (FileEdit(f, line, folder, cwd) for f in files if not f.startswith("/dev/"))
    return edits


def _texts(arguments: "Mapping[str, object]", keys: "Iterable[str]") -> list[str]:
    return [value for key in keys if isinstance(value := arguments.get(key), str) and value]


def _patched(patch: str, folder: str, cwd: str) -> list[FileEdit]:
    pieces = re.split(_PATCH_HEADING, patch)
    edits = []
    for action, path, hunks in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        added = "\n".join(line[1:] for line in hunks.splitlines() if line.startswith("+"))
        exists = action in ("Update File", "Delete File")
        edits.append(FileEdit(path.strip(), added, folder, cwd, exists))
    return edits


def _joined(start: str, path: str) -> str:
    start, path = start.replace("\\", "/"), path.replace("\\", "/")
    return posixpath.normpath(path if is_absolute(path) else f"{start.rstrip('/')}/{path}")


def _resolved(path: str) -> str:
    return _joined("", os.path.realpath(path.replace("\0", "")))


def _relative(path: str, folder: str) -> str:
    top = posixpath.normpath(folder.replace("\\", "/")).rstrip("/") + "/"
    on_windows = top[1:2] == ":"
    inside = path.lower().startswith(top.lower()) if on_windows else path.startswith(top)
    return path[len(top) :] if inside else ""
