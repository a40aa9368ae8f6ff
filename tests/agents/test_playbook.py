"""What an agent is given at a start and at a prompt, and what the person is told."""

import json
import os
import time

import pytest

from skillbook import Book
from skillbook.agents.hooks.state import HookState
from skillbook.delivery.playbook import LEARNED_TOKENS, PLAYBOOK_TOKENS
from skillbook.text.tokens import count_tokens
from tests.lessons import JITTER, UTC
from tests.sessions import write_session

TTLS = "The cache keys all expire together; fix the TTLs"

RULES = [
    "Write commit subjects in the imperative, and keep them under fifty characters long.",
    "Open every pull request as a draft, and ask the owner of the folder for a review.",
    "Store money as whole cents in an integer column, since floats lose fractions.",
    "Never log an access token, a cookie or the body of a request that signs someone in.",
    "Give each image on the site an alternative text that says what it is there for.",
    "Put a new feature behind a flag that is off by default until support knows of it.",
    "Keep every database migration reversible, and try the way back on a copy first.",
    "Translate the strings of the interface through the catalogue, never by joining words.",
    "Ask before you add a dependency, and say what its licence and its size are.",
    "Retry a call to the payment provider only with the same idempotency key.",
    "Name the branch after the ticket, with the number first and dashes between words.",
    "Resize uploads in a background job, because the web workers time out quickly.",
    "Explain a failure in the reply before you change any code to work around it.",
    "Deploy on weekday mornings only, when somebody is there to watch the dashboards.",
]


def fillers(number):
    text = "Module m{0} keeps its settings in conf{0}.ini, which is read once when it starts up."
    return [{"op": "add", "content": text.format(n)} for n in range(number)]


def lines(reply):
    return [line for line in reply.context.splitlines() if line.startswith("[")]


def test_every_rule_of_a_real_project_is_in_the_playbook(shared_data, tmp_path, session):
    for file in sorted((shared_data / "delivery").glob("*.json")):
        rules = [rule["text"] for rule in json.loads(file.read_bytes())["rules"]]
        agent = session()
        agent.book = Book.init(tmp_path / file.stem)
        agent.book.apply([{"op": "add", "content": rule} for rule in rules])
        agent.book.approve(*(item.id for item in agent.book.review()), force=True)
        shown = " ".join(agent.send("start").context.split())
        assert [rule for rule in rules if " ".join(rule.split()) not in shown] == []


def test_pins_and_always_come_first_and_the_rest_by_worth_within_the_budget(book, session):
    book.apply(fillers(80))
    helped, always = book.add(JITTER).id, book.add(UTC, when=[{"always": True}]).id
    pinned = book.add("Never run the build yourself.", pinned=True).id
    book.vote(helped, "helpful")
    reply = session().send("start")
    assert [line[1:].partition("]")[0] for line in lines(reply)[:3]] == [pinned, always, helped]
    assert PLAYBOOK_TOKENS - 100 < count_tokens("\n".join(lines(reply))) <= PLAYBOOK_TOKENS
    assert f"has {83 - len(lines(reply))} more" in reply.context


def test_what_no_person_has_approved_gets_only_a_part_of_the_budget(book, session):
    adds = [{"op": "add", "content": rule, "when": [{"always": True}]} for rule in RULES]
    book.as_agent("codex").apply(adds)
    used = count_tokens("\n".join(lines(session().send("start"))))
    assert LEARNED_TOKENS - 100 < used <= LEARNED_TOKENS
    assert 0 < count_tokens("\n".join(lines(session().send("subagent")))) < used / 2


def test_all_that_the_person_marked_with_remember_is_given(book, session, tmp_path):
    book.learn(write_session(tmp_path / "s.jsonl", *(f"remember: {rule}" for rule in RULES)))
    given = lines(session().send("start"))
    assert len(given) == len(RULES) and count_tokens("\n".join(given)) > LEARNED_TOKENS


def test_it_comes_again_after_compaction_and_for_a_subagent_but_not_on_resuming(book, session):
    jitter, agent = book.add(JITTER).id, session()
    assert jitter in agent.send("start").context
    assert agent.send("start", source="resume").context == ""
    utc = book.add(UTC).id
    assert lines(agent.send("start", source="resume")) == [f"[{utc}] {UTC}"]
    assert len(lines(agent.send("start", source="compact"))) == 2
    for_subagent = agent.send("subagent", agent_id="a1")
    assert len(lines(for_subagent)) == 2 and "propose_lesson" not in for_subagent.context


