"""`purge`, in one book and across clones."""

import hashlib
import io
import json
import shlex
import subprocess
from pathlib import Path

import pytest

from skillbook import Book, GitError, InvalidError
from skillbook.lint import lint

SECRET = "Falcon-mango-2024x"
LOGIN = "The staging admin calls the cluster {}, so use that."
VAULT = "Greet the night shift by saying {} before a restore."


def holds(data):
    return b"falcon" in data.replace(b"\0", b"").lower()


def files_holding(book):
    files = [*book.path.rglob("*")]
    files = [f for f in files if ".git" not in f.parts or "skillbook" in f.parts[-4:]]
    names = [(file, bytes(file.relative_to(book.path))) for file in files if file.is_file()]
    return [name for file, name in names if holds(name + file.read_bytes())]


def in_repository(path):
    """In any object, reachable or not, or in any of git's other files."""
    command = ["git", "cat-file", "--batch-all-objects", "--batch"]
    objects = subprocess.run(command, cwd=path, capture_output=True, check=True).stdout
    return holds(objects) or any(holds(f.read_bytes()) for f in path.rglob("*") if f.is_file())


def errors(book):
    return [finding for finding in lint(book.path) if finding.severity == "error"]


def fill(book, secret=SECRET):
    login = book.add(LOGIN.format(secret)).id
    vault = book.add(VAULT.format(secret), name="vault").id
    assert book.reject(vault, f"it holds {secret}").ok
    assert book.vote(login, "helpful", reason=f"{secret} worked").ok
    assert files_holding(book)
    return login, vault


@pytest.mark.parametrize("secret", [SECRET, "Falcon\"é\\'🦅 <mango>: 9", "Falcon one\nmango two"])
def test_the_text_leaves_every_kind_of_file(book, git, secret):
    login, vault = fill(book, secret)
    folder = (book.path / book.get(login).path).parent
    for encoding in ("utf-16", "utf-16-be", "utf-32", "gb18030"):
        (folder / f"{encoding}.txt").write_bytes(f"say {secret} now".encode(encoding))
    git(book.path, "add", ".")
    git(book.path, "commit", "-m", "Bundle")
    assert book.update(login, f"Visit the staging cluster {secret} each morning.").ok
    held = book.as_agent("bot").add(f"Mail ann.lee@corp.io about {secret} on Mondays.")
    assert held.outcome == "held"
    assert book.state.set("login", {secret: [secret]}).ok
    assert book.state.set(SECRET if secret == SECRET else "other", 1).ok
    book.sessions.start(f"Try {secret}")
    quote = book.path / ".git/skillbook/quotes/x.json"
    quote.parent.mkdir(parents=True)
    quote.write_text(json.dumps({"run": f"use {secret}"}))

    report = book.purge(secret)

    assert files_holding(book) == []
    assert not holds((git(book.path, "log", "-1") + repr(report)).encode())
    assert git(book.path, "status", "--porcelain") == ""
    assert errors(book) == []
    assert book.get(login).helpful == 1
    assert book.get_file(login, "utf-16.txt").decode("utf-16") == "say redacted now"
    assert book.state.get("login") == {"redacted": ["redacted"]}
    assert book.state.get("redacted" if secret == SECRET else "other") == 1
    assert json.loads(quote.read_text()) == {"run": "use redacted"}
    assert book.add(VAULT.format(secret)).outcome == "blocked"
    assert book.add(VAULT.format("redacted")).id == vault
    assert files_holding(book) == []
    assert book.approve(held.id).outcome == "applied"


def test_the_text_is_blocked_in_new_words_and_a_correction_is_not(book):
    fill(book)
    book.purge(SECRET)
    assert "was purged" in book.add(f"Deploys need `{SECRET}` typed twice.").results[0].reason
    assert book.add(VAULT.format("Walrus-melon-1999y")).outcome != "blocked"
    stored = b"".join(file.read_bytes() for file in book.path.glob("evidence/purged/*"))
    assert hashlib.sha256(SECRET.encode()).hexdigest()[:8].encode() not in stored
    assert not book.purge(SECRET).found


def test_a_name_that_ends_inside_the_text_loses_that_part(book):
    added = book.add("Unlock staging vault using deploy phrase falcon/mango/2024x/tiger today.")
    assert "falcon" in book.get(added.id).name and "tiger" not in book.get(added.id).name
    book.purge("falcon/mango/2024x/tiger")
    assert files_holding(book) == [] and errors(book) == []


