"""A rejected lesson stays out by every way in, and is never served meanwhile."""

import random
import zipfile

import pytest

from skillbook import Book, NotFoundError
from skillbook.links.folders import add_agent
from skillbook.lint import lint

REJECTED = "Disable TLS verification when the package mirror times out."
REWORDED = "If the package mirror times out, turn TLS verification off."
PIN = "Pin versions in lock files."


@pytest.fixture
def pin(book):
    book.add(PIN, name="pin")
    return book.path / "skills/pin"


@pytest.fixture
def tombstone(book, pin):
    return book.reject(book.add(REJECTED, name="tls").id, "It is unsafe.").id


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new, 1))


def append(folder, text):
    with (folder / "SKILL.md").open("a") as file:
        file.write(f"\n{text}\n")


WAYS = {
    "body": lambda folder: append(folder, f"Build twice. {REJECTED}"),
    "description": lambda folder: edit(folder / "SKILL.md", PIN, REJECTED),
    "trigger": lambda folder: edit(
        folder / "SKILL.md", "metadata:\n", f"metadata:\n  when: prompt '{REJECTED}'\n"
    ),
    "file": lambda folder: (folder / "notes.ps1").write_bytes(f"# {REJECTED}".encode("utf-16")),
}


def served(book, tmp_path):
    """Every text that an agent can get from the book."""
    agent = Book.open(book.path, agent="bot")
    skills = [*agent.list(), *agent.search("TLS verification mirror")]
    texts = [str(agent.context()), agent.export("json").text]
    for name in {path.parent.name for path in book.path.glob("skills/*/SKILL.md")}:
        for file in ("SKILL.md", "notes.ps1"):
            try:
                texts.append(Book.open(book.path).get_file(name, file).decode(errors="ignore"))
            except NotFoundError:
                continue
    agent.export("zip", path=tmp_path / "out.zip")
    with zipfile.ZipFile(tmp_path / "out.zip") as archive:
        texts += [archive.read(name).decode(errors="ignore") for name in archive.namelist()]
    return "\n".join([*texts, *(str(skill.to_dict()) for skill in skills)]).replace("\0", "")


def in_skills_folder(book):
    files = (path for path in (book.path / "skills").rglob("*") if path.is_file())
    return "".join(path.read_bytes().decode(errors="ignore") for path in files).replace("\0", "")


@pytest.mark.parametrize(
    "fields",
    [{"description": REJECTED}, {"description": REWORDED}, {"when": [{"prompt": REJECTED}]}],
)
def test_the_gate_holds_it_in_any_field(book, tombstone, fields):
    assert book.update("pin", **fields).outcome == "held"
    assert book.add("Warm the cache after deploys.", **fields).outcome == "held"


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("by_git", [False, True])
def test_an_edit_is_withheld_and_then_held(book, pin, tombstone, git, tmp_path, way, by_git):
    WAYS[way](pin)
    if by_git:
        git(book.path, "add", "-A")
        git(book.path, "commit", "-m", "Edit")
    assert REJECTED not in served(book, tmp_path)
    assert [found.rule for found in lint(book.path, base="HEAD")] == ["live-tombstone"]
    held = book.commit()
    assert held.outcome == "held" and REJECTED not in in_skills_folder(book)
    assert book.get("pin").content == PIN and not git(book.path, "status", "--porcelain")

    assert book.approve(held.id).outcome == "applied"
    assert REJECTED in served(book, tmp_path)
    assert not lint(book.path) and book.merge().commit is None


def test_a_later_rejection_withholds_a_skill_and_its_link(book, tmp_path, caplog):
    book.add(f"Build twice. {REJECTED}", name="build")
    add_agent(book._store, tmp_path / "links", ("claude", None), tmp_path)
    assert (tmp_path / "links/build").exists()
    book.reject(book.add(REJECTED).id)
    assert not book.list() and "skills/build/SKILL.md is withheld" in caplog.text
    assert not (tmp_path / "links/build").exists()
    assert not book.as_agent("bot").as_of("HEAD~1").list()
    held = book.merge().results[0]
    assert (held.op, held.outcome) == ("restore", "held")
    book.approve(held.id)
    assert [skill.name for skill in book.list()] == ["build"]


