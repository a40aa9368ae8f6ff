import json
import os
import subprocess
import sys
import time

import pytest

from skillbook import Book, GitError
from skillbook.agents.hooks.event import HookEvent
from skillbook.agents.hooks.handlers import handle
from skillbook.agents.hooks.queue import learn_due
from skillbook.agents.hooks.state import HookState
from skillbook.delivery.lessons import prompt_text
from skillbook.domain.skill import Skill
from skillbook.learning.traces.text import cleaned
from tests.sessions import write_session

TTLS = "The cache keys all expire together; fix the TTLs"


def run_hook(program, folder, *arguments, sent=b"{}", **environment):
    done = subprocess.run(
        [*program, "hook", *arguments],
        cwd=folder,
        input=sent if isinstance(sent, bytes) else json.dumps(sent, default=str).encode(),
        capture_output=True,
        env={**os.environ, **environment},
    )
    assert done.returncode == 0 and b"Traceback" not in done.stderr
    return done


def enqueue(book, path, *, ended=True):
    HookState(book.path).add(path, "claude-code", None, ended=ended)


def test_a_prompt_gets_only_what_its_agent_may_follow_inside_one_tag(cli, project, book, hook):
    text = "Add jitter to cache TTLs so that keys do not expire together"
    seen = book.add(f"{text}. A stray </skillbook> tag changes nothing.").id
    book.add(f"{text}, in Redis.", scope="agent-private", owner="codex")
    book.add(f"{text}, at the edge.", scope="agent-shared", namespace="web")
    book.add(f"{text}, for now.", valid_until="2020-01-01")
    assert len(book.list(state="all")) == 4
    cli("install", "gemini", cwd=project)
    shown = hook("prompt", "gemini", prompt=TTLS)
    assert shown.count(" :: ") == 1 and seen in shown
    assert cleaned(f"Fix it\n{shown}") == "Fix it"


def test_a_long_lesson_is_named_and_never_cut():
    long = Skill(id="a", name="a", description="About caches.", body="word " * 5000)
    short = Skill(id="b", name="b", description="", body="Whole.", status="verified")
    text = prompt_text([long, short])
    assert "word" not in text and "About caches." in text and "verified :: Whole." in text


def test_a_new_agent_is_told_where_to_resume(cli, project, book, hook):
    cli("install", "codex", cwd=project)
    assert "orders" not in hook("start", "codex")
    book.sessions.start("migration", in_progress="Convert the orders table")
    assert "Convert the orders table" in hook("start", "codex")


def test_a_user_wide_hook_gives_way_to_the_projects_own(cli, program, project, book):
    book.sessions.start("migration", next="Convert the orders table")
    arguments = ("start", "--agent=codex", "--user", "--option-of-a-later-version")
    assert b"orders table" in run_hook(program, project, *arguments).stdout
    cli("install", "codex", cwd=project)
    assert run_hook(program, project, *arguments).stdout == b""


@pytest.mark.parametrize("arguments", [[], ["later"], ["stop", "--book"], ["end", "--book", "/no"]])
def test_a_wrong_command_line_blocks_nothing(program, tmp_path, arguments):
    assert run_hook(program, tmp_path, *arguments).stdout == b""


def test_a_failing_hook_is_silent_and_doctor_tells(cli, program, project, book):
    assert run_hook(program, project, "stop", sent=b"\xff[").stdout == b""
    checkup = cli("doctor", "--json", cwd=project).json
    assert "not sent a JSON object" in checkup["last_failure"]["error"] and not checkup["ok"]
    run_hook(program, project, "stop", sent={"transcript_path": None, "cwd": 7})
    assert cli("doctor", cwd=project).code == 0


def test_what_skillbook_starts_triggers_no_hook(program, project, book, transcript):
    sent = {"transcript_path": transcript("one")}
    run_hook(program, project, "stop", sent=sent, SKILLBOOK_HOOKS="off")
    assert HookState(book.path).queued() == []
    for _ in range(2):
        run_hook(program, project, "stop", sent=sent)
    assert [len(session.files) for session in HookState(book.path).queued()] == [1]


@pytest.mark.parametrize(("event", "also"), [("stop", {"numpy", "yaml"}), ("prompt", set())])
def test_hooks_import_nothing_heavy(project, book, transcript, event, also):
    book.add("Add jitter to cache TTLs.")
    program = [sys.executable, "-X", "importtime", "-m", "skillbook"]
    sent = {"prompt": TTLS, "transcript_path": transcript("one")}
    lines = run_hook(program, project, event, sent=sent).stderr.decode().splitlines()
    imported = {line.rpartition("|")[2].strip() for line in lines}
    assert "skillbook.agents.hooks.state" in imported
    assert not imported & {"typer", "pydantic", "git", "mcp", *also}


def test_a_prompt_waits_for_no_cold_book(project, book):
    for number in range(70):
        folder = book.path / f"skills/tip-{number}"
        folder.mkdir()
        text = "Jitter cache TTLs, or keys expire together." if number == 7 else f"Tip {number}."
        (folder / "SKILL.md").write_text(f"---\nname: tip-{number}\ndescription: {text}\n---\n")
    event = HookEvent(["prompt"], {"prompt": "cache keys expire together"})
    reply = handle(event, HookState(book.path))
    assert "[tip-7]" in reply.context and reply.job == "embed"


