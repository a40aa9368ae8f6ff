import pytest

from skillbook import Book

RETRY = "Retry a failed upload with exponential backoff."
REWORDED = "When an upload fails, retry it using exponential backoff."


@pytest.fixture
def pair(agent, from_a_branch):
    """The gate would hold the rewording, so it comes from a clone that lacks the first."""
    agent.add("Quote every path in a shell script.")
    return agent.add(RETRY).id, from_a_branch(lambda c: c.as_agent("b").add(REWORDED)).id


def test_a_near_duplicate_waits_and_approval_keeps_the_evidence(book, pair, vote):
    vote(pair[0], "helpful", 2)
    book.vote(pair[1], "helpful")

    report = book.refine()
    [item] = book.review()
    assert (item.op, item.skill.id, item.near.id) == ("combine", *pair)
    assert len(book.list()) == 3
    assert book.refine().results == ()

    book.approve(report.id)
    assert book.get(pair[0]).helpful == 3
    assert book.get(pair[1], any_state=True).body == REWORDED
    assert len(book.list()) == 2


def test_keep_both_is_remembered_in_a_shallow_clone(book, pair, git, tmp_path):
    book.dismiss(book.refine().id)
    git(tmp_path, "clone", "-q", "--depth=1", book.path.as_uri(), "shallow")

    assert Book.open(tmp_path / "shallow").refine().results == ()


def test_undoing_a_pass_answers_none_of_its_questions(book, pair):
    book.undo(book.refine().delta)
    assert book.review() == []
    assert book.refine().outcome == "held"


def test_a_contradiction_that_a_merge_brought_waits_for_a_person(book, agent, from_a_branch):
    old = agent.add("Run migrations before the deploy.").id
    new = from_a_branch(
        lambda c: c.as_agent("b").add("Do not run migrations before the deploy.")
    ).id

    report = book.refine()

    assert [(r.op, r.outcome) for r in report.results] == [("archive", "held")]
    assert f"{old} seems to contradict {new}" in report.results[0].reason
    book.approve(report.id)
    assert [skill.id for skill in book.list()] == [new]


def test_a_contradiction_that_a_person_let_in_or_no_agent_meets_is_left(book, agent):
    agent.add("Run migrations before the deploy.")
    assert book.approve(agent.add("Do not run migrations before the deploy.").id).ok
    book.as_agent("a", "shop").add("Enable the query cache.")
    book.as_agent("a", "bank").add("Disable the query cache.")

    assert (len(book.list()), book.refine().results) == (4, ())


def test_questions_that_are_moot_or_asked_twice_are_withdrawn(book, pair, git, tmp_path):
    git(tmp_path, "clone", "-q", str(book.path), "other")
    Book.open(tmp_path / "other").refine()
    book.refine()
    git(book.path, "pull", "-q", "--no-rebase", "--no-edit", str(tmp_path / "other"), "main")
    assert len(book.review()) == 2

    book.refine()
    assert len(book.review()) == 1
    book.reject(pair[0])
    book.refine()
    assert book.review() == []


def test_without_the_embedder_words_find_the_pairs_and_it_says_so(book, agent, monkeypatch, caplog):
    agent.add("Rotate the server logs weekly.")
    book.add("Logs of servers are rotated weekly.")
    agent.add("Pin the versions of dependencies.")
    agent.add("Deploys are frozen.", valid_until="2020-01-01")
    monkeypatch.setenv("SKILLBOOK_EMBEDDER", str(book.path))

    report = Book.open(book.path).refine()

    assert [r.op for r in report.results] == ["archive", "combine"]
    assert "compared by their words" in caplog.text


def test_always_asks_about_what_each_delta_brings(book, agent, set_policy):
    set_policy(refine="always")
    agent.add(RETRY)
    assert book.review() == []
    book.add(REWORDED)
    assert [item.op for item in book.review()] == ["combine"]

    book.undo(book.log()[0].delta)
    assert book.review() == []


def test_a_real_playbook_gets_proposals_that_can_be_approved_whole(book, shared_data, tmp_path):
    [playbook] = shared_data.glob("playbooks/ace/*/appworld_online_trained_playbook.txt")
    opening = tmp_path / "playbook.txt"
    opening.write_bytes(b"\n".join(playbook.read_bytes().split(b"\n")[:120]))
    book.import_(opening)
    before = len(book.list())

    report = book.refine()

    assert {r.outcome for r in report.results} == {"held"}
    assert book.approve(*(r.id for r in report.results)).ok
    assert len(book.list()) == before - len(report.results)
