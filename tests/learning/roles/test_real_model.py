"""The roles against a real server, whose model is too small to be more than well formed."""

import os
import shutil
import socket
import subprocess
import time
import urllib.request
from types import SimpleNamespace

import pytest

from skillbook.curation.gate.rulings import Comparison, EarlierLesson
from skillbook.domain.lesson import Lesson
from skillbook.domain.skill import Skill
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.llm.spec import parse_spec
from skillbook.learning.reflection import DraftLesson
from skillbook.learning.roles.curator import Curator
from skillbook.learning.roles.judge import compare
from tests.learning.builtin.scenes import tool_run
from tests.learning.roles.small_model import write_small_model

SET_UP_SECONDS = 120


@pytest.fixture(scope="module")
def name(tmp_path_factory):
    if url := os.environ.get("SKILLBOOK_TEST_MODEL_URL"):
        yield f"small@{url}"
        return
    if not (server := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH, and SKILLBOOK_TEST_MODEL_URL is not set")
    folder = tmp_path_factory.mktemp("model")
    weights, log = folder / "small.gguf", folder / "log"
    write_small_model(weights)
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --ctx-size 8192 --parallel 1 --threads 1 --jinja"
    with log.open("w") as output:
        process = subprocess.Popen(
            [server, "--model", weights, *options.split()],
            stdout=output,
            stderr=output,
            env={**os.environ, "OMP_WAIT_POLICY": "passive"},
        )
    try:
        if not comes_up(process, f"http://127.0.0.1:{port}/health"):
            pytest.fail(f"the model server did not start: {log.read_text()[-300:]}")
        yield f"small@http://127.0.0.1:{port}/v1"
    finally:
        process.kill()
        process.wait()


def comes_up(process, url):
    deadline = time.monotonic() + SET_UP_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        try:
            urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.2)
        else:
            return True
    return False


def test_a_reply_is_validated_and_counted(name):
    class Capital(ReplySchema):
        city: str

    model = Model(parse_spec(name))
    question = Message("user", "What is the capital of France?")
    assert "Paris" in model.ask('Reply as {"city": "..."}', [question], Capital).city
    assert model.meter.usage.input_tokens > 10 and model.meter.usage.output_tokens > 2


def test_the_generator_answers_a_task(name, book):
    measured = book.evaluate([{"task": "What is 2 + 2?", "target": "4"}], model=name)
    assert measured.answers[0].answer and measured.usage.calls >= 1


def test_the_reflector_draws_a_lesson_from_a_run(name, book):
    run = tool_run(("book_room", {"day": "4 March"}, "Error: day must be written as in 2025-03-04"))
    report = book.learn(run, model=name, rounds=1)
    assert report.runs["learned"] == 1 and report.commit
    assert report.results or report.discarded


def test_the_curator_decides_on_each_lesson(name):
    known = Skill(id="str-1", name="npm", description="", body="Run `npm ci` before `npm test`.")
    nearby = SimpleNamespace(skills_near=lambda _: [known], unwanted_near=lambda _: [])
    lessons = ("Pass `--release` to `cargo bench`.", "Run `npm ci` first.")
    drafts = [DraftLesson(Lesson(text), "strategies", (1,)) for text in lessons]
    model = Model(parse_spec(name))
    first, second = Curator(model, {}).decide(drafts, nearby)
    assert {first.skill, second.skill} <= {None, known} and model.meter.usage.output_tokens > 10


def test_the_judge_gives_a_ruling(name):
    model = Model(parse_spec(name))
    earlier = EarlierLesson("Never use tabs.", "in use")
    [ruling] = compare(model, [Comparison("Always use tabs.", (earlier,))])
    assert ruling.reason and model.meter.usage.output_tokens > 0
