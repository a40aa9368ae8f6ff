"""A model server that follows a script, in the four protocols that the agents speak."""

import itertools
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

_numbers = itertools.count(1)


class Call(NamedTuple):
    """A tool call. Its arguments are an object, or for Codex's code mode a program."""

    tool: str
    arguments: dict | str


class MockModel(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        """A `Call` or a text for each request of the conversation."""
        self.requests = []
        """The text of each request of the conversation."""
        self.other_reply = "{}"
        """For a request that offers no tools: a title, or skillbook's own question."""
        self.other_requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def next_step(self, request):
        text = "\n".join(_strings(request))
        if not _offers_tools(request):
            self.other_requests.append(text)
            return self.other_reply
        self.requests.append(text)
        return self.script.pop(0) if self.script else "Done."


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        protocol = next((write for end, write in _PROTOCOLS.items() if path.endswith(end)), None)
        if not protocol:
            return self.send_error(404)
        events = protocol(self.server.next_step(request), f"id_{next(_numbers)}")
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        return self.wfile.write("".join(map(_framed, events)).encode())

    def log_message(self, *_):
        pass


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _offers_tools(request):
    if "input" in request:  # Codex keeps its JavaScript tool even as a plain model, but not this.
        return "spawn_agent" in json.dumps(request["input"][0])
    return any(tool.get("functionDeclarations", True) for tool in request.get("tools") or ())


def _framed(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def _anthropic(step, name):
    if isinstance(step, Call):
        block, reason = {"type": "tool_use", "id": name, "name": step.tool, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
    else:
        block, reason = {"type": "text", "text": ""}, "end_turn"
        delta = {"type": "text_delta", "text": step}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"m{name}", "role": "assistant", "model": "mock", "content": []}
    return [
        {"type": "message_start", "message": {**message, "type": "message", "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai_responses(step, name):
    if isinstance(step, Call):
        item = {"type": "custom_tool_call", "call_id": name, "name": step.tool}
        item["input"] = step.arguments
    else:
        item = {"type": "message", "role": "assistant"}
        item["content"] = [{"type": "output_text", "text": step}]
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": name, "usage": usage}},
    ]


def _openai_chat(step, name):
    message, reason = {"role": "assistant", "content": step}, "stop"
    if isinstance(step, Call):
        function = {"name": step.tool, "arguments": json.dumps(step.arguments)}
        calls = [{"index": 0, "id": name, "type": "function", "function": function}]
        message, reason = {"role": "assistant", "tool_calls": calls}, "tool_calls"
    choice = {"index": 0, "delta": message, "finish_reason": reason}
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [{"id": name, "created": 1, "model": "mock", "choices": [choice], "usage": usage}]


def _gemini(step, name):
    part = {"text": step}
    if isinstance(step, Call):
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 1, "candidatesTokenCount": 1, "totalTokenCount": 2}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _openai_responses,
    "/chat/completions": _openai_chat,
    ":streamGenerateContent": _gemini,
}