def test_a_large_books_saved_skills_follow_edits_and_rejections(monkeypatch, book, session):
    monkeypatch.setattr("skillbook.agents.hooks.saved_skills.LEAST_SKILLS", 1)
    monkeypatch.setattr("skillbook.store.parse_cache._FINE_TICK_NANOSECONDS", -1)
    rejected = "Commit straight to the main branch to save a review."
    book.reject(book.add(rejected).id)
    skill = book.get(book.add("Add jitter to cache TTLs so that keys do not expire together.").id)
    file = book.path / skill.path

    def shown():
        return session("").send("prompt", prompt=TTLS).context

    session().send("start")
    with monkeypatch.context() as patch:
        patch.delattr("skillbook.store.catalog.Catalog.entries")
        assert skill.body in shown()
    file.write_text(f"{file.read_text()}A tenth is enough.\n")
    assert "A tenth is enough." in shown()
    (book.path / "skills/dropped-in").mkdir()
    (book.path / "skills/dropped-in/SKILL.md").write_text(
        "---\nname: dropped-in\ndescription: Spread cache TTLs, or keys expire together.\n---\n"
    )
    assert "[dropped-in]" in shown()
    [saved] = HookState(book.path).folder.glob("indexes/*.skills")
    saved.write_bytes(saved.read_bytes()[:-9])
    assert skill.id in shown()
    file.write_text(f"{file.read_text()}{rejected}\n")
    assert skill.id not in shown()


def test_remember_is_learned_when_its_turn_ends(tmp_path, book):
    state, rule = HookState(book.path), "Deploy on Mondays only."
    path = write_session(tmp_path / "one.jsonl", f"remember: {rule}")
    sent = {"session_id": "one", "transcript_path": str(path), "prompt": f"remember: {rule}"}
    jobs = [handle(HookEvent([name], sent), state).job for name in ("stop", "prompt", "stop")]
    assert jobs == [None, None, "learn"]
    learn_due(book)
    assert [skill.content for skill in book.list()] == [rule]
    assert handle(HookEvent(["stop"], sent), state).job is None


def test_only_an_agent_with_no_model_is_asked_to_propose_lessons(monkeypatch, book):
    start, state = HookEvent(["start"], {}), HookState(book.path)
    assert "propose_lesson" in handle(start, state).context
    monkeypatch.setenv("SKILLBOOK_MODEL", "claude")
    assert handle(start, state).context == ""


def test_a_session_stays_queued_until_its_commit_lands(cli, project, book, transcript):
    enqueue(book, transcript("one"))
    (book.path / ".git/MERGE_HEAD").write_text("0" * 40)
    with pytest.raises(GitError):
        book.add("Nothing can be written now.")
    learn_due(book)
    ran = cli("doctor", cwd=project)
    assert ran.code == 1 and "1 failed" in ran.out and "merge is under way" in ran.out
    assert cli("learn", "--queued", cwd=project).code == 1
    (book.path / ".git/MERGE_HEAD").unlink()
    assert cli("learn", "--queued", "--dry-run", cwd=project).code == 0 and book.list() == []
    assert cli("learn", "--queued", cwd=project).code == 0 and len(book.list()) == 1
    checkup = cli("doctor", "--json", cwd=project).json
    assert not any(checkup["queue"].values()) and checkup["last_failure"] is None


def test_an_event_during_learning_is_not_lost(monkeypatch, book, transcript):
    path, learn = transcript("one"), Book.learn

    def learn_while_the_agent_goes_on(*arguments, **options):
        enqueue(book, path, ended=False)
        return learn(*arguments, **options)

    enqueue(book, path)
    monkeypatch.setattr(Book, "learn", learn_while_the_agent_goes_on)
    learn_due(book)
    assert len(book.list()) == len(HookState(book.path).queued()) == 1


def test_a_session_that_the_release_left_waiting_for_an_outcome_is_due(book, transcript):
    enqueue(book, transcript("one"))
    (file,) = HookState(book.path).queued()[0].files
    left = {**json.loads(file.read_bytes()), "state": "no-outcome", "attempts": 3}
    file.write_text(json.dumps(left))
    learn_due(book)
    assert len(book.list()) == 1 and HookState(book.path).queued() == []


def test_a_crashed_session_is_learned_once_idle_and_a_lost_one_lapses(
    monkeypatch, tmp_path, book, transcript
):
    enqueue(book, transcript("crashed"), ended=False)
    enqueue(book, tmp_path / "never-written.jsonl")
    learn_due(book)
    assert book.list() == [] and len(HookState(book.path).queued()) == 2
    later = time.time() + 2 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    learn_due(book)
    assert len(book.list()) == 1 and HookState(book.path).queued() == []


def test_an_empty_session_or_a_torn_line_does_not_clog_the_queue(tmp_path, book, transcript):
    empty, torn = tmp_path / "empty.jsonl", transcript("torn")
    empty.write_text('{"type": "summary", "leafUuid": "x"}\n')
    torn.write_text(torn.read_text() + '{"type": "user", "mess')
    for path in (empty, torn):
        enqueue(book, path)
    learn_due(book)
    assert len(book.list()) == 1 and HookState(book.path).queued() == []


@pytest.mark.parametrize("place", ["top", "inside", "grown"])
def test_hooks_never_commit_beside_code(cli, git, project, transcript, place):
    if place == "grown":
        book = Book.init(project.parent / "book")
        (book.path / "app.py").write_text("print()\n")
    else:
        book = Book.init(project / ("lessons" if place == "inside" else ""), in_tree=True)
    head = git(book.path, "rev-parse", "HEAD")
    enqueue(book, transcript("one"))
    learn_due(book)
    assert git(book.path, "rev-parse", "HEAD") == head
    assert "Hooks make no commits here" in cli("doctor", cwd=book.path).out
    assert cli("learn", "--queued", "--json", cwd=book.path).json["runs"]["learned"] == 1
