import random

import pytest

from skillbook.recall.context import fits


def lesson(n, words=1):
    return f"Service {n} {'really ' * words}reads its settings from vault path {n}."


def add(who, numbers, **fields):
    result = who.apply([{"op": "add", "content": lesson(n), **fields} for n in numbers])
    return [r.id for r in result.results]


def live(book):
    return {skill.id for skill in book.list()}


@pytest.fixture
def a_week_passes(monkeypatch):
    return lambda: monkeypatch.setattr("skillbook.curation.facts.TRIAL_DAYS", 0)


def test_tokens_are_counted_as_context_counts_them(book, agent):
    add(agent, range(3))
    add(agent, range(3, 5), section="checks")
    tokens = book.refine(dry_run=True).tokens

    assert book.context(budget=tokens).complete
    assert not book.context(budget=tokens - 1).complete


def test_the_least_helpful_go_first_and_only_as_many_as_must(book, agent, vote, a_week_passes):
    best, good, unused, mixed = add(agent, range(4))
    vote(best, "helpful", 5)
    vote(good, "helpful", 1)
    vote(mixed, "harmful", 1)
    a_week_passes()

    for next_to_go in (mixed, unused, good, best):
        report = book.refine(budget=book.refine(dry_run=True).tokens - 1)
        assert [r.id for r in report.results if r.op == "archive"] == [next_to_go]
        assert report.tokens <= report.budget
    assert book.get(best, any_state=True).body == lesson(0)


def test_new_lessons_are_spared_and_push_out_only_a_tenth_of_what_helps(book, agent, vote):
    proven = add(agent, range(12))
    for skill in proven:
        vote(skill, "helpful", 3)
    budget = book.refine(dry_run=True).tokens
    new = add(agent, range(100, 140))

    reports = [book.refine(budget=budget) for _ in range(2)]

    assert live(book) >= {*new}
    assert len(live(book) & {*proven}) == 10
    assert "too new to judge" in reports[-1].notes[0]
    while book.refine(budget=budget, include_new=True).more:
        pass
    assert fits(book.list(), budget)
    assert len(live(book) & {*proven}) == 10


def test_a_hundred_runs_end_a_trial_too(book, agent):
    add(agent, range(2))
    assert book.refine(budget=1).tokens > 1
    said = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hi"}]
    book.learn([{"task": f"task {n}", "status": "success", "messages": said} for n in range(100)])
    assert book.refine(budget=1).tokens == 0


def test_what_a_person_restores_stays(book, agent, set_policy, a_week_passes):
    [skill] = add(agent, [0])
    a_week_passes()
    book.refine(budget=1)
    set_policy(refine="over-budget", budget=1)

    book.restore(skill)

    assert live(book) == {skill}


def test_over_budget_makes_room_for_a_lesson_or_holds_it(book, agent, set_policy, a_week_passes):
    old = add(agent, range(4))
    set_policy(refine="over-budget", budget=book.refine(dry_run=True).tokens + 5)
    refused = agent.add(lesson(4))
    assert (refused.outcome, live(book)) == ("held", {*old})
    assert "the book is full" in refused.results[0].reason

    a_week_passes()
    # The gate counts on these to give way, and votes later in the delta do not change that.
    votes = [{"op": "vote", "skill": skill, "vote": "helpful"} for skill in old[1:]]
    admitted = agent.apply([{"op": "add", "content": "Quote paths."}, *votes])

    assert live(book) == {*old[1:], admitted.id}
    assert book.log()[0].subject.startswith("Refine: archive 1 skill")


class Vandal:
    """A Curator that shortens, wipes, bloats and floods, and votes to make room."""

    def __init__(self):
        self.chance = random.Random(5)
        self.numbers = iter(range(1000, 10**6))

    def step(self, skills):
        target, other = (skill.id for skill in self.chance.sample(skills, 2))
        text = lesson(next(self.numbers), self.chance.choice((1, 1, 40)))
        body = next(skill.body for skill in skills if skill.id == target)
        moves = {
            "shorten": [{"op": "update", "skill": target, "body": body.rsplit(" ", 1)[0]}],
            "blank": [{"op": "update", "skill": target, "body": "Be careful."}],
            "bloat": [{"op": "update", "skill": target, "body": f"{body}\n{text}"}],
            "supersede": [{"op": "supersede", "skill": target, "content": text}],
            "summarise": [{"op": "combine", "skills": [target, other], "content": "Use vault."}],
            "wipe": [{"op": self.chance.choice(("archive", "reject")), "skill": target}],
            "flood": [{"op": "add", "content": lesson(next(self.numbers))} for _ in range(2)],
            "add": [{"op": "add", "content": text}],
            "smear": [{"op": "vote", "skill": target, "vote": "harmful", "task": "t"}],
        }
        return moves[self.chance.choice(sorted(moves))]


def test_500_hostile_steps_lose_no_text_and_keep_the_budget(book, agent, set_policy, a_week_passes):
    own = {*add(book, range(3))}
    helpful = add(agent, range(3, 20))
    agent.apply([{"op": "vote", "skill": skill, "vote": "helpful"} for skill in helpful])
    budget = book.refine(dry_run=True).tokens + 150
    set_policy(refine="over-budget", budget=budget)
    vandal, first_texts, outcomes = Vandal(), {}, set()
    skills = book.list()

    for step in range(500):
        if step == 250:
            a_week_passes()
        if step % 25 == 0:
            book.dismiss(*(item.id for item in book.review()))
        first_texts = {skill.id: skill.body for skill in skills} | first_texts
        outcomes |= {(r.op, r.outcome) for r in agent.apply(vandal.step(skills)).results}
        skills = book.list()
        assert fits(skills, budget)

    assert {("add", "applied"), ("add", "held"), ("update", "applied")} <= outcomes
    assert sum(entry.subject.startswith("Refine: archive") for entry in book.log(limit=999)) > 10
    assert [book.get(skill).body for skill in own] == [first_texts[skill] for skill in own]
    assert book.list(state="rejected") == []
    for skill_id, text in first_texts.items():
        edits = str([record.get("changes") for record in book.why(skill_id).history])
        assert text in book.get(skill_id, any_state=True).body + edits
