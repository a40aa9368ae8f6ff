"""Included books: pinned, read-only, and never more than a warning when they fail."""

import json
import shutil
import time

import pytest

from skillbook import Book, GitError, InvalidError, NotFoundError, Tools
from skillbook.git.remote import place_of
from skillbook.lint import lint
from tests.lessons import JITTER, LESSONS, PHOTOS, QUOTING, UTC


def served(book):
    return {skill.body: skill.layer for skill in book.list()}


@pytest.fixture
def rule(book, company):
    """The ID of a company's rule, in a project that includes it and has a lesson of its own."""
    book.add(JITTER)
    rule = company.add(UTC, name="utc").id
    book.include(company.path)
    return rule


@pytest.fixture
def clone(book, tmp_path, git):
    git(tmp_path, "init", "--bare", "team.git")
    git(book.path, "remote", "add", "origin", str(tmp_path / "team.git"))

    def make():
        book.sync()
        git(tmp_path, "clone", "team.git", "clone")
        return Book.open(tmp_path / "clone")

    return make


def test_changes_wait_for_an_update_and_arrive_as_a_diff(book, company, rule, cli, git):
    book.approve(rule)  # The project's good opinion does not outlast the company's withdrawal.
    company.reject(rule, "we store local time now")
    company.add(QUOTING)
    assert served(book) == {JITTER: "project", UTC: "company"}

    shown = cli("include", "--update", "--dry-run", cwd=book.path).out
    assert "we store local time now" in shown and f"+{QUOTING}" in shown
    assert UTC in served(book)

    [update] = book.include(update=True).books
    assert [change.kind for change in update.changes] == ["added", "rejected"]
    assert served(book) == {JITTER: "project", QUOTING: "company"}
    assert git(company.path, "rev-parse", "HEAD") in git(book.path, "show", "HEAD:skillbook.toml")
    assert book.diff("HEAD~1..HEAD").changes[:2] == update.changes
    assert book.as_agent("coder").add(UTC).outcome == "blocked"
    assert book.include(update=True).commit is None

    book.include(remove="company")
    assert served(book) == {JITTER: "project"}


def test_every_reader_gets_all_layers_and_names_them(book, company, rule, hook, cli):
    book.add(PHOTOS, about="person", when=[{"command": "convert"}])
    layers = {"project", "personal", "company"}
    assert {s["layer"] for s in cli("list", "--json", cwd=book.path).json["skills"]} == layers
    assert {skill["layer"] for skill in Tools(book).list_skills()["skills"]} == layers
    assert Tools(book).get_skill("utc")["layer"] == "company"
    assert book.search("which time zone for timestamps")[0].layer == "company"
    assert f"layer=personal :: {PHOTOS}" in book.context()
    asked = hook("prompt", "two", prompt="Should I store these timestamps in UTC or local time?")
    assert "company" in asked.context and UTC in asked.context
    assert f"(layer: company) {UTC}" in hook("start").context

    def before(command):
        return hook("tool", tool_name="Bash", tool_input={"command": command})

    assert f"(layer: personal) {PHOTOS}" in before("convert a.png b.jpg").context
    stop = company.add("Never force a push.", when=[{"command": "git push"}], stop=True).id
    book.include(update=True)
    assert stop in before("git push -f").denial
    company.reject(stop)
    book.include(update=True)
    assert not before("git push -f origin main").denial


def test_a_project_keeps_its_own_votes_and_rejections(book, company, rule, clone, new_book, git):
    before, other = git(company.path, "rev-parse", "HEAD"), new_book("other")
    other.include(company.path)
    teammate = clone()
    teammate.sync()
    book.vote(rule, "helpful", task="a")
    teammate.vote(rule, "helpful", task="b")
    teammate.sync()
    book.sync()
    assert (book.get(rule).helpful, other.get(rule).helpful) == (2, 0)

    teammate.reject(rule, "not here")
    teammate.sync()
    book.sync()
    assert UTC not in served(book) and UTC in served(other)
    assert book.as_agent("coder").add(UTC).outcome == "blocked"
    assert git(company.path, "rev-parse", "HEAD") == before
    assert [finding for finding in lint(book.path) if finding.severity == "error"] == []
    book.restore(rule)
    assert book.get(rule).helpful == 2


def test_an_included_skill_is_read_only_and_the_projects_wins(book, company, rule):
    assert "read-only" in book.update(rule, QUOTING).results[0].reason
    assert book.add(UTC).outcome == "duplicate"
    ours = book.add("Store timestamps in the shop's local time.", name="utc").id
    assert book.get("utc").id == ours and UTC not in served(book)
    book.reject(ours)
    assert book.get("utc").id == rule
    book.update(rule, layer="project", tags=["ours"])
    assert served(book)[UTC] == "project" and book.get(rule).tags == ("ours",)


