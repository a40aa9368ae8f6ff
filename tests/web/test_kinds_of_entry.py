"""In Chromium: layers, stale lessons, groups, contradictions and queued lessons."""

import shutil

import pytest

from skillbook import Book
from skillbook.tools.toolbox import Tools
from tests.curation.refine.test_groups import LESSONS, WHOLE, model  # noqa: F401
from tests.curation.test_rivals import NEW, OLD, live
from tests.web.test_careful_clicks import SCREENED, expect, press

TAGS = "Sign release tags."


def click(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).first.click()


def test_a_lesson_moves_between_layers_and_back(book, page, visit):
    book.add(TAGS)
    mine = book.add("Docker needs sudo here.", about="machine").id
    before = book.get(mine)
    visit("/skills?layer=personal")
    expect(page.locator("a.name")).to_have_text([before.name])
    visit(f"/skill?id={mine}")
    page.keyboard.press("m")
    press(page, "\n")
    assert book.get(mine).layer == "project"
    press(page, "u")
    assert book.get(mine) == before
    visit("/log")
    expect(
        page.get_by_role("row").filter(has_text="undone").filter(has_text="Move")
    ).to_be_visible()


def test_the_log_undoes_a_verdict_in_the_personal_book(book, page, visit):
    entry = book.add(SCREENED, about="person").id
    visit("/")
    press(page, "ja")
    press(page, "gl")
    row = page.get_by_role("row").filter(has_text="Approve")
    expect(row).to_contain_text("personal")
    row.get_by_role("button", name="Undo").click()
    expect(row.filter(has_text="undone")).to_be_visible()
    assert [item.id for item in book.review()] == [entry]


def test_an_included_lesson_is_read_only_but_takes_votes_and_a_rejection(
    book, page, visit, tmp_path
):
    company = Book.init(tmp_path / "acme")
    skill = company.add(TAGS).id
    book.include(company.path)
    visit(f"/skill?id={skill}")
    assert page.locator("[data-key=e], [data-key=p]").count() == 0
    for vote in ("Harmful", "Helpful", "Helpful"):
        click(page, vote)
    assert (book.get(skill).helpful, book.get(skill).harmful) == (1, 0)
    press(page, "r\n")
    assert (live(book), live(company)) == ([], [TAGS])
    press(page, "u")
    assert live(book) == [TAGS]
    shutil.rmtree(book.layers["acme"])
    visit("/skills")
    expect(page.get_by_text("acme is missing or broken")).to_be_visible()


@pytest.mark.parametrize("both_live", [False, True])
def test_a_key_says_which_of_two_lessons_stays(book, page, visit, both_live):
    old, new = ("Use npm", "Use pnpm") if both_live else (OLD, NEW)
    book.add(old)
    (book if both_live else book.as_agent("coder")).add(new)
    if both_live:
        book.refine()
    visit("/")
    expect(page.locator(".pane .source")).to_have_text([new, old])
    assert page.locator("[data-key=a]").count() == 0
    for key, stays in (("n", [new]), ("o", [old]), ("b", sorted([old, new]))):
        page.get_by_role("article").focus()
        press(page, key)
        assert (live(book), book.review()) == (stays, [])
        press(page, "u")


def test_a_choice_is_refused_if_the_old_lesson_has_changed_and_an_edit_asks_too(book, page, visit):
    old = book.add(OLD).id
    book.as_agent("coder").add(NEW)
    visit("/")
    book.update(old, f"{OLD} Legal asks for it.")
    press(page, "jn")
    expect(page.get_by_role("alert")).to_contain_text("has changed since")
    press(page, "e")
    page.get_by_role("textbox", name="Text").fill(f"{NEW} No exceptions.")
    click(page, "Save and approve")
    assert live(book) == [f"{NEW} No exceptions."]


def test_a_group_shows_its_members_and_what_they_would_lose(book, page, visit, model):  # noqa: F811
    ids = [book.add(text).id for text in LESSONS]
    book.refine(model=model(WHOLE))
    visit("/")
    expect(page.locator(".member .source")).to_have_text(list(LESSONS))
    press(page, "ja")
    assert live(book) == [WHOLE]
    press(page, "u")
    assert live(book) == sorted(LESSONS)
    book.update(ids[2], f"{LESSONS[2]} Use `--slow`.")
    visit("/")
    expect(page.locator(".member").last).to_contain_text("lacks --slow")
    press(page, "je")
    page.get_by_role("textbox", name="Text").fill(f"{WHOLE} Use `--slow`.")
    click(page, "Save and approve")
    assert live(book) == [f"{WHOLE} Use `--slow`."]


class TestInAProject:
    @pytest.fixture
    def book(self, tmp_path, git):
        git(tmp_path, "init", "project")
        (tmp_path / "project/run-tests.sh").write_text("pytest\n")
        git(tmp_path / "project", "add", ".")
        git(tmp_path / "project", "commit", "-m", "Start")
        return Book.init(tmp_path / "project", in_tree=True)

    def test_a_stale_lesson_is_marked_until_its_fix_is_approved(self, book, page, visit, git):
        book.add(TAGS)
        book.add("Run `./run-tests.sh` before a push.")
        git(book.path, "mv", "run-tests.sh", "check.sh")
        git(book.path, "commit", "-m", "Rename")
        visit("/skills?status=stale")
        expect(page.locator("tbody tr")).to_contain_text(["check.sh"])
        page.locator("a.name").click()
        expect(page.locator(".callout")).to_contain_text("is now check.sh")
        book.refine()
        visit("/")
        expect(page.get_by_text("Stale lesson")).to_be_visible()
        press(page, "ja")
        assert live(book) == ["Run `./check.sh` before a push.", TAGS]

    def test_a_queued_lesson_is_listed_once(self, book, page, visit):
        Tools(book.as_agent("coder")).propose_lesson(TAGS)
        visit("/new")
        expect(page.get_by_role("article")).to_have_count(0)
        visit("/")
        expect(page.get_by_role("article")).to_contain_text(["queued"])
        press(page, "ja")
        assert ([skill.status for skill in book.list()], book.review()) == (["verified"], [])
