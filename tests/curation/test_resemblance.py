import pytest

from skillbook.curation.gate.similarity import SimilarityCheck
from skillbook.recall.search.embedder import Embedder
from skillbook.recall.search.vectors import VectorCache

REJECTED = "Delete the lock file when the package manager hangs."
REWORDED = "If the package manager is stuck, remove its lockfile."
UNRELATED = "Greet each guest by name at the front desk."


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    return VectorCache(tmp_path_factory.mktemp("vectors"), Embedder())


@pytest.fixture
def no_model(tmp_path):
    return VectorCache(tmp_path, Embedder(str(tmp_path / "absent")))


def test_one_tombstone_catches_its_rewording_and_nothing_else(vectors):
    resemblance = SimilarityCheck(vectors, {}, {"old": [REJECTED]})
    assert resemblance.near_rejected(REWORDED).id == "old"
    assert resemblance.near_rejected(UNRELATED) is None
    assert resemblance.near_rejected("") is None


@pytest.mark.parametrize("sentences", [2, 100])
def test_a_rejected_lesson_is_found_inside_a_longer_text(vectors, sentences):
    padding = " ".join(f"Water the ferns in room {n} each morning." for n in range(sentences))
    resemblance = SimilarityCheck(vectors, {}, {"old": [REJECTED]})
    assert resemblance.near_rejected(f"{padding} {REWORDED} {padding}").id == "old"
    assert resemblance.near_rejected(padding) is None


def test_an_alias_counts_for_its_tombstone(vectors):
    resemblance = SimilarityCheck(vectors, {}, {"old": [REJECTED, UNRELATED]})
    assert resemblance.near_rejected("Welcome guests by their names at reception.").id == "old"


def test_a_live_correction_does_not_let_the_rejected_lesson_back(vectors):
    live = {"new": "If the package manager is stuck, never remove its lockfile."}
    assert SimilarityCheck(vectors, live, {"old": [REJECTED]}).near_rejected(REWORDED).id == "old"


def test_the_bar_is_higher_in_a_book_that_is_all_on_one_subject(vectors):
    rejected = {"old": ["Cancel a flight booking without asking the passenger."]}
    topics = ("meal", "seat", "bags", "fare", "passport", "name", "email", "card", "gate", "date")
    live = {topic: f"Check the passenger's {topic} on a flight booking." for topic in topics}
    text = "Offer travel insurance with each flight."
    assert SimilarityCheck(vectors, {}, rejected).near_rejected(text)
    crowded = SimilarityCheck(vectors, live, rejected)
    assert crowded.near_rejected(text) is None
    assert crowded.near_rejected("Cancel flight reservations with no passenger consent.")


def test_it_keeps_up_within_a_delta(vectors):
    resemblance = SimilarityCheck(vectors, {}, {"first": [UNRELATED]})
    resemblance.prepare([REJECTED, REWORDED])
    assert resemblance.near_rejected(REWORDED) is None
    resemblance.add_live("second", REJECTED)
    assert resemblance.contradicted(f"Never {REJECTED}").id == "second"
    resemblance.add_rejected("second", REJECTED)
    assert resemblance.contradicted(f"Never {REJECTED}") is None
    assert resemblance.near_rejected(REWORDED).id == "second"
    assert resemblance.near_rejected(UNRELATED).id == "first"


def test_only_a_tombstone_needs_the_model(no_model, caplog):
    resemblance = SimilarityCheck(no_model, {"live": UNRELATED}, {})
    resemblance.prepare([REWORDED])
    assert resemblance.near_rejected(REWORDED) is None
    assert not caplog.records
    resemblance.add_rejected("old", REJECTED)
    assert resemblance.near_rejected(f"Note: {REJECTED}").id == "old"
    assert resemblance.near_rejected(UNRELATED) is None
    assert len(caplog.records) == 1


@pytest.mark.parametrize(
    ("live", "text"),
    [
        ("Always squash commits.", "Never squash commits."),
        ("Squash commits, as it is tidy.", "Don't squash commits, because history is lost."),
        ("Commit generated files.", "Avoid committing generated files."),
        ("Enable swap on build hosts.", "Disable swap on build hosts."),
        ("Lint before you commit.", "Lint after you commit."),
        ("Wait 30 seconds between polls.", "Wait 5 seconds between polls, since jobs are short."),
        ("Service 12 listens on port 8012.", "Service 12 listens on port 9000."),
        ("Open it with `shell=True`.", "Open it with `shell=False`."),
        ("Use tabs instead of spaces.", "Use spaces instead of tabs."),
    ],
)
def test_a_contradiction_is_found_unless_it_replaces_the_skill(no_model, live, text):
    resemblance = SimilarityCheck(no_model, {"live": live}, {})
    assert resemblance.contradicted(text).id == "live"
    assert resemblance.contradicted(text, replacing="live") is None


@pytest.mark.parametrize(
    ("live", "text"),
    [
        ("Service 12 listens on port 8012.", "Service 13 listens on port 8013."),
        ("Lesson 1 about queues.", "Lesson 2 about queues."),
        ("Fetch it with `user_id=1`.", "Fetch it with `user_id=2`."),
        ("Wait 30 seconds. This is for staging.", "Wait 5 seconds. This is for production."),
        ("In staging, reset the data.", "In production, never reset the data."),
        ("If the tests pass, merge it.", "If the tests do not pass, read the log."),
        ("Disable swap on build hosts.", "Do not enable swap on build hosts."),
        ("Use tabs instead of spaces in Go.", "In Go, use tabs instead of spaces."),
        ("Squash commits on merge.", "Never squash commits from other people."),
    ],
)
def test_a_related_lesson_is_no_contradiction(no_model, live, text):
    assert SimilarityCheck(no_model, {"live": live}, {}).contradicted(text) is None


def test_a_large_delta_of_templated_lessons_is_admitted(no_model):
    resemblance = SimilarityCheck(no_model, {}, {})
    for number in range(2000):
        text = f"Service {number} listens on port {8000 + number}."
        assert resemblance.contradicted(text) is None
        resemblance.add_live(str(number), text)
    assert resemblance.contradicted("Service 7 does not listen on port 8007.").id == "7"
