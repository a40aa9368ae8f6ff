"""`sync --request`, against real bare remotes, with stand-ins for gh and glab."""

import json
import os
import shutil
import sys

import pytest

from skillbook import Book, GitError
from skillbook.git.hosting import web_address
from skillbook.lint import lint
from skillbook.tools.toolbox import Tools
from tests.lessons import JITTER, LONG, PHOTOS, QUOTING, UTC

STAND_IN = """
import json, pathlib, sys
file = pathlib.Path(sys.argv[0]).with_name("requests.json")
requests, arguments = json.loads(file.read_text()), sys.argv[1:]
given = dict(zip(arguments[2::2], arguments[3::2]))
def opened(**fields):
    number = len(requests) + 1
    url = f"https://host.example/{number}"
    requests.append(dict(fields, number=number, iid=number, url=url, web_url=url, state="OPEN"))
    return requests[-1]
if arguments[:2] == ["pr", "list"]:
    print(json.dumps([r for r in requests if r["head"] == given["--head"]]))
elif arguments[:2] == ["pr", "create"]:
    fields = dict(head=given["--head"], base=given["--base"], project=given["--repo"])
    print(opened(**fields, text=sys.stdin.read())["url"])
elif arguments[:2] == ["pr", "edit"]:
    requests[int(arguments[2]) - 1]["text"] = sys.stdin.read()
elif given.get("--method") == "GET":
    print(json.dumps([r for r in requests if arguments[1].endswith("=" + r["head"])]))
elif given.get("--method") == "POST":
    sent = json.load(sys.stdin)
    fields = dict(head=sent["source_branch"], base=sent["target_branch"], project=arguments[1])
    print(json.dumps(opened(**fields, text=sent["description"])))
elif given.get("--method") == "PUT":
    request = requests[int(arguments[1].rpartition("/")[2]) - 1]
    request["text"] = json.load(sys.stdin)["description"]
    print(json.dumps(request))
else:
    sys.exit("not logged in")
file.write_text(json.dumps(requests))
"""


class Team:
    """A remote, an author's clone, and a reviewer's clone that has no merge driver."""

    def __init__(self, top, git, book, in_tree):
        self.top, self.git, self.in_tree = top, git, in_tree
        self.remote, self.reviewer = top / "remote.git", top / "reviewer"
        git(top, "init", "--bare", "remote.git")
        if in_tree:
            git(top, "init", "project")
            (top / "project/app.py").write_text("print(1)\n")
            git(top / "project", "add", ".")
            git(top / "project", "commit", "-m", "Start")
            book = Book.init(top / "project", in_tree=True)
        self.book, self.known = book, book.add(LONG).id
        git(book.path, "remote", "add", "origin", str(self.remote))
        git(book.path, "push", "-u", "origin", "main")
        git(top, "clone", "remote.git", "reviewer")

    def learn(self, text):
        """As an agent does: queued in an in-tree book, and committed in any other."""
        return Tools(self.book.as_agent("coder")).propose_lesson(text)["results"][0]["id"]

    def request(self):
        return self.book.sync(request=True).request

    def at(self, branch):
        self.git(self.reviewer, "fetch")
        self.git(self.reviewer, "checkout", "-B", branch, f"origin/{branch}")
        return Book.open(self.reviewer)

    def lessons(self, branch, state="live"):
        return {skill.body for skill in self.at(branch).list(state=state)} - {LONG}

    def change(self, branch, skill, edit=None):
        """A reviewer edits or deletes a lesson, as on the host's pages."""
        file = self.reviewer / self.at(branch).get(skill).path
        if edit:
            file.write_text(file.read_text().replace(*edit))
        else:
            shutil.rmtree(file.parent)
        self.git(self.reviewer, "commit", "-am", "Review")
        self.git(self.reviewer, "push", "origin", branch)

    def merge(self, branch, how="squash", delete=True):
        self.at(branch)
        steps = {
            "merge": [("checkout", "-B", "main", "origin/main"), ("merge", "--no-ff", branch)],
            "squash": [
                ("checkout", "-B", "main", "origin/main"),
                ("merge", "--squash", branch),
                ("commit", "-m", "Lessons"),
            ],
            "rebase": [("rebase", "--force-rebase", "origin/main"), ("checkout", "-B", "main")],
        }[how]
        for step in (*steps, ("push", "origin", "main")):
            self.git(self.reviewer, "-c", "user.name=Host", "-c", "core.editor=true", *step)
        if delete:
            self.git(self.remote, "branch", "-D", branch)

    def host(self, url, program=None):
        self.git(self.book.path, "remote", "set-url", "origin", url)
        self.git(self.book.path, "config", f"url.{self.remote}.insteadOf", url)
        if program:
            (self.top / "bin/requests.json").write_text("[]")
            (self.top / "bin" / program).write_text(f"#!{sys.executable} -S\n{STAND_IN}")
            (self.top / "bin" / program).chmod(0o755)

    @property
    def requests(self):
        return json.loads((self.top / "bin/requests.json").read_text())


