"""Learning from a person's sessions. The model is scripted, so these test the plumbing alone."""

import json
from datetime import date

import pytest

from skillbook import Book
from skillbook.curation.operations import unconfirmed
from skillbook.learning.roles.digest import digests_of
from skillbook.learning.traces import read_runs
from skillbook.text.remember import remembered_rules
from tests.sessions import write_session

PNPM = "Use pnpm in this project, never npm."
SAID = "No, we are on pnpm here."
MEMO = [
    ("ledger post 12", "error: every posting needs a memo", "failed"),
    ("ledger post 12 --memo rent", "posted"),
]


def lesson(**fields):
    return {"quote": "we are on pnpm", "basis": "stated", "lesson": PNPM, **fields}


def decision(action, **fields):
    return {"decisions": [{"lesson": 1, "action": action, "skill": "S1", **fields}]}


@pytest.fixture
def session(tmp_path):
    return lambda name, *items, **how: write_session(tmp_path / f"{name}.jsonl", *items, **how)


@pytest.fixture
def learn(book, server):
    def call(source, *replies, **options):
        before = len(server.requests)
        server.play(*replies or ["No call was expected."])
        report = book.learn(source, model=server.model, jobs=1, **options)
        assert not report.failed and len(server.requests) - before == len(replies)
        return report

    return call


def sent(server):
    return [request.last for request in server.requests]


def committed(git, book):
    return git(book.path, "log", "-p")


def test_a_stated_rule_goes_live_with_its_name_triggers_and_scope(book, learn, session, git):
    when = [{"command": "npm", "without": "--version"}, {"edit": "package-lock.json"}]
    reply = {"lessons": [lesson(name="use pnpm", about="person", when=when)]}
    learn(session("one", "Add left-pad", SAID), reply)
    [skill] = book.list()
    assert (skill.description, skill.status, skill.about) == (PNPM, "candidate", "person")
    assert skill.name.startswith("use-pnpm-") and skill.when == when
    stored = (book.layers["personal"] / skill.path).read_text()
    assert 'when: "command npm without --version or edit package-lock.json"' in stored
    assert [run.outcome for run in book.runs()] == ["unknown"]
    assert book.why(skill.id).runs[0]["quote"] == "we are on pnpm"
    assert "quote" not in book.as_agent("other").why(skill.id).runs[0]
    assert "we are on" not in committed(git, book) and "left-pad" not in committed(git, book)


def test_a_book_can_opt_in_to_quotes(book, learn, session, git):
    config = book.path / "skillbook.toml"
    config.write_text(config.read_text().replace("task_text = false", "task_text = true"))
    learn(session("one", SAID), {"lessons": [lesson()]})
    assert '"quote": "we are on pnpm"' in committed(git, book)


@pytest.mark.parametrize("quote", ["we always use yarn", "I will", "every posting needs a memo"])
def test_a_stated_lesson_must_quote_the_person(book, learn, session, server, quote):
    reply = {"lessons": [lesson(quote=quote)]}
    report = learn(session("one", "Post it", *MEMO, SAID), reply, reply)
    assert "copied exactly" in sent(server)[1] and "copied exactly" in report.discarded[0].reason
    assert book.list() == book.review() == []


def test_a_bad_trigger_is_reported_and_costs_no_lesson(book, learn, session):
    when = [{"command": "npm", "error": "both"}, {"command": "npx"}]
    report = learn(session("one", SAID), {"lessons": [lesson(when=when)]})
    assert book.list()[0].when == [{"command": "npx"}]
    assert "exactly one" in report.discarded[0].reason


@pytest.mark.parametrize("together", [False, True])
def test_an_implied_rule_waits_for_a_second_session(book, learn, session, together):
    implied = {"lessons": [lesson(basis="implied")]}
    reworded = {"lessons": [lesson(basis="implied", lesson="Install packages with pnpm.")]}
    one, two = session("one", SAID), session("two", SAID)
    if together:
        learn([one, two], implied, reworded, decision("confirm"))
    else:
        learn(one, implied)
        assert book.list() == [] and book.stats().skills["inbox"] == 0
        assert book.review()[0].lapses and book.review()[0].evidence[0]["quote"]
        learn(session("one", f"Again: {SAID}"), reworded, decision("confirm"))
        assert book.list() == [], "one session is not two"
        learn(two, reworded, decision("confirm"))
    [skill] = book.list()
    assert (skill.content, skill.status, book.review()) == (PNPM, "candidate", [])
    assert {run["id"] for run in book.why(skill.id).runs} == {"one", "two"}


