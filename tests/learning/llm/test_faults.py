from dataclasses import replace

import pytest

from skillbook.learning.llm import interface as faults
from skillbook.learning.llm.interface import Message
from skillbook.learning.llm.meter import UsageMeter
from skillbook.learning.llm.model import Model
from skillbook.learning.llm.replies import ReplySchema
from skillbook.learning.llm.reply_cache import ReplyCache
from skillbook.learning.llm.spec import parse_spec
from tests.learning.fake_server import HANG, Http, chat, error

GOOD = '{"total": 4}'


class Sum(ReplySchema):
    total: int


def ask(model):
    return model.ask("Add.", [Message("user", "2 + 2")], Sum).total


@pytest.fixture
def model(server):
    return Model(parse_spec(server.model))


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{GOOD}\n```",
        f"Sure! Using {{braces}}, here it is:\n{GOOD}\nAnything else?",
        f'<think>Perhaps {{"total": 5}}.</think>{GOOD}',
        f'The shape is {{"total": 0}}, so: {GOOD}',
    ],
)
def test_json_is_found_inside_a_reply_with_no_second_call(server, model, reply):
    server.play(reply)
    assert (ask(model), len(server.requests)) == (4, 1)


BAD_REPLIES = [
    (chat('{"total": ', "length"), "cut off"),
    (chat('{"parts": [{"total": 9}, {"tot'), "no complete JSON"),
    (chat(""), "empty"),
    (chat(None, refusal="I cannot help with that."), "refused"),
    (chat("", "content_filter"), "refused"),
    (chat("I would rather not."), "no complete JSON"),
    (chat('{"total": "many"}'), "total: Input should be a valid integer"),
]


@pytest.mark.parametrize(("reply", "cause"), BAD_REPLIES)
def test_a_bad_reply_is_asked_for_again_a_bounded_number_of_times(server, model, reply, cause):
    server.play(reply, GOOD, reply)
    assert ask(model) == 4
    with pytest.raises(faults.BadReplyError, match=f"3 tries.*{cause}.*try again"):
        ask(model)
    assert len(server.requests) == model.meter.usage.calls == 5


def test_a_retry_says_what_was_wrong_and_a_cut_reply_gets_more_room(server, model):
    server.play('{"sum": 4}', chat("{", "length"), GOOD)
    ask(model)
    assert "total: Field required" in server.requests[1].last
    assert [request.body["max_tokens"] for request in server.requests] == [1024, 1024, 2048]


def test_a_rate_limit_is_waited_out_for_as_long_as_the_server_asks(server, model, waits):
    server.play(error(429, "slow down", Retry_After="7"), error(503, "busy"), GOOD)
    assert ask(model) == 4
    assert waits[0] == 7 and 1 < waits[1] < 3


@pytest.mark.parametrize(
    "fault",
    [error(429, "slow down"), error(500, "oops"), Http(200, "<html>"), Http(200, {"ok": 1}), HANG],
)
def test_an_outage_ends_in_a_retryable_failure(server, fault):
    server.play(fault)
    model = Model(replace(parse_spec(server.model), timeout=0.1 if fault is HANG else 60))
    with pytest.raises(faults.UnavailableError, match=r"after 4 tries.*try again"):
        ask(model)
    assert model.meter.usage.calls == 4 >= len(server.requests)


def test_a_very_long_wait_is_left_to_the_user(server, model, waits):
    server.play(error(429, "daily limit", Retry_After="3600"))
    with pytest.raises(faults.UnavailableError, match="in 3600 seconds"):
        ask(model)
    assert waits == []


def test_a_refused_key_is_not_retried_or_shown(server, model, monkeypatch):
    monkeypatch.setenv("SKILLBOOK_MODEL_KEY", "opensesame")
    server.play(error(401, "Incorrect key: opensesame"))
    with pytest.raises(faults.SetupError, match="check SKILLBOOK_MODEL_KEY") as raised:
        ask(model)
    assert "opensesame" not in str(raised.value) and len(server.requests) == 1


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("API key not valid. Please pass a valid API key.", faults.SetupError),
        (
            "The input token count (9) exceeds the maximum number allowed (8).",
            faults.PromptTooLongError,
        ),
    ],
)
def test_googles_400_is_judged_by_its_words(server, message, kind):
    server.play(error(400, message))
    with pytest.raises(kind):
        ask(Model(parse_spec(f"google:gemini-test@{server.url}")))
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [400, 500])
def test_a_server_with_no_schema_support_is_asked_plainly_from_then_on(server, model, status):
    refusal = error(status, "response_format is not supported")
    server.play(lambda request: refusal if "response_format" in request.body else GOOD)
    assert (ask(model), ask(model)) == (4, 4)
    formats = [request.body.get("response_format", {}).get("type") for request in server.requests]
    assert formats == ["json_schema", "json_object", None, None]
    assert not any("tools" in request.body for request in server.requests)


@pytest.mark.parametrize("limit", [{"max_calls": 2}, {"max_tokens": 200}])
def test_a_budget_stops_before_the_next_call(server, limit):
    server.play(GOOD)
    model = Model(parse_spec(server.model), UsageMeter(**limit))
    ask(model), ask(model)
    with pytest.raises(faults.BudgetError):
        ask(model)
    usage = model.meter.usage
    assert (len(server.requests), usage.input_tokens, usage.output_tokens) == (2, 200, 20)


def test_a_reply_that_was_paid_for_is_reused(server, tmp_path):
    server.play("nonsense", GOOD)
    for _ in range(2):
        model = Model(parse_spec(server.model), reply_cache=ReplyCache(tmp_path))
        assert ask(model) == 4
    assert (len(server.requests), model.meter.usage.reused) == (2, 1)


ANTHROPIC = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "model": "claude-test",
    "content": [{"type": "text", "text": GOOD}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 100, "output_tokens": 10},
}
GOOGLE = {
    "candidates": [
        {"content": {"role": "model", "parts": [{"text": GOOD}]}, "finishReason": "STOP"}
    ],
    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10},
}


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("openai:gpt-4o", chat(GOOD)),
        ("anthropic:claude-test", Http(200, ANTHROPIC)),
        ("gemini:gemini-test", Http(200, GOOGLE)),
    ],
)
def test_each_provider_speaks_its_protocol_and_keeps_its_key_at_home(
    server, monkeypatch, name, reply
):
    for variable in (
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "ANTHROPIC_AUTH_TOKEN",
        "GOOGLE_API_KEY",
    ):
        monkeypatch.setenv(variable, "providers-own")
    server.play(error(429, "slow down"), reply)
    model = Model(parse_spec(f"{name}@{server.url}"))
    assert ask(model) == 4
    assert (len(server.requests), model.meter.usage.calls, model.meter.usage.tokens) == (2, 2, 110)
    assert "providers-own" not in str(server.requests)
