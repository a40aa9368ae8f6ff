import random
from dataclasses import replace

import pytest

from skillbook.domain.skill import Skill
from skillbook.recall.search.embedder import Embedder
from skillbook.recall.search.ranking import Searcher
from skillbook.recall.search.vectors import VectorCache


def skill(id, body, **fields):
    defaults = {"name": f"{id}-name", "description": body.split(". ")[0]}
    return Skill(id=id, body=body, **defaults | fields)


RUNBOOK = (
    "Steps for looking after the print room.\n\n"
    + "Check the paper trays and the toner each morning.\n" * 200
    + "On `PRN_4417` or 'spool directory is not\nwritable', call flush_spooler() in main.py."
)
SKILLS = (
    skill("zip", "Compress log archives with zstd before uploading them.", tags=("frugal",)),
    skill("mail", "Verify the recipient's address before sending an invoice by email."),
    skill("lock", "Take locks in a fixed order so that two threads cannot deadlock."),
    skill("print", RUNBOOK, description="Office printer upkeep. Use when printing fails."),
    skill(
        "tz", "## Steps\n1. Ask.\n2. Convert.", description="Schedule meetings across time zones"
    ),
)


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    return VectorCache(tmp_path_factory.mktemp("vectors"), Embedder())


def found(searcher, query, skills=SKILLS, limit=5):
    return [skill.id for skill in searcher.rank(query, skills, limit)]


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("my concurrent workers hang waiting for each other's mutex", "lock"),
        ("find a slot for a call between Tokyo and London", "tz"),
        ("PRN_4417", "print"),
        ("the nightly job died with prn_4417, any idea?", "print"),
        ("flush_spooler", "print"),
        ("spool directory is not writable", "print"),
        ("Traceback:\nOSError: spool directory is not writable\nwhat now?", "print"),
        ("mail", "mail"),
        ("apply tz-name here", "tz"),
        ("Frugal", "zip"),
    ],
)
def test_finds_by_meaning_exact_string_or_label(vectors, query, expected):
    searcher = Searcher(vectors)
    scanned = found(searcher, query)
    assert scanned[0] == expected
    assert found(searcher, query) == scanned


@pytest.mark.parametrize(
    "query",
    [
        *("", "  ", "hi", "thanks, go on", "undo that", "PRN_441", "how do bees make honey?"),
        "write a function in main.py that returns the nth prime",
    ],
)
def test_an_unrelated_prompt_finds_nothing(vectors, query):
    assert found(Searcher(vectors), query) == []


def test_finds_the_request_in_a_long_prompt(vectors):
    chatter = "".join(f"Chapter {n} describes the medieval wool trade. " for n in range(600))
    assert found(Searcher(vectors), chatter + "Two threads deadlock on each other.")[0] == "lock"
    assert found(Searcher(vectors), chatter) == []


def test_strict_search_drops_a_loose_match_and_keeps_a_clear_one(vectors):
    searcher, loose = Searcher(vectors), "thread a sewing needle"
    assert searcher.rank(loose, SKILLS * 4, 5)
    assert searcher.rank(loose, SKILLS * 4, 5, strict=True) == []
    assert searcher.rank("two threads deadlock", SKILLS * 4, 1, strict=True) == [SKILLS[2]]


def test_votes_order_relevant_skills_but_add_none(vectors):
    searcher, query = Searcher(vectors), "avoid a deadlock between threads"
    twin = replace(SKILLS[2], id="twin", helpful=3)
    popular = replace(SKILLS[1], helpful=500)
    assert found(searcher, query, (popular, SKILLS[2], twin)) == ["twin", "lock"]
    after_votes = (popular, SKILLS[2], replace(twin, harmful=9))
    assert found(searcher, query, after_votes) == ["lock", "twin"]
    assert found(searcher, query, after_votes, limit=1) == ["lock"]


def test_follows_a_book_that_changes(vectors):
    searcher, skills = Searcher(vectors), list(SKILLS)
    assert found(searcher, "PRN_4417", skills) == found(searcher, "PRN_4417", skills) == ["print"]
    skills[3] = skill("new", "Restart the scanner after PRN_4417.")
    assert found(searcher, "PRN_4417", skills) == ["new"]
    assert found(searcher, "PRN_4417", ()) == []


def test_an_updated_or_saved_index_ranks_as_a_new_one(tmp_path, vectors, monkeypatch):
    monkeypatch.setattr("skillbook.recall.search.passages._WORTH_SAVING", 3)
    chance, saving = random.Random(0), VectorCache(tmp_path, Embedder())
    pool = [*SKILLS, replace(SKILLS[0], id="twin"), skill("de", "Nie ohne die Sperre schreiben.")]
    kept, query = Searcher(saving), "compress and email the logs of a deadlock at the printer"
    for _ in range(12):
        skills = chance.sample(pool, chance.randint(1, len(pool)))
        with monkeypatch.context() as patch:
            patch.setattr(VectorCache, "saved", lambda *_: None)
            expected = found(Searcher(vectors), query, skills)
        assert found(kept, query, skills) == found(Searcher(saving), query, skills) == expected
    expected = found(Searcher(saving := VectorCache(tmp_path / "new", Embedder())), query)
    monkeypatch.delattr(VectorCache, "of")
    assert found(Searcher(saving), query) == expected != []


def test_without_a_model_it_warns_once_and_matches_words(tmp_path, caplog):
    searcher = Searcher(VectorCache(tmp_path, Embedder(str(tmp_path / "absent"))))
    assert found(searcher, "how should I be compressing the archive?") == ["zip"]
    assert found(searcher, "how do bees make honey?") == []
    assert [record.levelname for record in caplog.records] == ["WARNING"]