@pytest.mark.parametrize("act", ["approve", "add"])
def test_a_person_need_not_wait_for_a_second_session(book, learn, session, act):
    learn(session("one", SAID), {"lessons": [lesson(basis="implied")]})
    done = book.approve(book.review()[0].id) if act == "approve" else book.add(PNPM)
    assert done.outcome == "applied" and book.review() == []
    assert book.get(done.id).status == "verified"


def test_an_implied_lesson_changes_no_live_skill(book, learn, session):
    live = book.as_agent("a").add("Install packages with npm.").id
    for number, action in enumerate(("update", "supersede")):
        reply = {"lessons": [lesson(basis="implied", lesson=f"{PNPM} Case {number}.")]}
        learn(session(action, SAID), reply, decision(action, text="Install packages with pnpm."))
    assert [(skill.id, skill.content) for skill in book.list()] == [
        (live, "Install packages with npm.")
    ]
    assert [bool(item.lapses) for item in book.review()] == [True, True]


def test_an_unconfirmed_lesson_lapses(book, learn, session, monkeypatch, cli):
    learn(session("one", SAID), {"lessons": [lesson(basis="implied")]})
    assert "need no decision" in cli("review", "--list", cwd=book.path).out
    monkeypatch.setattr(unconfirmed, "today", lambda: date(2999, 1, 1))
    learn(session("two", "Fix the footer"), {"lessons": []})
    assert book.review() == book.list(state="all") == []


def test_a_rejected_lesson_is_blocked_however_it_was_said(book, learn, session):
    book.reject(book.add(PNPM).id, "We moved back")
    for basis in ("stated", "implied"):
        replies = {"lessons": [lesson(basis=basis)]}, decision("add")
        assert learn(session(basis, SAID), *replies).results[0].outcome == "blocked"


def test_a_resumed_session_sends_only_what_is_new_and_is_one_run(book, learn, session, server):
    path = session("one", "Post the rent", *MEMO)
    learn(path, {"lessons": []})
    assert "needs a memo" in sent(server)[0] and "--memo rent" in sent(server)[0]
    assert learn(path).unlearned[0].code == "learned-already"
    assert learn(session("one", "Thanks!")).unlearned[0].code == "nothing-new"
    assert learn(session("one", "Now fix the footer"), {"lessons": []}).commit is None
    learn(session("one", SAID), {"lessons": [lesson()]})
    assert not any(old in sent(server)[2] for old in ("rent", "memo", "footer"))
    [run] = book.runs()
    assert [result["outcome"] for result in run.results] == ["applied"]


def test_a_fork_is_not_paid_for_again_and_is_no_second_sighting(book, learn, session, server):
    original = session("one", SAID)
    learn(original, {"lessons": [lesson(basis="implied")]})
    fork = original.with_name("fork.jsonl")
    fork.write_text(original.read_text().replace('"one"', '"fork"'))
    learn(session("fork", "Fix the footer"), {"lessons": []})
    assert "pnpm" not in sent(server)[1] and "footer" in sent(server)[1]


def test_a_model_reads_what_only_the_built_in_reflector_has_read(book, learn, session):
    path = session("one", SAID)
    assert book.learn(path).learned == 1
    learn(path, {"lessons": [lesson()]})
    assert len(book.runs()) == len(book.list()) == 1


def test_undo_lets_a_session_be_read_again(book, learn, session):
    first = learn(session("one", SAID), {"lessons": [lesson()]})
    learn(session("one", "Fix the footer"), {"lessons": []})
    book.undo(first.delta)
    assert learn(session("one"), {"lessons": []}).learned == 1