def test_only_a_person_replaces_or_includes(book, company, rule):
    agent = book.as_agent("coder")
    with pytest.raises(InvalidError, match="only a person"):
        agent.include(remove="company")
    replacement = {"op": "supersede", "skill": rule, "content": QUOTING}
    held = agent.apply([replacement])
    assert held.outcome == "held" and UTC in served(book)
    book.approve(held.id)
    assert served(book) == {JITTER: "project", QUOTING: "project"}


def test_a_fresh_clone_gets_the_pinned_commit_with_sync(book, company, rule, clone, caplog):
    company.add(QUOTING)
    fresh = clone()
    assert served(fresh) == {JITTER: "project"} and "skillbook include" in caplog.text
    assert [each.outcome for each in fresh.include(dry_run=True).books] == ["missing"]
    fresh.sync()
    assert served(fresh) == {JITTER: "project", UTC: "company"}
    book.include(update=True)
    book.sync()
    fresh.sync()
    assert QUOTING in served(fresh)


@pytest.mark.parametrize("later_is_published", [True, False])
def test_clones_that_both_change_the_pins_merge(
    book, company, rule, clone, new_book, monkeypatch, later_is_published
):
    teammate, tools = clone(), new_book("tools")
    tools.add(PHOTOS)
    company.add(QUOTING)
    book.include(update=True)
    book.include(tools.path)
    company.reject(rule)
    with monkeypatch.context() as later:
        later.setenv("GIT_AUTHOR_DATE", f"{int(time.time()) + 60} +0000")
        teammate.include(update=True)
    first, second = (teammate, book) if later_is_published else (book, teammate)
    for each in (first, second, first):
        assert each.sync().conflicts == ()
    both = {JITTER: "project", QUOTING: "company", PHOTOS: "tools"}
    assert served(book) == served(teammate) == both


def test_an_unreachable_book_costs_a_warning(book, company, rule, clone, cli, hook):
    fresh = clone()
    shutil.rmtree(company.path)
    synced = cli("sync", cwd=fresh.path)
    assert synced.code == 0 and "warning: the book 'company' is left out" in synced.err
    assert fresh.add(QUOTING).outcome == "applied" and JITTER in served(fresh)
    assert "included book company" in cli("doctor", cwd=fresh.path).out
    update = cli("include", "--update", cwd=book.path)
    assert update.code == 1 and "cannot fetch" in update.err and UTC in served(book)

    shutil.rmtree(book.layers["company"])
    start = hook("start")
    assert JITTER in start.context and "skillbook include" in start.notice


def test_a_broken_newer_commit_leaves_the_pin(book, company, rule, git):
    (company.path / "skillbook.toml").write_text("format = 99\n")
    git(company.path, "commit", "-am", "Break it")
    [failed] = book.include(update=True).books
    assert failed.outcome == "failed" and "format 99" in failed.reason
    assert served(book) == {JITTER: "project", UTC: "company"}


def test_nothing_is_pushed_to_an_included_book(book, company, tmp_path, git):
    company.add(UTC)
    git(tmp_path, "clone", "--bare", "company", "company.git")
    shared = tmp_path / "company.git"
    before = git(shared, "for-each-ref")
    book.add(JITTER)
    book.include(shared)
    git(book.path, "remote", "add", "origin", shared.as_uri() + "/")
    for remote in (None, "origin", str(shared), "../company.git"):
        with pytest.raises(GitError, match=r"no remote|read-only"):
            book.sync(remote)
    assert git(shared, "for-each-ref") == before


def test_a_bare_sync_does_not_push_to_a_remote_that_was_only_read(book, tmp_path, git):
    Book.init(tmp_path / "company").add(UTC)
    git(tmp_path, "clone", "--bare", "company", "company.git")
    git(book.path, "remote", "add", "company", str(tmp_path / "company.git"))
    book.add(JITTER)
    book.sync("company", push=False)
    with pytest.raises(GitError, match="only ever read"):
        book.sync()
    assert JITTER not in git(tmp_path / "company.git", "log", "-p")
    assert book.sync("company").pushed
    book.add(QUOTING)
    assert book.sync().pushed


@pytest.mark.parametrize(
    "url",
    ["https://me@Git.Example.com:443/acme/rules.git/", "ssh://git@git.example.com/acme/rules"],
)
def test_one_repository_is_known_by_any_spelling(url, tmp_path):
    assert place_of(url, tmp_path) == place_of("git@git.example.com:acme/rules.git", tmp_path)
    assert place_of(url, tmp_path) != place_of("git@git.example.com:acme/rules2", tmp_path)


