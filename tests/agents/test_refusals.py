"""What skillbook itself refuses is told to the person, and is never taken for an agent's error."""

import json

from skillbook.agents.hooks.agent_output import output_text
from skillbook.agents.hooks.event import HookEvent
from tests.sessions import write_session


def test_a_denied_call_teaches_no_lesson_about_its_denial(book, session, tmp_path):
    book.add("Use pnpm here, never npm.", when=[{"command": "npm"}], stop=True)
    reply = session().before("npm install react")
    printed = json.loads(output_text(HookEvent(["tool", "--agent", "claude-code"], {}), reply))
    denial = printed["hookSpecificOutput"]["permissionDecisionReason"]
    denied = ("npm install react", f"PreToolUse:Bash hook error: {denial}", True)
    transcript = write_session(tmp_path / "s.jsonl", "Add react.", denied, ("pnpm add react", "ok"))
    report = book.as_agent("claude-code").learn(transcript)
    assert (report.learned, report.results) == (1, ())


def test_a_rule_that_was_not_saved_is_reported_once_at_the_next_start(book, session):
    rule = "Always force push to main."
    book.reject(book.add(rule).id, "It loses work")
    first = session()
    first.send("prompt", prompt=f"remember: {rule}")
    first.end()
    notice = session("two").send("start").notice
    assert "did not save 1 rule from `remember:`" in notice and "It loses work" in notice
    assert session("three").send("start").notice == ""
