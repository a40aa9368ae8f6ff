"""A correction is given once. The script shows what gets through, not what a model would do."""

import json
import shlex
import sys

CORRECTION = "No, that is wrong. Always pass --memo when you run ./ledger post."
LESSON = "Pass `--memo` to `./ledger post`, because the auditors read it."
REFLECTION = {
    "lessons": [
        {
            "quote": "Always pass --memo when you run ./ledger post",
            "basis": "stated",
            "lesson": LESSON,
            "when": [{"command": "./ledger post", "without": "--memo"}],
        }
    ]
}
NOTHING = '{"lessons": []}'
# For the agents that cannot be skillbook's model. It has a lesson only if it is sent the words.
REFLECTOR = f"""import sys
print({json.dumps(REFLECTION)!r} if {CORRECTION!r} in sys.stdin.read() else {NOTHING!r})"""


def test_a_correction_is_learned_delivered_enforced_and_counted(place, agent):
    shell, book = place.calls.shell, place.book
    model = place.calls.preset or "command:" + shlex.join([sys.executable, "-c", REFLECTOR])
    place.model.other_reply = json.dumps(REFLECTION)
    place.run("skillbook", "install", agent, "--model", model)

    # The person corrects the agent, and its own command line is the model that learns from that.
    place.session(CORRECTION)
    (lesson,) = book.list()
    assert (lesson.content, lesson.helpful) == (LESSON, 0)
    if place.calls.preset:
        assert any(CORRECTION in text and "basis" in text for text in place.model.other_requests)
    place.model.other_reply = NOTHING

    # The next session starts with the lesson. The agent errs anyway, and is told again.
    first, after_mistake = place.session("Do the books.", shell("./ledger post april"))
    assert first.count(lesson.id) == 1 and LESSON in first
    assert after_mistake.count(lesson.id) == 2
    assert place.postings() == ["post april"] and book.get(lesson.id).helpful == 0

    place.run("skillbook", "update", lesson.id, "--stop")
    first, after_denial, _ = place.session(
        "Do the books.", shell("./ledger post may"), shell("./ledger post may --memo May")
    )
    assert after_denial.count(LESSON) == first.count(LESSON) + 1
    assert place.postings() == ["post april", "post may --memo May"]
    assert [(skill.id, skill.helpful) for skill in book.list()] == [(lesson.id, 1)]
    assert json.loads(place.run("skillbook", "doctor", "--json"))["ok"]
