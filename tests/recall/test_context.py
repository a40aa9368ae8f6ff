"""The playbook for a prompt: whole lessons, a stable order, and never over the budget."""

import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skillbook import Book, Skill
from skillbook.recall.context import build_context, entry_text
from skillbook.text.tokens import count_tokens

LESSONS = {
    "cache": ("pitfalls", "Add random jitter to cache TTLs, or all keys expire together."),
    "tests": ("checks", "Run the database migrations before the integration tests."),
    "money": ("strategies", "Keep money in integer cents, never in floating point numbers."),
    "tone": ("preferences", "Answer customers in British English and sign with a first name."),
    "git": ("workflow", "Push a rebased branch with --force-with-lease."),
}

texts = st.text(max_size=80) | st.text("ab AB1\n\r\t#[]é語", max_size=80)
books = st.lists(st.tuples(texts, texts, st.sampled_from(["apis", "x y", "a\nb"])), max_size=8).map(
    lambda rows: [
        Skill(id=f"s-{n}", path=str(n), name="s", description=about, body=body, section=section)
        for n, (about, body, section) in enumerate(rows)
    ]
)


def fill(book):
    added = book.apply([{"op": "add", "section": s, "content": c} for s, c in LESSONS.values()])
    return dict(zip(LESSONS, (result.id for result in added.results), strict=True))


@pytest.fixture(scope="module")
def playbook(tmp_path_factory):
    book = Book.init(tmp_path_factory.mktemp("context") / "book")
    return book, fill(book)


def shown(context):
    return re.findall(r"(?m)^\[(.+?)\] helpful=", context)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(books, st.integers(-5, 600))
def test_no_book_exceeds_a_budget_or_forges_an_entry(skills, budget):
    context = build_context(skills, budget, lambda: skills)
    assert count_tokens(context) <= max(budget, 0)
    assert context.complete == (len(context.skills) == len(skills))
    assert all(entry_text(skill).rstrip() in context for skill in context.skills)
    unindented = [line for line in context.splitlines() if line and not line.startswith(" ")]
    assert len(unindented) == len(context.skills) + len({s.section for s in context.skills})


def test_a_book_that_fits_is_given_whole_by_section_whatever_the_task(playbook):
    book, ids = playbook
    context = book.context()
    sections = ["strategies", "pitfalls", "checks", "preferences", "workflow"]
    assert re.findall(r"(?m)^## (.*)", context) == sections
    assert f"[{ids['cache']}] helpful=0 harmful=0 verified :: {LESSONS['cache'][1]}" in context
    assert context.complete
    assert book.context("bake a lemon cake") == book.context("fix the cache") == context


def test_a_vote_changes_one_counter_and_moves_nothing(book):
    book.apply([{"op": "add", "section": "apis", "content": c} for _, c in LESSONS.values()])
    before = book.context()
    last = shown(before)[-1]
    book.vote(last, "helpful")
    assert book.context() == before.replace(f"[{last}] helpful=0", f"[{last}] helpful=1")


def test_over_budget_it_gives_what_bears_on_the_task(playbook):
    book, ids = playbook
    for task, wanted in (("redis keys expire at once", "cache"), ("rounding of prices", "money")):
        context = book.context(task, 70)
        assert (shown(context), context.complete) == ([ids[wanted]], False)
        assert LESSONS[wanted][1] in context
    assert book.context("bake a lemon cake", 70) == ""


def test_over_budget_with_no_task_it_gives_the_pinned_and_then_the_most_helpful(book):
    ids = fill(book)
    book.vote(ids["git"], "helpful")
    assert shown(book.context(budget=65)) == [ids["git"]]
    book.update(ids["tone"], pinned=True)
    assert shown(book.context(budget=65)) == [ids["tone"]]
    assert shown(book.context(budget=120)) == [ids["tone"], ids["git"]]
    assert shown(book.context("redis keys expire at once", 120)) == [ids["cache"], ids["tone"]]


def test_a_lesson_too_long_to_fit_is_passed_over_and_never_cut():
    short = Skill(id="short", path="a", name="a", description="Rest.", body="Rest.")
    long = replace(short, id="long", path="b", body="Work. " * 200)
    assert shown(build_context([long, short], 100, lambda: [long, short])) == ["short"]


def test_a_description_is_shown_only_if_it_says_more_than_the_body(book):
    book.add("Pass --no-verify.", description="Use only when the hook server is unreachable.")
    book.add(LESSONS["cache"][1], tags="redis, memcached, varnish")
    context = book.context()
    assert ":: Use only when the hook server is unreachable.\n  Pass --no-verify." in context
    assert context.count("jitter") == 1


def test_the_command_prints_only_the_playbook_to_stdout(playbook, cli):
    book, ids = playbook
    assert cli("context", "--book", book.path).out == book.context() + "\n"
    ran = cli("context", "rounding of prices", "--budget", 70, "--json", "--book", book.path)
    assert [skill["id"] for skill in ran.json["skills"]] == [ids["money"]]
    assert ran.json["tokens"] <= 70 and not ran.json["complete"]
    ran = cli("context", "--budget", 0, "--book", book.path)
    assert (ran.code, ran.out) == (0, "") and "0 lessons" in ran.err


def test_a_real_tokenizer_finds_a_real_playbook_within_each_budget(shared_data):
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    file = hf_hub_download("openai-community/gpt2", "tokenizer.json")
    tokenizer = Tokenizer.from_file(file).compile()
    text = next(shared_data.glob("playbooks/ace/*/appworld_online*")).read_text("utf-8")
    skills = [
        Skill(id=f"str-7k2m9x{n:04}", path=str(n), name="s", description="", body=body)
        for n, body in enumerate(re.split(r"\n\[.+?\] ", text)[1:])
    ]
    for budget in (100, 1000, 4000, 16000):
        used = len(tokenizer.encode(str(build_context(skills, budget, lambda: skills))).ids)
        assert budget * 0.6 - 60 < used <= budget