@pytest.fixture
def new_team(tmp_path, git, book, monkeypatch):
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    which = shutil.which  # A gh or glab that the machine has must not be run.
    monkeypatch.setattr(
        shutil,
        "which",
        lambda name, **rest: which(name, path=tmp_path / "bin") if name[0] == "g" else which(name),
    )
    return lambda in_tree: Team(tmp_path, git, book, in_tree)


@pytest.fixture(params=[False, True], ids=["own", "in-tree"])
def team(new_team, request):
    return new_team(request.param)


def bodies(book):
    return {skill.body for skill in book.list()} - {LONG}


@pytest.mark.parametrize(
    ("program", "url", "project"),
    [
        ("gh", "git@github.com:acme/app.git", "github.com/acme/app"),
        ("glab", "https://gitlab.com/acme/web/app", "projects/acme%2Fweb%2Fapp/merge_requests"),
    ],
)
def test_a_second_run_updates_the_request_and_a_closed_one_is_over(
    new_team, cli, program, url, project
):
    team = new_team(in_tree=program == "gh")
    team.host(url, program)
    text = 'Never write `$(date)` in a "crontab" line, since % ends the command.'
    closed = team.learn(text)
    assert cli("sync", "--request", cwd=team.book.path).out == "Opened https://host.example/1\n"
    team.learn(UTC)
    assert team.request().status == "updated"
    (one,) = team.requests
    assert (one["base"], one["project"]) == ("main", project)
    assert text in one["text"] and UTC in one["text"]

    (team.top / "bin/requests.json").write_text(json.dumps([one | {"state": "CLOSED"}]))
    ran = cli("sync", "--request", cwd=team.book.path)
    assert "nothing new" in ran.out and f"skillbook restore {closed}" in ran.out
    assert bodies(team.book) == set()
    assert team.book.restore(closed).outcome == "applied"
    again = team.request()
    assert again.url.endswith("/2") and team.lessons(again.branch, "all") == {text}
    assert team.at(again.branch).why(closed).skill.status == "candidate"
    assert [f for f in lint(team.reviewer) if f.severity == "error"] == []


@pytest.mark.parametrize(
    ("in_tree", "how", "delete"),
    [
        (False, "squash", True),
        (False, "merge", False),
        (True, "squash", False),
        (True, "rebase", False),
    ],
)
def test_what_reviewers_removed_or_reworded_stays_so(new_team, git, in_tree, how, delete):
    team = new_team(in_tree)
    kept, removed = team.learn(JITTER), team.learn(QUOTING)
    Tools(team.book.as_agent("coder")).vote_skill(team.known, "helpful")
    first, reworded = team.request().branch, JITTER.replace("random", "some")
    team.change(first, removed)
    team.change(first, kept, ("random jitter", "some jitter"))
    team.merge(first, how, delete)

    team.learn(UTC)
    second = team.request().branch
    assert second != first and team.lessons(second, "all") == {reworded, UTC}
    assert QUOTING not in bodies(team.book)
    assert git(team.remote, "rev-list", "--count", f"main..{second}") == "1"
    team.merge(second, how, delete)
    pushed = team.book.sync().pushed
    assert not pushed or how != "squash"  # The trunk's history shows the others a deletion.
    assert team.lessons("main") == bodies(team.book) == {reworded, UTC} and team.book.review() == []
    assert team.book.get(team.known).helpful == team.at("main").get(team.known).helpful == 1
    assert team.request() is None
    again = Tools(team.book.as_agent("coder")).propose_lesson(QUOTING)
    assert again["results"][0]["outcome"] == "blocked"