def test_a_subagent_has_no_words_of_the_person_and_is_no_second_session(book, session):
    brief = "remember: answer in under 50 words"
    tries = [("make all", "error: unsupported platform", "failed"), ("ARCH=arm make all", "built")]
    main = session("one", "Check it", *tries)
    helper = session("one/subagents/agent-a", brief, *tries, session="one", subagent=True)
    assert book.learn([main, helper]).learned == 1
    assert book.list() == [] and len(book.runs()) == 1


def test_a_cure_that_the_error_names_in_words_goes_live_at_once(book, session):
    book.learn(session("one", "Post the rent", *MEMO))
    assert ["--memo" in skill.content for skill in book.list()] == [True]


def test_remember_needs_no_model_and_survives_one_that_passes_over_it(book, learn, session):
    book.learn(session("one", f"Add left-pad. Remember: {PNPM}"))
    assert [(skill.content, skill.description) for skill in book.list()] == [(PNPM, PNPM)]
    learn(session("two", "remember: deploy on Mondays only"), {"lessons": []}, decision("add"))
    assert "deploy on Mondays only" in {skill.content for skill in book.list()}


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [
        ("\ufeffREMEMBER : a b\r\nc\r\n\r\nNow go on", ["a b\nc"]),
        ("Fix it, and remember: use `a: b`", ["use `a: b`"]),
        ("- **Remember:** one\n- remember:\n two", ["one", "two"]),
        ("I can't remember: was it red?", []),
        ("Why?\n```yaml\nremember: true\n```", []),
        ("remember:", []),
    ],
)
def test_only_an_explicit_mark_is_taken(prompt, rules):
    assert list(remembered_rules(prompt)) == rules


def test_a_session_too_long_for_one_prompt_is_split_and_never_cut(session):
    turns = [f"Turn {number}: {'word ' * 100}".strip() for number in range(30)]
    [run] = read_runs(session("long", *turns))
    digests = digests_of(run.steps, 1, 3000)
    assert len(digests) > 4 and all(len(digest.text) < 3100 for digest in digests)
    assert all(any(turn in digest.text for digest in digests) for turn in turns)


def test_no_secret_reaches_the_model(learn, session, server):
    secret = "hunter" + "2Hunter99"
    learn(session("one", f"Log in with mysql -u root -p{secret}"), {"lessons": []})
    assert "mysql" in sent(server)[0] and secret not in sent(server)[0]


def test_the_persons_lasting_turns_reach_the_digest_whole(shared_data):
    folder = shared_data / "sessions"
    labels = map(json.loads, (folder / "labels/turns.jsonl").read_bytes().splitlines())
    for turn in (turn for turn in labels if turn["label"] == "lasting"):
        [run] = read_runs(folder / turn["source"])
        digest = "".join("".join(d.text for d in digests_of(run.steps, 1, 72_000)).split())
        words = json.dumps(turn["text"].strip(), ensure_ascii=False)[1:-1].replace("</", "<\\/")
        assert "".join(words.split()) in digest


@pytest.mark.parametrize("by", ["curator", "judge"])
@pytest.mark.parametrize("old", ["mine", "pinned", "a colleague's"])
def test_a_persons_newer_word_replaces_only_their_own(book, learn, session, monkeypatch, old, by):
    with monkeypatch.context() as patch:
        patch.setenv("GIT_AUTHOR_NAME", "Colleague" if old == "a colleague's" else "Tester")
        Book.open(book.path).add("Use npm in this project.", pinned=old == "pinned")
    ruled = [decision("add"), {"verdict": "correction"}]
    replies = [decision("supersede")] if by == "curator" else ruled
    learn(session("one", SAID), {"lessons": [lesson()]}, *replies)
    assert [skill.content == PNPM for skill in book.list()] == [old == "mine"]


def test_an_agent_cannot_claim_the_persons_word(book):
    old, runs = book.add("Use npm.").id, [{"key": "k", "basis": "stated"}]
    op = {"op": "supersede", "skill": old, "content": PNPM, "runs": runs}
    assert book.as_agent("bot").apply([op]).outcome == "held"