@pytest.mark.parametrize(
    ("agent", "file", "left_out"),
    [
        ("claude-code", "CLAUDE.md", True),
        ("claude-code", "docs/rules.md", True),
        ("claude-code", ".claude/rules/web/style.md", True),
        ("claude-code", "AGENTS.md", False),
        ("codex", "AGENTS.md", True),
        ("codex", "docs/rules.md", False),
        ("gemini", "GEMINI.md", True),
        ("copilot", ".github/copilot-instructions.md", True),
    ],
)
def test_what_the_agent_reads_in_its_rules_files_is_left_out(
    project, book, session, agent, file, left_out
):
    known, opposite = book.add("Keep commits small. Don't mix topics.").id, book.add("Use npm.").id
    (project / ".claude").mkdir()
    (project / ".claude/CLAUDE.md").write_text("See @../docs/rules.md.\n")
    (project / file).parent.mkdir(parents=True, exist_ok=True)
    rules = (
        "\ufeff# Rules\r\n* Never use npm.\r\n* **keep commits small.** Do not\r\n  mix topics\r\n"
    )
    (project / file).write_bytes(rules.encode())
    shown = session(agent=agent).send("start").context
    assert opposite in shown and (known not in shown) == left_out


def test_what_was_imported_from_a_rules_file_or_exported_to_one_is_not_listed_again(
    shared_data, project, book, session
):
    real = shared_data / "delivery/modelcontextprotocol+python-sdk.rules.md.txt"
    (project / "CLAUDE.md").write_bytes(real.read_bytes())
    book.import_(project / "CLAUDE.md")
    assert lines(session().send("start")) == [] and lines(session(agent="codex").send("start"))
    book.export("agents-md", path=project / "AGENTS.md")
    assert lines(session(agent="codex").send("start")) == []


def test_a_prompt_gets_only_what_the_session_has_not_had(book, session):
    book.add(UTC)
    agent = session()
    agent.send("start")
    jitter = book.add(JITTER).id
    release = book.add("Sign the tag.", when=[{"prompt": "release"}]).id
    assert jitter in agent.send("prompt", prompt=TTLS).context
    assert agent.send("prompt", prompt=TTLS).context == ""
    assert release in agent.send("prompt", prompt="Prepare the next release").context
    assert jitter in session("two").send("prompt", prompt=TTLS).context


def test_the_person_is_told_once_what_was_learned_and_is_not_nagged(book, session):
    book.add(UTC)
    inferred = [{"key": "k", "basis": "implied"}]
    book.as_agent("codex").apply([{"op": "add", "content": "Squash first.", "runs": inferred}])
    assert len(book.review()) == 1 and session().send("start").notice == ""
    book.as_agent("codex").add("Deploy on Mondays only.")
    book.as_agent("codex").reject(book.list(status="verified")[0].id)
    review = "has 1 item for you in `skillbook review`."
    notices = [session(name).send("start").notice for name in ("two", "three")]
    assert notices == [
        f'skillbook learned "Deploy on Mondays only.", and {review}',
        f"skillbook {review}",
    ]


def test_links_keep_only_long_skills_once_every_sharing_agent_gets_the_playbook(
    cli, project, book, session
):
    book.add(UTC, name="short")
    book.add(JITTER, name="with-file")
    (book.path / "skills/with-file/plot.py").write_text("print()\n")
    book.commit()
    book.add("Check the backups. " + "Then check them again. " * 40, name="long")
    for agent in ("codex", "gemini"):
        cli("install", agent, cwd=project)
    shown = session(agent="codex").send("start").context
    assert "get_skill has its text" in shown and (project / ".agents/skills/short").exists()
    session(agent="gemini").send("start")
    assert set(os.listdir(project / ".agents/skills")) == {"long", "with-file", "skillbook"}


def test_unfinished_work_is_offered_only_in_its_own_worktree(cli, git, project, book, session):
    billing = project.parent / "billing"
    git(project, "worktree", "add", str(billing))
    cli("session", "start", "billing", "--in-progress", "Drop the old table", cwd=billing)
    assert "old table" in session(folder=billing).send("start").context
    assert "billing" not in session("two").send("start").context
    assert "old table" in cli("session", "resume", cwd=project).out
    git(project, "worktree", "remove", str(billing))
    assert "old table" in session("three").send("start").context


def test_old_logs_go_unless_their_session_still_waits(monkeypatch, book, session):
    state = HookState(book.path)
    for name in ("done", "waits"):
        session(name).send("prompt", prompt="Hello")
    session("waits").send("stop")
    later = time.time() + 8 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    state.clean_up()
    assert [os.path.exists(state.log_file(name)) for name in ("done", "waits")] == [False, True]