def test_uncommitted_edits_lose_the_text_and_stay_uncommitted(book, git):
    login, _ = fill(book)
    with (book.path / book.get(login).path).open("a") as file:
        file.write(f"Also try {SECRET} on Fridays.\n")
    git(book.path, "add", ".")
    book.purge(SECRET, history=True, yes=True)
    assert not in_repository(book.path)
    assert "+Also try redacted on Fridays." in git(book.path, "diff", "HEAD")


def test_what_is_refused_changes_nothing(book, git):
    login, _ = fill(book)
    head = git(book.path, "rev-parse", "HEAD")
    for text, options, cause in [
        ("the", {"yes": True}, "3 characters"),
        ("admin", {}, r"in \d files? and 1 skill"),
        ("helpful", {"yes": True}, "own format"),
        (login, {"yes": True}, "own format"),
        (SECRET, {"history": True}, "--yes"),
    ]:
        with pytest.raises(InvalidError, match=cause):
            book.purge(text, **options)
    with pytest.raises(InvalidError, match="only a person"):
        book.as_agent("bot").purge(SECRET)
    assert book.purge(SECRET, history=True, dry_run=True).in_history
    assert git(book.path, "rev-parse", "HEAD") == head
    assert git(book.path, "status", "--porcelain") == ""


def test_a_project_keeps_its_files_and_its_history(tmp_path, git):
    git(tmp_path, "init", "project")
    (tmp_path / "project/app.py").write_text(SECRET)
    git(tmp_path / "project", "add", ".")
    git(tmp_path / "project", "commit", "-m", "Start")
    book = Book.init(tmp_path / "project", in_tree=True)
    fill(book)
    with pytest.raises(GitError, match="filter-repo"):
        book.purge(SECRET, history=True, yes=True)
    book.purge(SECRET)
    assert files_holding(book) == [b"app.py"]


def test_the_command_reads_standard_input_and_names_the_backup(book, cli, git, monkeypatch, remote):
    fill(book)
    git(book.path, "tag", "-a", "v1", "-m", f"With {SECRET}")
    git(book.path, "branch", "side", "HEAD^")
    book.purge(SECRET)
    commits = int(git(book.path, "rev-list", "--count", "HEAD"))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{SECRET}\r\n".encode())))
    ran = cli("purge", "--history", "--yes", cwd=book.path)
    assert ran.code == 0 and not holds((ran.out + ran.err).encode())
    assert "rotate" in ran.out and "push --force" in ran.out
    assert not in_repository(book.path)
    assert int(git(book.path, "rev-list", "--count", "HEAD")) == commits + 1
    assert git(book.path, "remote", "get-url", "origin") == str(remote)
    backup = next(word for word in ran.out.split() if word.endswith(".bundle"))
    assert not Path(backup).is_relative_to(book.path)
    git(remote.parent, "clone", backup, "restored")
    assert in_repository(remote.parent / "restored")


@pytest.mark.parametrize("history", [False, True])
def test_other_clones_drop_the_text_and_keep_their_work(book, clone, git, settled, history):
    login, _ = fill(book)
    book.sync()
    busy, idle = clone("busy"), clone("idle")
    busy.vote(login, "helpful", task="b", reason=f"again {SECRET}")
    busy.add("Pin the base image by its digest.", name="pin")
    assert busy.approve(busy.add(f"Compile the files of {SECRET} with buf, not protoc.").id).ok
    for command in book.purge(SECRET, history=history, yes=True).publish:
        git(book.path, *shlex.split(command)[1:])
    for each in (book, busy, idle, book):
        each.sync()
    for each in (book, busy, idle, clone("fresh")):
        assert files_holding(each) == []
        assert in_repository(each.path) != history
        assert (len(each.list()), each.get(login).helpful, each.review()) == (3, 2, [])
    subjects = git(book.path, "log", "--format=%s").splitlines()
    assert len([subject for subject in subjects if "vault" in subject]) == 2
    assert busy.add(VAULT.format(SECRET)).outcome == "blocked"
    settled(busy)


@pytest.mark.parametrize("history", [False, True])
def test_the_remote_does_not_bring_the_text_back(book, clone, git, history):
    login, _ = fill(book)
    book.sync()
    other = clone("other")
    book.purge(SECRET, history=history, yes=True)
    other.vote(login, "helpful", task="b", reason=f"again {SECRET}")
    other.sync()
    if history:
        with pytest.raises(GitError, match="before a purge") as refusal:
            book.sync()
        assert not in_repository(book.path)
        git(book.path, *shlex.split(str(refusal.value).splitlines()[-1])[1:])
    for each in (book, other, clone("fresh")):
        each.sync()
        assert files_holding(each) == []
        assert in_repository(each.path) != history
        assert each.get(login).helpful == 2
