"""Take a tool's output and exit status out of the wrapper that a harness puts around them."""

import re

from skillbook.learning.traces.text import decoded, mapping, text_of

_CODE_KEYS = ("exit_code", "returncode", "exitCode", "return_code", "exit_status")
_OUTPUT_KEYS = ("output", "output_head", "output_tail", "stdout", "stderr", "exception_info")

_RETURNCODE = re.compile(r"(?:<exception>(.*?)</exception>\s*)?<returncode>(-?\d+)</\w+>", re.S)
_OUTPUT_TAGS = re.compile(r"</?output(?:_head|_tail)?>|<(warning|elided_chars)>[^<]*</\1>")
_CODEX_HEADER = re.compile(
    r"(?:(?:Chunk ID:|Wall time:|Exit code:|Process |Original token|Total output).*\n)+Output:\n?"
)
_STATUS = r"exit(?:ed)?(?:[ _]with)?(?:[ _](?:code|status))?[:= ] ?(-?\d+)"
_LEADING_STATUS = re.compile(rf"(?:Error: )?[\[(]?{_STATUS}[\])]?:?(?:\s|\Z)", re.I)
_TRAILING_STATUS = re.compile(
    rf"(?:^(?:Command|Process) |^(?=exit[ _](?:code|status))|[\[(](?:Command |Process )?)"
    rf"(?:(?:finished|failed) with )?{_STATUS}[\])]?\Z",
    re.I | re.M,
)
_OPENHANDS_FOOTER = re.compile(
    r"^\[(?:The command completed with|Current working directory:|Python interpreter:).*\n?", re.M
)

# The OpenAI Agents SDK marks an error only by these words, and its later versions hide the cause.
_AGENTS_SDK_ERROR = re.compile(
    r"An error occurred while (?:running the tool|parsing tool arguments)\."
    r"(?: Please try again[\w ]*\.)?(?: Error: |\Z)"
)


def is_error_code(exit_code: object) -> bool:
    return bool(exit_code) and exit_code != "0"


def unwrapped(text: str) -> tuple[str, bool | None]:
    """The output itself, and whether the wrapper says that the call failed."""
    if text.startswith("<tool_use_error>"):
        return re.sub(r"</?tool_use_error>", "", text), True
    if found := _AGENTS_SDK_ERROR.match(text):
        return text[found.end() :] or text, True
    if found := _RETURNCODE.match(text):
        return (found[1] or "") + _OUTPUT_TAGS.sub("", text[found.end() :]), found[2] != "0"
    if header := _CODEX_HEADER.match(text):
        status = re.search(_STATUS, header[0], re.I)
        return text[header.end() :], status[1] != "0" if status else None
    if found := _LEADING_STATUS.match(text):
        return text[found.end() :], found[1] != "0"
    if found := _TRAILING_STATUS.search(text, max(0, len(text) - 80)):
        return _OPENHANDS_FOOTER.sub("", text[: found.start()]), found[1] != "0"
    return _from_json(text)


def _from_json(text: str) -> tuple[str, bool | None]:
    wrapper = mapping(decoded(text))
    fields = {**mapping(wrapper.get("metadata")), **wrapper}
    code = next((fields[key] for key in _CODE_KEYS if isinstance(fields.get(key), int)), None)
    outputs = [text_of(fields[key]) for key in _OUTPUT_KEYS if key in fields]
    if code is not None and outputs:
        return "\n".join(filter(None, outputs)), code != 0
    if isinstance(wrapper.get("isError"), bool) and "content" in wrapper:  # An MCP result.
        return text_of(wrapper["content"]), wrapper["isError"]
    return text, None
