"""The targets of benchmarks/matching.py, checked without git so that it is quick."""

import json

import pytest

from skillbook.curation.gate.similarity import SimilarityCheck
from skillbook.domain.skill import Skill
from skillbook.domain.wording import wording_key
from skillbook.recall.search.embedder import Embedder
from skillbook.recall.search.ranking import Searcher
from skillbook.recall.search.vectors import VectorCache


@pytest.fixture(scope="module")
def families(shared_data):
    rows = map(
        json.loads,
        (shared_data / "matching/families.jsonl").read_text(encoding="utf-8").splitlines(),
    )
    return {row["family"]: row for row in rows}


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    return VectorCache(tmp_path_factory.mktemp("vectors"), Embedder())


def rejecting(vectors, families, but=None):
    return SimilarityCheck(
        vectors, {}, {id: [f["lesson"]] for id, f in families.items() if id != but}
    )


def test_no_correction_shares_its_lessons_key(families):
    for family in families.values():
        assert wording_key(family["lesson"]) not in map(wording_key, family["correction"])


def test_few_rewordings_pass_a_tombstone(vectors, families):
    resemblance = rejecting(vectors, families)
    texts = [text for family in families.values() for text in family["same"]]
    resemblance.prepare(texts)
    passed = {text for text in texts if not resemblance.near_rejected(text)}
    assert not passed & {family["same"][0] for family in families.values()}
    assert len(passed) <= 0.1 * len(texts)


def test_few_lessons_on_other_subjects_are_held(vectors, families):
    held = [
        id
        for id, family in families.items()
        if rejecting(vectors, families, but=id).near_rejected(family["lesson"])
    ]
    assert len(held) <= 0.1 * len(families)


def test_no_rewording_or_related_lesson_is_taken_for_a_contradiction(vectors, families):
    resemblance = SimilarityCheck(vectors, {id: f["lesson"] for id, f in families.items()}, {})
    texts = [text for family in families.values() for text in family["same"] + family["related"]]
    assert [text for text in texts if resemblance.contradicted(text)] == []


def test_an_agents_corrections_and_repeats_wait_and_related_lessons_do_not(vectors, families):
    check = SimilarityCheck(vectors, {id: f["lesson"] for id, f in families.items()}, {})
    rules = (check.live.choosing_otherwise, check.live.nearest)

    def going_live(kind, most=None):
        texts = (text for family in families.values() for text in family[kind][:most])
        return sum(
            not (check.contradicted(text) or any(rule(text, (), bool) for rule in rules))
            for text in texts
        )

    assert going_live("correction") <= 20
    assert going_live("same", 1) <= 3
    assert going_live("related") >= 0.85 * len(families)


def test_search_finds_lessons_and_ignores_other_topics(vectors, families, shared_data):
    skills = tuple(
        Skill(id=str(number), name=str(number), description=f["lesson"], body=f["lesson"])
        for number, f in enumerate(families.values())
    )
    searcher = Searcher(vectors)
    pairs = zip(skills, families.values(), strict=True)
    assert sum(s in searcher.rank(f["query"], skills, 5) for s, f in pairs) >= 0.8 * len(skills)
    offtopic = (shared_data / "matching/offtopic.txt").read_text(encoding="utf-8").splitlines()
    assert sum(not searcher.rank(query, skills, 5) for query in offtopic) >= 0.9 * len(offtopic)
