import json

import pytest

from skillbook.learning.builtin import draw_lessons
from tests.learning.builtin.scenes import findings, incidents, lessons, signatures, tool_run

USER = ("get_user", {"user_id": "rossi_9620"}, json.dumps({"orders": ["#W2378156"]}))
ORDER = ("get_order", {"order_id": "#W2378156"}, json.dumps({"status": "delivered"}))

CURES = [
    ("order_id", "W2378156", "#W2378156", "order not found", "with a leading `#`"),
    ("day", "4 March", "2025-03-04", "invalid format", "Write `day` as `YYYY-MM-DD`"),
    ("phone", "555 1234", "+15551234567", "invalid format", "Write `phone` as `+<digits>`"),
    ("amount", 12.5, 1250, "invalid amount 12.5 for Dana Whitfield", "Write `amount` in cents"),
    ("per_page", 500, 50, "per_page must be at most 100", "Keep `per_page` at 100 or less"),
    ("tags", "admin", ["admin"], "tags should be a valid list", "Write `tags` as a list"),
    ("level", "urgent", "P1", "level 'urgent' is unknown. Allowed: P1, P2", "Allowed: P1, P2"),
    ("reason", "too dear", "not needed", "invalid reason", "such as `not needed`"),
    ("origin", "New York", "NYP", "unknown station 'New York'", "code of 3 letters"),
    ("sql", "select born from t", "select dob from t", "no such column: born", "`dob`, not `born`"),
]


def cured(name, refused, accepted, error):
    return tool_run(("act", {name: refused}, f"Error: {error}"), ("act", {name: accepted}, "ok"))


@pytest.mark.parametrize(("name", "refused", "accepted", "error", "advice"), CURES)
def test_a_corrected_argument_is_learned(name, refused, accepted, error, advice):
    [finding] = findings(cured(name, refused, accepted, error))
    assert advice in finding.lesson.content
    for value in ("2378156", "2025", "555", "12.5", "Dana", "New York"):
        assert value not in finding.lesson.body + finding.name + finding.description


def test_different_mistakes_have_different_signatures():
    guessed = tool_run(("get_order", {"order_id": "#W9"}, "Error: order not found"), USER, ORDER)
    runs = [guessed, *(cured(*cure[:4]) for cure in CURES)]
    assert len(signatures(*runs)) == len(runs)


def test_one_mistake_has_one_signature_through_any_tool_and_wording():
    one = tool_run(("book", {"card": "gift_1"}, "Error: not enough balance in card gift_1"))
    other = tool_run(("swap", {"pay_id": "g_7"}, "Error: insufficient gift card balance to pay"))
    assert len(signatures(one, other)) == 1


def test_a_name_that_only_the_error_knows_is_masked_and_splits_no_signature():
    holders = ("maria", "Priya", "ACME Ltd", "Dana Whitfield")
    runs = [tool_run(("edit", {}, f"Error: page is locked by {name}")) for name in holders]
    assert len(signatures(*runs)) == 1
    assert "`page is locked by <name>`" in lessons(*runs)[0]


def test_a_guessed_id_teaches_where_to_look_it_up():
    run = tool_run(("get_order", {"order_id": "#W9"}, "Error: order not found"), USER, ORDER)
    assert lessons(run) == [
        "Before you call `get_order`, look up the order with `get_user`, and copy `order_id` "
        "from the result. Do not guess it."
    ]


def test_a_missing_call_is_learned_from_a_refusal_that_is_not_marked_as_an_error():
    close = ("close_ticket", {"ticket_id": "T-88"})
    run = tool_run(
        (*close, "Cannot close ticket T-88: it has no resolution note."),
        ("add_note", {"ticket_id": "T-88"}, "ok"),
        (*close, "closed"),
    )
    assert lessons(run) == ["Call `add_note` before `close_ticket`."]


