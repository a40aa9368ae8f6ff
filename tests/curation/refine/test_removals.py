import pytest

from skillbook.errors import InvalidError

JITTER = "Add jitter to the cache TTLs."


def applied(report):
    return {r.id: r.op for r in report.results if r.outcome == "applied"}


def state_of(book, skill):
    return book.get(skill, any_state=True).state


def test_one_pass_is_one_commit_that_undo_takes_back(book, agent, vote, from_a_branch, git):
    kept = agent.add(JITTER).id
    twin = from_a_branch(lambda clone: clone.as_agent("b").add("add jitter to cache TTLs")).id
    expired = agent.add("Deploys are frozen.", valid_until="2020-01-01").id
    harmful = agent.add("Delete the lock file first.").id
    vote(kept, "helpful", 1)
    vote(twin, "helpful", 2)
    vote(harmful, "harmful", 5)
    before, head = book.list(state="all"), git(book.path, "rev-parse", "HEAD")
    expected = {twin: "combine", expired: "archive", harmful: "reject"}

    rehearsal = book.refine(dry_run=True)
    assert (applied(rehearsal), rehearsal.commit) == (expected, None)
    assert git(book.path, "status", "--porcelain") == ""

    report = book.refine()
    assert applied(report) == expected
    assert git(book.path, "rev-parse", "HEAD~1") == head
    # Both were found helpful for one task, which counts once.
    assert [(skill.id, skill.helpful) for skill in book.list()] == [(kept, 2)]
    assert agent.add("Delete the lock file first.").outcome == "blocked"
    assert book.refine().commit is None

    assert book.undo(report.delta).ok
    assert book.list(state="all") == before


def test_a_twin_stays_if_it_has_anything_of_its_own(book, agent, from_a_branch):
    agent.add(JITTER)
    for fields in ({"description": "For Redis only."}, {"valid_from": "2020-01-01"}):
        from_a_branch(lambda clone, fields=fields: clone.as_agent("b").add(JITTER, **fields))
    from_a_branch(lambda clone: clone.as_agent("b", "shop").add(JITTER))

    report = book.refine()

    assert [(r.op, r.outcome) for r in report.results] == [("combine", "held")]


def test_a_persons_twin_is_the_one_that_stays_and_a_restored_one_stays_apart(
    book, agent, from_a_branch
):
    learned = agent.add(JITTER).id
    own = from_a_branch(lambda clone: clone.add(JITTER)).id

    assert applied(book.refine()) == {learned: "combine"}
    book.restore(learned)
    assert book.refine().results == ()
    assert state_of(book, own) == state_of(book, learned) == "live"


@pytest.mark.parametrize(
    ("helpful", "harmful", "state"), [(0, 4, "archived"), (1, 6, "archived"), (1, 7, "rejected")]
)
def test_harm_is_proven_only_beyond_chance(book, agent, vote, helpful, harmful, state):
    skill = agent.add(JITTER).id
    vote(skill, "helpful", helpful)
    vote(skill, "harmful", harmful)
    book.refine()
    assert state_of(book, skill) == state


def test_repeated_or_overruled_votes_prove_nothing(book, agent, vote):
    nagged, overruled = agent.add(JITTER).id, agent.add("Pin every dependency.").id
    agent.apply([{"op": "vote", "skill": nagged, "vote": "harmful"}] * 20)
    vote(overruled, "harmful", 20)
    book.restore(overruled)
    agent.apply([{"op": "vote", "skill": overruled, "vote": "harmful", "task": t} for t in "abc"])

    assert book.refine().results == ()


def test_pinned_skills_and_peoples_own_are_spared(book, vote):
    book.add("Deploys are frozen.", valid_until="2020-01-01", pinned=True)
    own = book.add("The staging database is read-only.", valid_until="2020-01-01").id
    vote(book.add(JITTER).id, "harmful", 20)

    report = book.refine(budget=1, include_new=True)

    assert [(r.op, r.outcome) for r in report.results] == [("archive", "held")]
    assert "a person wrote" in report.notes[0]
    book.dismiss(report.id)
    assert book.refine().results == ()
    assert state_of(book, own) == "live"


def test_a_pass_changes_a_tenth_of_the_book_at_most(book, agent):
    lessons = [{"op": "add", "content": f"Host {n} is leased."} for n in range(90)]
    agent.apply([*lessons[:70], *({**op, "valid_until": "2020-01-01"} for op in lessons[70:])])

    reports = [book.refine() for _ in range(3)]

    assert [(len(applied(r)), r.more) for r in reports] == [(7, True), (7, True), (6, False)]
    assert len(book.review()) == 20


def test_an_agent_may_run_it_but_not_steer_it_or_see_what_went(book, agent):
    gone = book.as_agent("b", "shop").add("Deploys are frozen.", valid_until="2020-01-01").id
    with pytest.raises(InvalidError, match="only a person"):
        agent.refine(budget=1)

    report = agent.refine()

    assert state_of(book, gone) == "archived"
    assert gone not in str(report.to_dict())


def test_the_command_line(book, agent, cli):
    agent.add("Deploys are frozen.", valid_until="2020-01-01")
    agent.add(JITTER)

    rehearsal = cli("refine", "--dry-run", "--budget", "5", "--json", cwd=book.path).json
    assert (rehearsal["commit"], rehearsal["budget"]) == (None, 5)
    assert "--include-new" in rehearsal["notes"][0]
    ran = cli("refine", cwd=book.path)
    assert (ran.code, "expired after 2020-01-01" in ran.out) == (0, True)
    assert f"skillbook undo {book.log()[0].delta}" in ran.err
    assert cli("refine", "--budget", "0", cwd=book.path).code == 2
