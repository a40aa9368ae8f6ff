"""Write Claude Code transcripts for tests."""

import json
import uuid
from itertools import count

_CLOCK = count()


def write_session(path, *items, session=None, subagent=False, cwd=None):
    """Append to a transcript. An item is typed text, or `(command, output)`, or `(..., failed)`."""
    turns = []
    for item in items:
        if isinstance(item, str):
            turns += [("user", item), ("assistant", "I will.")]
            continue
        command, output, *failed = item
        call = uuid.uuid4().hex
        use = {"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call, "content": output}
        turns += [("assistant", [use]), ("user", [{**result, "is_error": bool(failed)}])]
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        for role, content in turns:
            line = {
                "type": role,
                "sessionId": session or path.stem,
                "isSidechain": subagent,
                "cwd": str(cwd or path.parent),
                "timestamp": f"2026-01-01T00:00:00.{next(_CLOCK):06}Z",
                "message": {"role": role, "content": content},
            }
            file.write(json.dumps(line) + "\n")
    return path
