"""The book's figures, and the notes of its runs."""

import json
from datetime import timedelta
from pathlib import Path

import pytest

from skillbook.domain.dates import today
from skillbook.recall.context import fits

RUNS = Path(__file__).parents[2] / "examples" / "runs"


def votes(skill, helpful=0, harmful=0):
    kinds = ["helpful"] * helpful + ["harmful"] * harmful
    return [{"op": "vote", "skill": skill, "vote": kind} for kind in kinds]


def dated(figures):
    return tuple(sum(getattr(v, kind) for v in figures.timeline) for kind in ("helpful", "harmful"))


def test_an_empty_book(book, cli):
    figures = cli("stats", "--json", cwd=book.path).json
    assert (figures["tokens"], figures["timeline"], figures["skills"]["live"]) == (0, [], 0)
    assert "0 tokens, 0% of the budget of 80,000" in cli("stats", cwd=book.path).out


def test_size_is_what_context_counts_and_skills_are_ranked(book, cli):
    texts = {"good": "Sign tags.", "fair": "Lint first.", "poor": "Skip tests.", "new": "Log it."}
    book.apply([{"op": "add", "name": n, "section": n, "content": t} for n, t in texts.items()])
    book.apply([*votes("good", 4), *votes("fair", 2, 1), *votes("poor", 0, 2)])
    figures = book.stats(top=2)
    assert fits(book.list(), figures.tokens)
    assert not fits(book.list(), figures.tokens - 1)
    assert [skill.name for skill in figures.most_effective] == ["good", "fair"]
    assert [skill.name for skill in figures.least_effective] == ["poor"]

    assert cli("stats", "--top", 2, "--json", cwd=book.path).json == json.loads(
        json.dumps(figures.to_dict())
    )
    text = " ".join(cli("stats", cwd=book.path).out.split())
    assert "6 helpful, 3 harmful" in text
    assert "Most effective +0.80 +4 -0 good" in text
    assert book.as_of("HEAD~1").stats().votes["helpful"] == 0


def test_each_vote_that_counts_is_charted_once(book, git, tmp_path):
    (tmp_path / "old.txt").write_text("[s-00001] helpful=5 harmful=1 :: Rotate the keys.\n")
    book.import_(tmp_path / "old.txt")
    one, two = book.add("Sign tags.").id, book.add("Squash fixups.").id
    book.vote(one, "harmful", task="replaced")
    book.vote(one, "helpful", task="replaced")
    book.undo(book.vote(one, "harmful").delta)
    book.apply(votes(two, 2, 1))
    book.apply([{"op": "combine", "skills": [one, two], "content": "Squash fixups; sign tags."}])
    git(book.path, "switch", "-c", "side")
    book.vote(book.list(status="candidate")[0].id, "helpful")
    figures = book.stats()
    assert figures.votes == {"helpful": 9, "harmful": 2, "undated": 6}
    assert dated(figures) == (4, 1)


@pytest.mark.parametrize(
    ("age", "period", "rows"), [(3, "day", [4]), (70, "week", [11]), (365, "month", [12, 13])]
)
def test_the_period_suits_the_span_and_has_no_gaps(book, monkeypatch, age, period, rows):
    skill = book.add("Sign tags.").id
    for at in (f"{today() - timedelta(age)}T10:00:00.000000Z", "some day"):
        monkeypatch.setattr("skillbook.store.draft.now", lambda at=at: at)
        book.vote(skill, "helpful")
    figures = book.stats()
    assert (figures.period, figures.timeline[0].helpful, figures.votes["undated"]) == (period, 1, 1)
    assert len(figures.timeline) in rows


def test_an_agent_learns_nothing_of_skills_that_it_may_not_read(book):
    book.as_agent("ops", "team-a").learn(RUNS / "import-from-src.json")
    book.learn([RUNS / "push-new-branch.json", RUNS / "run-backup-script.json"])
    (scoped,) = (skill for skill in book.list() if skill.namespace)
    shared, rejected = (skill for skill in book.list() if not skill.namespace)
    book.update(scoped.id, section="payroll")
    book.apply([*votes(scoped.id, 3), *votes(rejected.id, 0, 1), *votes(shared.id, 1)])
    book.reject(rejected.id)

    outsider = book.as_agent("coder")
    figures, (run,) = outsider.stats(), outsider.runs()
    told = json.dumps([figures.to_dict(), run.to_dict()])
    for secret in (scoped.id, scoped.name, "payroll", rejected.id, "rejected", "inbox"):
        assert secret not in told
    assert (dated(figures), figures.runs["total"]) == ((1, 0), 1)
    assert (run.task, run.results[0]["name"]) == ("", shared.name)

    assert len(book.as_agent("coder", "team-a").runs()) == 2
    assert dated(book.stats()) == (4, 1)
    assert sorted(n.results[0]["state"] for n in book.runs() if n.task) == ["live"] * 2 + [
        "rejected"
    ]
