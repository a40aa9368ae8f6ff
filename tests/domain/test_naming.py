import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbook.domain import limits
from skillbook.domain.lesson import Lesson
from skillbook.domain.naming import generate_description, generate_name, is_valid_name, section_name

ID = "str-7k2m9x4qwe"


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Add jitter to cache TTLs. It spreads the misses.", "add-jitter-cache-ttls"),
        ("Don't retry on 400.", "do-not-retry-400"),
        ("If the build is not green, do not deploy.", "build-not-green-do-not-deploy"),
        (
            "For tasks involving invoice exports from several ledgers (e.g. EU, US): always use "
            "list_invoices with pagination.",
            "invoice-exports-use-list-invoices-pagination",
        ),
        ("## Guide > Testing\n\nNever mock the database.", "testing-never-mock-database"),
        ("Tag it as DebtInstrumentFaceAmount.", "tag-debt-instrument-face-amount"),
        ("Évitez les déploiements.", "evitez-deploiements"),
        ("時刻を保存する。", "shike-baocun"),
    ],
)
def test_a_name_gives_the_subject_and_the_advice(text, name):
    assert generate_name(text, ID) == f"{name}-7k2m"


@pytest.mark.parametrize(
    ("text", "description"),
    [
        ("## Testing\n\nRun the tests", "Testing: Run the tests."),
        ("Count rows with:\n```sql\nSELECT count(*)\n```", "Count rows with: `SELECT count(*)`."),
        ("Check:\n- the date\n- the **total**", "Check: the date; the total."),
        ("Match `**/*.py` and `**/*.c`.", "Match `**/*.py` and `**/*.c`."),
        ("Read [the guide](docs/guide.md) first.", "Read the guide first."),
    ],
)
def test_a_description_reads_as_prose(text, description):
    assert generate_description(Lesson(text), ()) == description


def test_a_long_sentence_is_cut_between_clauses():
    text = "Before a release, " + ", ".join(f"check part {n} (old, new)" for n in range(40))
    assert generate_description(Lesson(text), ()).endswith("(old, new)…")


def test_a_description_says_when():
    lesson = Lesson("Add jitter.", "Keys expire together.")
    assert (
        generate_description(lesson, ()) == "Add jitter. Use to avoid this: Keys expire together."
    )
    assert generate_description(lesson, ["redis"]) == "Add jitter. Use when working with redis."


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.text() | st.sampled_from(["\n```\n", "\n# ", ": ", ";", "|", "x" * 400]))
    .map("".join)
    .filter(str.strip)
)
def test_any_text_gets_a_standard_name_and_description(text):
    assert is_valid_name(generate_name(text, ID))
    description = generate_description(Lesson(text), ())
    assert description.strip() and len(description) <= limits.DESCRIPTION_CHARACTERS


def test_aces_sections_map_to_ours():
    names = ("STRATEGIES & INSIGHTS", "troubleshooting_and_pitfalls", "Flaky uploads")
    assert [section_name(name) for name in names] == ["strategies", "pitfalls", "flaky-uploads"]
