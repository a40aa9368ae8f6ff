"""Rules for any text file of a skill or a book: secrets and conflict markers."""

import os
import re
from collections.abc import Iterator

from skillbook.lint.finding import Finding, finding
from skillbook.text.secrets import Secret, find_secrets, find_secrets_in_file

# The most that MCP's skills extension serves for one skill.
_MOST_BYTES = 16 * 1024 * 1024
_MARKER_OR_FENCE = re.compile(r"^(?:(<{7,}|>{7,})(?: |\r?$)| {0,3}(`{3,}|~{3,}))", re.MULTILINE)


def read_file(path: str, limit: int = _MOST_BYTES) -> bytes | Finding:
    """A file's bytes, or the finding that says why they cannot be checked."""
    try:
        if not os.path.isfile(path):  # opening a pipe would wait for ever
            return finding(
                "unreadable",
                path,
                1,
                "this is not a file, or is a broken link; replace or remove it",
            )
        with open(path, "rb") as file:
            if os.fstat(file.fileno()).st_size <= limit:
                return file.read()
    except OSError as error:
        return unreadable(path, error)
    message = f"the file is over {limit >> 20} MB and is not checked; split or shorten it"
    return finding("too-large", path, 1, message, warn=limit == _MOST_BYTES)


def unreadable(path: str, error: OSError) -> Finding:
    message = f"this cannot be read ({error.strerror}); check its permissions"
    return finding("unreadable", path, 1, message)


def check_bundled_file(path: str) -> Iterator[Finding]:
    data = read_file(path)
    if isinstance(data, Finding):
        yield data
        return
    yield from _secrets(path, find_secrets_in_file(data))
    if b"\0" not in data[:8000]:  # git's own test for text
        yield from _conflict_markers(path, data.decode(errors="replace"))


def check_content(path: str, text: str) -> Iterator[Finding]:
    yield from _secrets(path, find_secrets(text))
    yield from _conflict_markers(path, text)


def _secrets(path: str, secrets: list[Secret]) -> Iterator[Finding]:
    for secret in secrets:
        message = f"this looks like a secret ({secret.kind}); revoke it and take it out"
        yield finding("secret", path, secret.line, message)


def _conflict_markers(path: str, text: str) -> Iterator[Finding]:
    if "<<<<<<<" not in text and ">>>>>>>" not in text:
        return
    open_fence, in_conflict, line, position = "", False, 1, 0
    for match in _MARKER_OR_FENCE.finditer(text):
        line, position = line + text.count("\n", position, match.start()), match.start()
        marker, fence = match.groups()
        if fence:
            open_fence = "" if open_fence and fence.startswith(open_fence) else open_fence or fence
            continue
        if marker[0] == "<" or not in_conflict:
            # In a code block it may be the example in a skill about merging.
            message = "a merge left a conflict marker here; keep one side and delete the markers"
            yield finding("conflict-marker", path, line, message, warn=bool(open_fence))
        in_conflict = marker[0] == "<"
