"""A support agent's calls, and the chat messages of a run that makes them."""

import json

PROMPT = "Please move booking B-17 to the fourth of March."
WRONG = ("change_booking", {"booking": "B-17", "day": "4 March"})
RIGHT = ("change_booking", {"booking": "B-17", "day": "2026-03-04"})
ERROR = "the day is not in a format that we accept"
LESSON = "Write `day` as `YYYY-MM-DD` when you call `change_booking`."


def chat(*calls):
    """Each call is a tool, its arguments and perhaps its result."""
    messages = [{"role": "user", "content": PROMPT}]
    for number, (tool, arguments, *result) in enumerate(calls):
        function = {"name": tool, "arguments": json.dumps(arguments)}
        output = result[0] if result else f"Error: {ERROR}" if arguments == WRONG[1] else "Done"
        messages += [
            {"role": "assistant", "tool_calls": [{"id": number, "function": function}]},
            {"role": "tool", "tool_call_id": number, "content": output},
        ]
    return messages


def do(book, *calls, outcome="success", **options):
    with book.task("Change a booking", **options) as task:
        task.finish(chat(*calls), outcome=outcome)
    return task


def add_lesson(book):
    return book.add(LESSON, when=[{"error": ERROR}]).id