def test_its_settings_links_and_inbox_stay_behind(book, company, new_book, tmp_path, git, caplog):
    inner, ran, secret = new_book("inner"), tmp_path / "ran", tmp_path / "secret.txt"
    secret.write_text("private")
    inner.add(PHOTOS)
    company.include(inner.path)
    company.add(UTC, name="utc")
    assert company.as_agent("bot").update("utc", QUOTING).outcome == "held"
    config = company.path / "skillbook.toml"
    settings = config.read_text().replace("run_hooks = false", "run_hooks = true")
    models = f'[models]\nreflector = "command:touch {ran.as_posix()}"\nembedder = "/nowhere"\n'
    config.write_text(f"{settings}\n{models}")
    (company.path / "skills/utc/notes.txt").symlink_to(secret)
    git(company.path, "add", "-A")
    git(company.path, "commit", "-m", "Add settings")

    book.include(company.path)
    assert "notes.txt" in caplog.text and "includes 'inner'" in caplog.text
    assert served(book) == {UTC: "company"} and book.search("timestamps in UTC")
    assert book.review() == [] and book.get("utc").files == ()
    with pytest.raises(NotFoundError):
        book.get_file("utc", "notes.txt")
    copied = (book.layers["company"] / "skillbook.toml").read_text()
    assert not any(word in copied for word in ("touch", "nowhere", "inner", "run_hooks = true"))


@pytest.mark.parametrize(
    "pin",
    [
        {"source": "--upload-pack=touch RAN"},
        {"source": "ext::touch RAN"},
        {"commit": "--upload-pack=touch RAN"},
        {"commit": "../../../RAN"},
        {"branch": "--upload-pack=touch RAN"},
    ],
)
def test_a_pin_from_someone_else_runs_nothing(book, company, pin, tmp_path, git, home):
    with (home / ".gitconfig").open("a") as file:
        file.write("[protocol]\nallow = always\n")
    pin = {"source": str(company.path), "commit": "1" * 40, **pin}
    ran = tmp_path / "ran"
    lines = (f"{k} = {json.dumps(v.replace('RAN', ran.as_posix()))}\n" for k, v in pin.items())
    with (book.path / "skillbook.toml").open("a") as file:
        file.write("\n[include.odd]\n" + "".join(lines))
    git(book.path, "commit", "-am", "Include it")
    outcomes = [*book.include().books, *book.include(update=True).books]
    assert {each.outcome for each in outcomes} <= {"failed"}
    assert not ran.exists() and list(book.layers) == ["project"]


def test_bad_arguments_name_their_cause(book, company, rule, new_book, tmp_path, cli, git):
    git(tmp_path, "init", "plain")
    git(tmp_path / "plain", "commit", "--allow-empty", "-m", "Start")
    namesake, before = new_book("elsewhere/company").path, book.log()
    for arguments, words in [
        (["--", "--upload-pack=x"], "no repository's address"),
        (["https://ann:hunter2@git.invalid/rules"], "password"),
        ([tmp_path / "nowhere"], "cannot fetch"),
        ([tmp_path / "plain"], "holds no book"),
        (["."], "read here already"),
        ([namesake], "--name"),
        ([namesake, "--name", "personal"], "cannot name"),
        (["--remove", "acme"], "this book includes company"),
        ([company.path, "--branch", "next"], "next"),
    ]:
        ran = cli("include", *arguments, cwd=book.path)
        assert ran.code == 1 and words in ran.err and "hunter2" not in ran.err
    assert book.log() == before


def test_a_book_in_a_folder_of_a_branch_and_a_file_saved_on_windows(book, tmp_path, git):
    git(tmp_path, "init", "tools")
    git(tmp_path / "tools", "commit", "--allow-empty", "-m", "Start")
    git(tmp_path / "tools", "switch", "-c", "stable")
    inner = Book.init(tmp_path / "tools/docs/lessons", in_tree=True)
    inner.add(UTC)
    git(tmp_path / "tools", "branch", "next")
    config = book.path / "skillbook.toml"
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes().replace(b"\n", b"\r\n"))
    with pytest.raises(GitError, match="uncommitted edits"):
        book.include(inner.path, branch="next")
    book.commit()
    book.include(inner.path, branch="next")
    inner.add(LESSONS[5])
    book.include(update=True)
    assert served(book) == {UTC: "tools"}
    saved = config.read_bytes()
    assert b"# Tokens that" in saved and saved.count(b"\n") == saved.count(b"\r\n")


def test_a_projects_decisions_on_an_included_lesson_are_shown_and_proposed(book, rule, clone, git):
    other = clone()
    other.include()
    other.vote(rule, "harmful")
    other.reject(rule, "we store local time")
    other.restore(rule)
    other.reject(rule, "we store local time")
    steps = [other.diff(f"HEAD~{n + 1}..HEAD~{n}").changes for n in (3, 2, 1)]
    assert [(c.kind, c.name, c.layer, c.harmful) for [c] in steps] == [
        ("voted", "utc", "company", 1),
        ("rejected", "utc", "company", 0),
        ("restored", "utc", "company", 0),
    ]
    assert steps[1][0].reason.startswith("we store local time")
    request = other.sync(request=True).request
    git(book.path, "pull", "--no-rebase", "origin", request.branch)
    assert served(book) == {JITTER: "project"}


def test_the_projects_own_votes_on_an_included_lesson_count_as_its_benefit(book, company, rule):
    company.vote(rule, "helpful", task="elsewhere")
    book.include(update=True)
    book.vote(rule, "helpful", task="here")
    assert book.stats().benefit.followed == 1