def test_an_open_request_keeps_its_review_and_follows_the_trunk(team, git, caplog):
    deleted, rejected = team.learn(JITTER), team.learn(QUOTING)
    branch = team.request().branch
    team.at(branch).reject(rejected, "Too general.")
    git(team.reviewer, "push", "origin", branch)
    team.change(branch, deleted)
    team.at("main").vote(team.known, "helpful")
    git(team.reviewer, "push", "origin", "main")
    team.learn(UTC)
    team.book.vote(team.known, "helpful")
    assert team.request().branch == branch and bodies(team.book) == {UTC}
    assert (team.lessons(branch), team.lessons(branch, "rejected")) == ({UTC}, {QUOTING})
    assert not team.request().pushed
    assert not team.book.sync().pushed and "is open" in caplog.text
    team.merge(branch, "rebase")
    assert team.at("main").get(team.known).helpful == 2


def test_the_checkout_and_its_code_stay_out_of_it(new_team, git):
    team = new_team(in_tree=True)
    top = team.book.path
    git(top, "switch", "-c", "feature")
    (top / "app.py").write_text("print('unpushed')\n")
    git(top, "commit", "-am", "Unpushed code")
    by_hand = team.book.add(PHOTOS).id
    team.learn(JITTER)
    (top / "staged.py").write_text("staged\n")
    git(top, "add", "staged.py")
    (top / "app.py").write_text("print('unsaved')\n")

    def checkout():
        files = {p: p.read_bytes() for p in top.rglob("*") if p.is_file() and ".git" not in p.parts}
        refs = git(top, "for-each-ref", "refs/heads"), git(top, "symbolic-ref", "HEAD")
        return files, refs, (top / ".git/index").read_bytes()

    before, branch = checkout(), team.request().branch
    assert team.lessons(branch) == {PHOTOS, JITTER}
    changed = git(team.remote, "diff", "--name-only", "main", branch).split()
    assert {path.split("/")[0] for path in changed} == {"skills", "skillbook-data"}
    assert "Unpushed" not in git(team.remote, "log", "--all")
    team.change(branch, by_hand)
    team.request()
    assert checkout() == before and bodies(team.book) == {JITTER}

    git(top, "stash")
    git(top, "switch", "--detach", "main")
    assert team.request().branch == branch and team.lessons(branch, "all") == {JITTER}


def test_a_lesson_from_another_branch_is_not_withdrawn(new_team, git):
    team = new_team(in_tree=True)
    git(team.book.path, "switch", "-c", "feature")
    team.book.add(PHOTOS)
    branch = team.request().branch
    git(team.book.path, "switch", "main")
    team.learn(UTC)
    assert team.request().branch == branch and team.lessons(branch) == {PHOTOS, UTC}


def test_committing_the_queue_does_not_go_around_the_review(new_team, git):
    team = new_team(in_tree=True)
    removed = team.learn(JITTER)
    team.learn(QUOTING)
    branch = team.request().branch
    team.change(branch, removed)
    team.merge(branch)
    git(team.book.path, "pull")
    later = team.learn(UTC)
    assert [result.id for result in team.book.commit_queued().results] == [later]
    assert team.book.sync().pushed
    assert team.lessons("main", "all") == bodies(team.book) == {QUOTING, UTC}


def test_two_peoples_requests_merge_without_a_conflict(new_team, git):
    team = new_team(in_tree=False)
    git(team.top, "clone", "remote.git", "other")
    branches = []
    for book, text in ((team.book, JITTER), (Book.open(team.top / "other"), UTC)):
        book.add(text)
        book.vote(team.known, "helpful")
        branches.append(book.sync(request=True).request.branch)
    for branch in reversed(branches):
        team.merge(branch)
    assert team.lessons("main") == {JITTER, UTC} and team.at("main").get(team.known).helpful == 2


