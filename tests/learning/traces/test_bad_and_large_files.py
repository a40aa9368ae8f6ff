import json
import tracemalloc

import pytest

from skillbook.learning.traces import BadRun, find_run_files, read_runs, source, steps, zstd

GOOD = {"status": "success", "messages": [{"role": "user", "content": "Hello"}]}


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'{\n"messages": [,]}', "line 2: it is not valid JSON"),
        (b"\x89PNG\xff\xfe\xfd", "not UTF-8"),
        (b'{"name": "package"}', "no run in a known format"),
        (b'{"status": "success", "messages": []}', "no messages or tool calls"),
        (b'{"status": "success", "messages": "hi"}', '"messages" is not a list'),
        (b'{"status": "maybe", "messages": []}', "the status 'maybe' is unknown"),
        (b'{"messages": [{"role": "bot", "content": "hi"}]}', "message 1 has the role 'bot'"),
        (b'{"type": "summary", "leafUuid": "a"}', "no messages or tool calls"),
        (b"[" * 100_000, "nested too deeply"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    (tmp_path / "bad.json").write_bytes(content)
    [bad] = read_runs(tmp_path / "bad.json")
    assert "bad.json" in bad.reason
    assert cause in bad.reason


def test_a_bad_line_costs_only_its_own_run(tmp_path):
    (tmp_path / "runs.jsonl").write_text(f"{json.dumps(GOOD)}\n{{cut\n{json.dumps(GOOD)}\n")
    first, bad, last = read_runs(tmp_path / "runs.jsonl")
    assert (first.status, last.status) == ("success", "success")
    assert "line 2" in bad.reason


@pytest.mark.parametrize(
    ("content", "code"),
    [
        ("", "empty"),
        ('{"type": "summary", "leafUuid": "a"}', "empty"),
        ('{"type": "file-history-snapshot", "snapshot": {}}', "empty"),
        ('{"status": "success", "messages": []}', "empty"),
        ("MIT License", "unknown-format"),
        ('{"status": "maybe", "messages": []}', "invalid"),
    ],
)
def test_a_bad_run_has_a_code(tmp_path, content, code):
    (tmp_path / "run.json").write_text(content)
    assert [bad.code for bad in read_runs(tmp_path / "run.json")] == [code]


def test_a_torn_line_in_an_agents_transcript_is_only_a_warning(tmp_path, caplog):
    first, last = map(json.dumps, claude_code_steps("assistant"))
    (tmp_path / "s.jsonl").write_text(f"{first}\n{last[:20]}\n{last}\n{last[:20]}")
    [run] = read_runs(tmp_path / "s.jsonl")
    assert len(run.steps) == 2
    assert "s.jsonl, line 2" in caplog.text


def test_a_stray_file_is_left_out_of_a_folder_but_not_if_it_is_named(tmp_path, caplog):
    strays = {"LICENSE": b"MIT", "a.png": b"\x89\xff", "package.json": b'{"a": 1}', "a.py": b""}
    runs = {"cut.json": b'{"messages": [', "run.txt": json.dumps(GOOD).encode()}
    for name, content in (strays | runs).items():
        (tmp_path / name).write_bytes(content)
    assert [file.name for file in find_run_files([tmp_path])] == list(runs)
    assert all(name in caplog.text for name in strays)
    assert tmp_path / "LICENSE" in find_run_files([tmp_path, tmp_path / "LICENSE"])


def test_a_file_over_the_limit_is_refused(tmp_path):
    with (tmp_path / "huge.jsonl").open("wb") as file:
        file.truncate(512 * 2**20 + 1)
    [bad] = read_runs(tmp_path / "huge.jsonl")
    assert "limit of 512 MB" in bad.reason


def test_the_limit_applies_to_what_a_compressed_file_holds(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_BYTES", 2**20)
    (tmp_path / "bomb.jsonl.zst").write_bytes(zstd.compress(b" " * 2**22))
    [bad] = read_runs(tmp_path / "bomb.jsonl.zst")
    assert "limit of 1 MB" in bad.reason


def long_run(calls, fails):
    messages = [{"role": "user", "content": "Start"}]
    for n in range(calls):
        call = {"id": n, "function": {"name": "act", "arguments": json.dumps({"n": n})}}
        result = "Error: no" if fails(n) else f"{n} " * 40
        messages.append({"role": "assistant", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": n, "content": result})
    return {"messages": messages, "status": "failed"}


@pytest.mark.parametrize("name", ["indented.json", "lines.jsonl", "lines.jsonl.zst", "list.json"])
def test_a_streamed_file_gives_the_same_runs(tmp_path, monkeypatch, name):
    runs = [GOOD, long_run(40, lambda n: n == 7), long_run(30, lambda n: False)]
    text = {"indented.json": json.dumps(runs[1], indent=1), "list.json": json.dumps(runs)}
    data = b"\xef\xbb\xbf" + text.get(name, "\n".join(map(json.dumps, runs))).encode()
    (tmp_path / name).write_bytes(zstd.compress(data) if name.endswith("zst") else data)
    whole = list(read_runs(tmp_path / name))
    monkeypatch.setattr(source, "_WHOLE_BYTES", 1_000)
    assert not any(isinstance(run, BadRun) for run in whole)
    assert list(read_runs(tmp_path / name)) == whole


@pytest.fixture
def few_steps(monkeypatch):
    monkeypatch.setattr(steps, "MAX_STEPS", 2_000)


def test_a_very_long_run_keeps_its_ends_and_what_surrounds_an_error(tmp_path, few_steps):
    (tmp_path / "run.json").write_text(json.dumps(long_run(5_000, lambda n: n == 700)))
    [run] = read_runs(tmp_path / "run.json")
    assert len(run.steps) <= 2_000
    assert {0, 699, 700, 710, 4_999} <= {step.arguments.get("n") for step in run.steps}


def test_a_very_long_session_keeps_all_that_the_person_typed(tmp_path, few_steps):
    typed = [f"Rule {n}: " + "word " * 4_000 + "end" for n in range(10)]
    lines = []
    for text in typed:
        lines.append({"type": "user", "message": {"content": text}})
        lines += [{"type": "assistant", "message": {"content": "word " * 400}}] * 500
    (tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    [run] = read_runs(tmp_path / "s.jsonl")
    assert len(run.steps) < 2_100
    heard = [(step.number, step.text) for step in run.steps if step.kind == "user"]
    assert heard == [(1 + 501 * n, text) for n, text in enumerate(typed)]


def test_errors_that_cannot_be_kept_are_reported(tmp_path, few_steps, caplog):
    (tmp_path / "run.json").write_text(json.dumps(long_run(2_500, lambda n: True)))
    [run] = read_runs(tmp_path / "run.json")
    assert len(run.steps) <= 2_000
    assert "too many errors to keep" in caplog.text


def claude_code_steps(kind):
    said = [("user", "user", "Fix it."), (kind, "assistant", "Done.")]
    return [{"type": k, "message": {"role": role, "content": text}} for k, role, text in said]


def atif_steps(kind):
    steps = [{"source": "user", "message": "Fix it."}, {"source": kind, "message": "Done."}]
    return {"schema_version": "ATIF-v1.4", "steps": steps}


def openhands_steps(kind):
    said = [("MessageEvent", "user", "Fix it."), (kind, "agent", "Done.")]
    return [{"kind": k, "source": who, "llm_message": {"content": text}} for k, who, text in said]


def openhands_speakers(source):
    first, second = openhands_steps("MessageEvent")
    return [first, {**second, "source": source}]


def openhands_opening(kind):
    return openhands_steps(kind)[::-1]


def chat_steps(kind):
    return [{"role": "user", "content": "Fix it."}, {"role": kind, "content": "Done."}]


def tau_bench_steps(kind):
    return {"traj": chat_steps(kind)}


def mini_swe_agent_steps(kind):
    return {"trajectory_format": "mini-swe-agent-1", "messages": chat_steps(kind)}


def openclaw_steps(kind):
    return [{"type": "message", "message": message} for message in chat_steps(kind)]


def codex_steps(kind):
    lines = zip(("response_item", kind), chat_steps("assistant"), strict=True)
    return [{"type": k, "payload": message} for k, message in lines]


def gemini_steps(kind):
    said = [("user", "Fix it."), ("info", "Switched model."), (kind, "Done.")]
    messages = [{"id": text, "type": k, "content": text} for k, text in said]
    return {"sessionId": "s", "projectHash": "p", "messages": messages}


def otel_steps(kind):
    said = [("system", "Be brief."), ("user", "Fix it."), (kind, "Done.")]
    messages = [{"role": k, "parts": [{"type": "text", "content": text}]} for k, text in said]
    return {"gen_ai.input.messages": messages}


@pytest.mark.parametrize(
    ("steps", "kind"),
    [
        (claude_code_steps, "assistant"),
        (atif_steps, "agent"),
        (openhands_steps, "MessageEvent"),
        (openhands_speakers, "agent"),
        (openhands_opening, " MESSAGEEVENT"),
        (chat_steps, "assistant"),
        (tau_bench_steps, "assistant"),
        (mini_swe_agent_steps, "Assistant"),
        (openclaw_steps, "assistant"),
        (codex_steps, "response_item"),
        (gemini_steps, "Gemini"),
        (otel_steps, "Assistant"),
    ],
)
def test_a_step_of_an_unknown_kind_is_reported(tmp_path, caplog, steps, kind):
    path = tmp_path / "run.json"
    path.write_text(json.dumps(steps(kind)))
    [whole] = read_runs(path)
    assert (len(whole.steps), caplog.text) == (2, "")

    path.write_text(json.dumps(steps("reply")))
    [rest] = read_runs(path)
    assert len(rest.steps) == 1
    assert str(path) in caplog.text and "'reply' is unknown" in caplog.text


def test_memory_does_not_grow_with_the_file(tmp_path):
    def peak(megabytes):
        message = {"role": "assistant", "content": "word " * 20_000}
        path = tmp_path / f"{megabytes}.json"
        path.write_text(json.dumps({"messages": [message] * megabytes * 10}, indent=0))
        tracemalloc.start()
        try:
            [run] = read_runs(path)
            assert len(run.steps) == megabytes * 10
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(60) < 1.2 * peak(30)