def test_missing_and_misnamed_arguments_are_learned():
    missing = tool_run(
        ("refund", {"id": "ch_1"}, '{"error": {"message": "request_key is required"}}'),
        ("refund", {"id": "ch_1", "request_key": "a81f"}, "ok"),
    )
    misnamed = tool_run(
        ("docs", {"q": "vat"}, "Error: unexpected keyword argument 'q'"),
        ("docs", {"query": "vat"}, "ok"),
    )
    assert lessons(missing)[0].startswith("Include `request_key` when you call `refund`.")
    assert lessons(misnamed) == ["Name the argument `query`, not `q`, when you call `docs`."]


def test_errors_about_a_status_become_one_lesson():
    order = {"order_id": "#W1"}
    cancel = tool_run(("cancel", order, "Error: non-pending order cannot be cancelled"))
    swap = tool_run(("swap", order, "Error: non-delivered order cannot be exchanged"))
    assert lessons(cancel, swap) == [
        "Check the order's status before you act on it. "
        "It must be delivered for `swap`, and pending for `cancel`."
    ]


def test_a_mistake_recurs_across_separate_calls_of_learn():
    [incident] = incidents(tool_run(("book", {"room": "12"}, "Error: not enough beds")))
    assert draw_lessons([incident], {}) == []
    assert len(draw_lessons([incident], {incident.signature: 1})) == 1


def test_a_cure_from_a_failed_run_is_passed_on_with_a_warning():
    calls = [
        ("book", {"room_id": "a1"}, "Error: not enough beds"),
        ("book", {"room_id": "b"}, "ok"),
    ]
    [failed], [passed] = findings(tool_run(*calls, status="failed")), findings(tool_run(*calls))
    assert "the task still failed" in failed.lesson.correct_approach
    assert "the task still failed" not in passed.lesson.correct_approach


@pytest.mark.parametrize(
    ("error", "retry"),
    [
        ("Error: quota check rejected the call", "Oslo"),
        ("Error: 503 Service Unavailable", "Oslo, NO"),
        ("Error: request timed out", "Oslo, NO"),
        ("Error: The user rejected this call", "Oslo, NO"),
    ],
)
def test_identical_retries_network_faults_and_a_persons_no_are_ignored(error, retry):
    run = tool_run(("weather", {"city": "Oslo"}, error), ("weather", {"city": retry}, "3C"))
    assert incidents(run) == []


def test_a_search_that_finds_nothing_is_no_mistake():
    first = ("find_user", {"zip": "19121"}, "Error: user not found")
    assert incidents(tool_run(first, ("find_user", {"zip": "19122"}, "rossi_9620"))) == []


def test_an_error_cannot_break_out_of_its_code_span():
    error = "Error: mode must be one of a, b` !`id` \u202e"
    [lesson] = lessons(tool_run(("act", {"mode": "zzz"}, error)))
    assert lesson.count("`") == 4
    assert "\u202e" not in lesson


def test_the_order_of_the_runs_changes_no_lesson():
    runs = [cured(*cure[:4]) for cure in CURES]
    runs.append(cured("day", "4 March", "2025/03/04", "invalid format"))
    assert findings(*runs) == findings(*reversed(runs))


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("request exceeds the remaining storage", "there is enough storage"),
        ("no licences left", "there are enough licences"),
        ("invoice must be approved before it is paid", "It must be approved for `act`."),
        ("job is not in the running state", "It must be running for `act`."),
        ("cannot edit an archived page", "It must not be archived for `act`."),
        ("the ticket is already closed", "It must not be closed for `act`."),
        ("the split does not match the invoice total", "the split adds up"),
        ("coupons are not accepted for renewals", "Do not use coupons"),
        ("the item is out of stock", "each item is available"),
        ("could not find the channel", "confirm that the channel exists"),
    ],
)
def test_an_error_is_understood_in_any_trades_words(error, advice):
    runs = [tool_run(("act", {}, f"Error: {error}"), task=task) for task in "ab"]
    [lesson] = lessons(*runs)
    assert advice in lesson