def test_personal_lessons_are_in_no_request(team, git):
    team.book.add(PHOTOS, about="person")
    Tools(team.book.as_agent("coder")).propose_lesson(UTC, about="person")
    assert team.book.update(team.learn(QUOTING), layer="personal").outcome == "applied"
    sent = team.learn(JITTER)
    branch = team.request().branch
    history = git(team.remote, "log", "-p", "--all").lower()
    assert "jitter" in history and not {"photographs", "timestamps", "shell"} & {*history.split()}
    team.book.update(sent, layer="personal")
    team.request()
    assert git(team.remote, "diff", "main", branch) == ""


def test_a_closed_request_takes_back_its_edit_and_its_rejection(new_team, git):
    team = new_team(in_tree=False)
    other = team.book.add(UTC).id
    team.book.sync()
    team.book.update(team.known, LONG.replace("slowly", "in steps"))
    team.book.reject(other)
    git(team.remote, "branch", "-D", team.request().branch)
    assert not team.book.sync().pushed
    assert {skill.body for skill in team.book.list()} == {LONG, UTC}
    assert team.request() is None


def test_a_book_that_the_trunk_lacks_arrives_whole(tmp_path, git):
    git(tmp_path, "init", "--bare", "code.git")
    git(tmp_path, "clone", "code.git", "one")
    book = Book.init(tmp_path / "one/docs/agents", in_tree=True)
    with pytest.raises(GitError, match="no origin/main"):
        book.sync(request=True)
    empty = git(book.path, "commit-tree", "-m", "Start", git(book.path, "mktree"))
    git(book.path, "push", "origin", f"{empty}:refs/heads/main")
    book.add(JITTER)
    git(tmp_path, "clone", "-b", book.sync(request=True).request.branch, "code.git", "two")
    assert bodies(Book.open(tmp_path / "two/docs/agents")) == {JITTER}


def test_without_a_program_or_a_login_the_link_is_printed(new_team, cli):
    team = new_team(in_tree=False)
    team.learn(JITTER)
    team.host("https://ann:hunter2@gitlab.example.com:8443/acme/app.git")
    ran = cli("sync", "--request", cwd=team.book.path)
    assert "https://gitlab.example.com:8443/acme/app/-/merge_requests/new?" in ran.out
    assert ran.code == 0 and "hunter2" not in ran.out + ran.err
    team.host("ssh://git@ssh.github.com:443/acme/app.git", "gh")
    (team.top / "bin/gh").write_text("#!/bin/sh\necho 'run gh auth login' >&2\nexit 4\n")
    ran = cli("sync", "--request", "--json", cwd=team.book.path)
    branch, url = (ran.json["request"][key] for key in ("branch", "url"))
    assert url == f"https://github.com/acme/app/compare/main...{branch}?expand=1"
    assert "gh auth login" in ran.err


def test_a_refused_push_loses_nothing(new_team):
    team = new_team(in_tree=True)
    team.learn(JITTER)
    (hook := team.remote / "hooks/pre-receive").write_text("#!/bin/sh\nexit 1\n")
    hook.chmod(0o755)
    with pytest.raises(GitError, match="Nothing is lost"):
        team.request()
    hook.unlink()
    assert team.lessons(team.request().branch) == {JITTER}


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("git@gitlab.com:a/b/c.git", ("https", "gitlab.com", "a/b/c")),
        ("ssh://git@git.example.com:2222/a/b.git/", ("https", "git.example.com", "a/b")),
        ("https://x:p%40ss@w@GitHub.com/a/b?token=t", ("https", "github.com", "a/b")),
        ("http://gitlab.example:8080/a/b.git", ("http", "gitlab.example:8080", "a/b")),
        ("/srv/git/a:b.git", None),
        ("C:/git/b.git", None),
        ("file://server/a/b.git", None),
    ],
)
def test_the_pages_of_a_remote(url, address):
    assert web_address(url) == address
