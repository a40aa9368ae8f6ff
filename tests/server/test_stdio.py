"""`skillbook serve` as a host runs it: a subprocess, and the SDK's client."""

import json
import os
import subprocess
import threading

import jsonschema
import pytest

from skillbook import Book
from skillbook.server.app import BookServer
from skillbook.store.store import Store
from skillbook.text.tokens import count_tokens

JITTER = "Add random jitter to cache TTLs, or all keys expire together."
READERS = {
    *("list_skills", "search_skills", "get_skill", "get_skill_file", "get_progress"),
    "triggered_skills",
}


def test_a_client_lists_searches_fetches_and_reports(book, connect, command, git):
    book.add(JITTER, name="jitter", description="Spread out cache expiry.", namespace="web")
    (book.path / "skills" / "jitter" / "ttl.py").write_bytes(b"TTL = 60\n")
    server = connect(command("--agent", "qa", "--namespace", "web", cwd=book.path))

    listed = server.call("list_skills")["skills"]
    assert listed == [{"name": "jitter", "description": "Spread out cache expiry."}]
    found = server.call("search_skills", query="redis keys all expire at once")["skills"]
    assert [skill["name"] for skill in found] == ["jitter"]
    assert server.call("search_skills", query="how to bake sourdough bread")["skills"] == []
    skill = server.call("get_skill", skill="jitter")
    assert (skill["body"], skill["files"]) == (JITTER, ["ttl.py"])
    assert (
        server.call("get_skill_file", skill=skill["id"], path="ttl.py")["content"] == "TTL = 60\n"
    )

    done = server.call("finish_task", outcome="success", helpful=["jitter"])
    assert done["commit"] == git(book.path, "rev-parse", "HEAD")
    assert [vote["actor"] for vote in book.why("jitter").votes] == ["agent:qa"]
    book.reject("jitter", "we have no cache")
    assert server.call("list_skills")["skills"] == []


def test_it_starts_without_a_book_and_serves_one_that_is_made_later(tmp_path, connect, command):
    folder = tmp_path / "later"
    server = connect(command("--book", folder, "--read-only"), mode="legacy")
    assert set(server.tools()) == READERS
    assert server.wait(server.client.list_resources).resources == []
    assert "skillbook init" in server.error("list_skills")

    book = Book.init(folder)
    book.add(JITTER, name="jitter")
    book.add("Keep a diary of flaky tests.", scope="agent-private", owner="bob")
    assert server.call("list_skills")["total"] == 1
    assert "there is no tool" in server.error("vote_skill", skill="jitter", vote="helpful")

    config = folder / "skillbook.toml"
    config.write_text("format = = 1")
    assert "skillbook.toml is not valid TOML" in server.error("list_skills")
    config.unlink()
    assert "tell the user" in server.error("get_skill", skill="jitter")


def test_stdout_holds_only_protocol_and_starting_loads_no_model(book, program):
    (book.path / "skills" / "broken").mkdir()
    (book.path / "skills" / "broken" / "SKILL.md").write_text("---\nname: [\n---\n")
    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2024-11-05", "capabilities": {}, "clientInfo": client}
    messages = [
        {"id": 1, "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": 2, "method": "tools/call", "params": {"name": "list_skills"}},
    ]
    log = book.path.parent / "stderr"
    with (
        log.open("w") as stderr,
        subprocess.Popen(
            [*program, "serve", "--book", book.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            env={**os.environ, "PYTHONPROFILEIMPORTTIME": "1"},
        ) as server,
    ):
        for message in messages:
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            server.stdin.flush()
            if "id" in message:
                assert "result" in json.loads(server.stdout.readline())
        assert server.communicate(timeout=60)[0] == b""
    assert server.returncode == 0
    said = log.read_text()
    assert "broken/SKILL.md is left out" in said
    assert "mcp.server" in said and "onnxruntime" not in said and "huggingface" not in said


def test_a_write_that_waits_for_the_lock_holds_up_no_read(book, served):
    book.add(JITTER, name="jitter")
    vote = {"skill": "jitter", "vote": "helpful"}
    voter = threading.Thread(target=served.call, args=["vote_skill"], kwargs=vote)
    with Store(book.path).locked():
        voter.start()
        for _ in range(20):
            assert served.call("get_skill", skill="jitter")["helpful"] == 0
    voter.join()
    assert book.get("jitter").helpful == 1


def test_every_tool_is_annotated_typed_and_brief(served):
    tools = served.tools()
    assert {name for name, tool in tools.items() if tool.annotations.read_only_hint} == READERS
    for tool in tools.values():
        assert tool.description and tool.annotations.open_world_hint is False
        for schema in (tool.input_schema, tool.output_schema):
            jsonschema.Draft202012Validator.check_schema(schema)
            assert schema["type"] == "object"
        assert "$ref" not in json.dumps(tool.input_schema)
        assert not {"agent", "namespace", "owner", "task"} & {*tool.input_schema["properties"]}
    shown = [[tool.name, tool.description, tool.input_schema] for tool in tools.values()]
    assert count_tokens(json.dumps(shown, separators=(",", ":"))) < 4000


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such file names")
def test_a_file_name_that_is_not_utf8_does_not_stop_the_server(book, connect):
    book.add(JITTER, name="jitter")
    try:
        (book.path / "skills" / "jitter" / os.fsdecode(b"caf\xe9.txt")).write_text("x")
    except OSError:
        pytest.skip("this file system refuses such names")
    server = connect(BookServer(lambda: book.as_agent("coder")), mode="legacy")
    json.dumps(server.call("get_skill", skill="jitter"), ensure_ascii=False).encode()
    server.error("get_skill_file", skill="jitter", path="nothing").encode()