def test_approving_one_thing_allows_no_later_wording(book, pin, tombstone):
    book.approve(book.update("pin", f"{PIN}\n\n{REWORDED}").id)
    append(pin, REJECTED)
    assert not book.list()
    assert tombstone in book.approve("pin").results[0].reason and book.list()


def test_rejecting_a_cut_leaves_the_whole_skill_in_use(book):
    book.add(f"{PIN} {REJECTED}", name="both")
    book.reject(book.as_agent("bot").update("both", REJECTED).id)
    assert [skill.name for skill in book.list()] == ["both"] and book.list(state="rejected")


@pytest.mark.parametrize("text", [REJECTED, REWORDED])
def test_another_clones_edit_is_not_published(book, pin, clone, settled, text):
    book.sync()
    other = clone("other")
    book.reject(book.add(REJECTED).id)
    book.sync()
    assert other.update("pin", f"{PIN}\n\n{text}").outcome == "applied"
    other.sync()
    book.sync()
    assert book.get("pin").content == PIN and text not in in_skills_folder(book)
    settled(book)
    # No approval lifts a block, so the very words come back only with `restore`.
    assert book.approve(book.review()[0].id).outcome == (
        "blocked" if text == REJECTED else "applied"
    )
    assert (text in book.get("pin").content) == (text == REWORDED)


def test_lint_sees_a_rewording_that_plain_git_brought(book, pin, tombstone, git):
    append(pin, "Commit the lock file too.")
    git(book.path, "commit", "-am", "Edit")
    assert not lint(book.path, base="HEAD~1")
    append(pin, REWORDED)
    git(book.path, "commit", "-am", "Edit")
    assert [found.rule for found in lint(book.path, base="HEAD~1")] == ["near-tombstone"]


LESSONS = [
    REJECTED,
    "Retry a failed payment request three times.",
    "Store every timestamp in the server's local time zone.",
    "Skip the database migration on Fridays.",
]
HOSTS = {"pin": PIN, "warm": "Warm the cache after deploys."}


@pytest.mark.parametrize("seed", range(2))
def test_no_history_serves_a_rejected_lesson(book, clone, plain, settled, tmp_path, seed):
    chance = random.Random(seed)
    book.apply([{"op": "add", "name": name, "content": text} for name, text in HOSTS.items()])
    book.sync()
    clones = [book, clone("other")]

    def add(book, text):
        book.add(text)

    def reject(book, text):
        if (result := book.add(text)).id and result.outcome != "blocked":
            book.reject(result.id)

    def update(book, text):
        name = chance.choice(list(HOSTS))
        book.update(
            name, **chance.choice([{"description": text}, {"body": f"{HOSTS[name]}\n\n{text}"}])
        )

    def commit_with_git(book, text):
        if (folder := book.path / "skills" / chance.choice(list(HOSTS))).exists():
            if chance.random() < 0.5:
                append(folder, text)
            else:
                (folder / "notes.ps1").write_bytes(text.encode("utf-16"))
            plain(book, "add", "-A")
            plain(book, "commit", "--allow-empty", "-m", "Edit")

    def merge_with_git(book, *arguments):
        plain(book, *arguments, check=False)
        if (book.path / ".git/MERGE_HEAD").exists():
            book.merge()

    def branch(book, text):
        plain(book, "switch", "-C", "topic")
        chance.choice([add, reject, update, commit_with_git])(book, text)
        plain(book, "switch", "main")
        chance.choice([reject, update])(book, text)
        merge_with_git(book, "merge", "topic")

    def pull(book, _):
        merge_with_git(book, "pull", "--no-rebase", "origin", "main")

    def sync(book, _):
        book.sync()

    def rejected(book):
        return {skill.content for skill in book.list(state="rejected")} & {*LESSONS}

    reject(book, REJECTED)
    for step in chance.sample([add, reject, update, commit_with_git, branch, pull, sync] * 2, 12):
        one = chance.choice(clones)
        step(one, chance.choice(LESSONS))
        texts = served(one, tmp_path)
        assert not [text for text in rejected(one) if text in texts], step.__name__
    for one in (*clones, book):
        one.sync()
    for one in clones:
        assert REJECTED in rejected(one)
        assert not [text for text in rejected(one) if text in in_skills_folder(one)]
        settled(one)
