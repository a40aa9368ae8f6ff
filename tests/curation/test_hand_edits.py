"""`skillbook commit`: what people write in the skills folder, with real git."""

import shutil

import pytest

from skillbook import Book
from skillbook.curation.gate.gate import Gate
from skillbook.errors import GitError
from skillbook.lint import lint

JITTER = "Add random jitter to cache TTLs so that keys do not expire together."
SECRET = "ghp_" + "Zx8Qw3Er7Ty1Ui9Op2As6Df4Gh0Jk5Lm3NbV"


def text_of(name, body="Pin every dependency in a lock file.", front=""):
    return f"---\nname: {name}\ndescription: Use it for {name}.\n{front}---\n{body}\n"


def write(book, path, content):
    file = book.path / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def edit(file, old, new):
    assert old.encode() in file.read_bytes()
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))


def outcomes(delta):
    return [(result.op, result.outcome) for result in delta.results]


def review_all(book):
    edit(book.path / "skillbook.toml", 'review = "held"', 'review = "all"')
    assert book.commit().commit


@pytest.fixture(params=["own repository", "in a project, on a branch"])
def anywhere(request, tmp_path, git):
    """A book with the skill `jitter`, which has a script and two helpful votes."""
    if request.param == "own repository":
        return request.getfixturevalue("shelf")
    git(tmp_path, "init")
    book = with_jitter(Book.init(tmp_path / "agents", in_tree=True))
    git(tmp_path, "switch", "-c", "topic")
    return book


@pytest.fixture
def shelf(original, tmp_path):
    return Book.open(shutil.copytree(original.path, tmp_path / "book"))


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return with_jitter(Book.init(tmp_path_factory.mktemp("original")))


def with_jitter(book):
    write(book, "skills/jitter/SKILL.md", text_of("jitter", JITTER))
    write(book, "skills/jitter/scripts/ttl.sh", "echo 60\n").chmod(0o755)
    assert outcomes(book.commit()) == [("add", "applied")]
    book.apply([{"op": "vote", "skill": "jitter", "vote": "helpful"}] * 2)
    return book


@pytest.fixture
def settled(git):
    def check(book):
        assert git(book.path, "status", "--porcelain") == ""
        again = book.commit()
        assert (again.results, again.commit) == ((), None)
        assert [found for found in lint(book.path) if found.severity == "error"] == []

    return check


@pytest.mark.parametrize(
    ("start", "newline"), [("", "\n"), ("", "\r\n"), ("\ufeff", "\r\n"), ("\n", "\n")]
)
def test_a_new_skill_gets_an_id_and_keeps_every_other_byte(book, git, start, newline):
    source = start + text_of("pins", "Pin  it.\t\n\n", "# why\nlicense: 'MIT'\n")
    file = write(book, "skills/pins/SKILL.md", source.replace("\n", newline))
    skill = book.get(book.commit().id)
    ours = (
        f'metadata:\n  id: "{skill.id}"\n  status: "verified"\n  helpful: "0"\n  harmful: "0"\n---'
    )
    expected = source.replace("'MIT'\n---", f"'MIT'\n{ours}").replace("\n", newline)
    assert file.read_bytes() == expected.encode()
    assert git(book.path, "status", "--porcelain") == ""


def test_undo_says_what_it_cannot_take_back(book):
    main = write(book, "skills/pin/SKILL.md", text_of("pin"))
    book.commit()
    edit(main, "name: pin", "license: MIT\nname: pin")
    undone = book.undo(book.commit().delta)
    assert (outcomes(undone), undone.commit) == ([("undo", "blocked")], None)
    edit(main, "MIT", "ISC")
    edit(main, "every", "each")
    undone = book.undo(book.commit().delta)
    assert "license stays" in undone.results[0].reason
    assert "every" in book.get("pin").body


@pytest.mark.parametrize("held", [False, True])
def test_undo_puts_bundled_files_back(book, git, held):
    def files():
        return {name: book.get_file("pin", name) for name in book.get("pin").files}

    main = write(book, "skills/pin/SKILL.md", text_of("pin"))
    write(book, "skills/pin/notes.md", "one")
    gone = write(book, "skills/pin/run.sh", "true")
    book.commit()
    before = files()
    gone.unlink()
    write(book, "skills/pin/notes.md", "two")
    write(book, "skills/pin/docs/new.md", "new")
    if held:
        edit(main, "every", "@notes.md and every")
    done = book.commit()
    done = book.approve(done.id) if held else done
    after = files()
    undone = book.undo(done.delta)
    assert (files(), len(book.review())) == (before, held) and before != after
    book.undo(undone.delta)
    assert (files(), git(book.path, "status", "--porcelain")) == (after, "")
    write(book, "skills/pin/notes.md", "three")
    third = book.commit()
    write(book, "skills/pin/notes.md", "four")
    book.commit()
    assert "changed again since" in book.undo(third.delta).results[0].reason


def test_an_edit_keeps_its_id_and_votes_and_can_be_undone(anywhere, settled):
    before = anywhere.get("jitter")
    edit(anywhere.path / before.path, "random jitter", "10% random jitter")
    done = anywhere.commit()
    after = anywhere.get(before.id)
    assert (outcomes(done), after.helpful) == ([("update", "applied")], 2)
    assert "10%" in after.body
    settled(anywhere)
    anywhere.undo(done.delta)
    assert anywhere.get(before.id).body == before.body


def test_an_edited_counter_becomes_a_record_once(anywhere, settled):
    file = anywhere.path / "skills/jitter/SKILL.md"
    edit(file, 'helpful: "2"', "helpful: 7")
    assert anywhere.commit().results[0].reason == "the book recorded helpful +5"
    file.write_bytes(file.read_bytes().replace(b'helpful: "2"', b'helpful: "7"'))
    anywhere.commit()
    anywhere.vote("jitter", "helpful")
    assert anywhere.get("jitter").helpful == 8
    settled(anywhere)


def test_a_vote_cast_during_an_edit_is_not_lost(shelf, settled):
    edit(shelf.path / "skills/jitter/SKILL.md", 'helpful: "2"', 'helpful: "10"')
    shelf.vote("jitter", "helpful")
    shelf.commit()
    assert shelf.get("jitter").helpful == 11
    settled(shelf)


def test_an_editor_that_was_open_during_a_vote_does_not_take_it_back(shelf, settled):
    file = shelf.path / "skills/jitter/SKILL.md"
    loaded = file.read_bytes()
    shelf.vote("jitter", "helpful")
    file.write_bytes(loaded + b"Ten percent is enough.\n")
    assert "out of date" in shelf.commit().results[0].reason
    assert shelf.get("jitter").helpful == 3
    edit(file, 'helpful: "3"', 'helpful: "1"')
    shelf.commit()
    assert shelf.get("jitter").helpful == 1
    settled(shelf)


def test_mending_a_drifted_counter_records_nothing(shelf, git, settled):
    edit(shelf.path / "skills/jitter/SKILL.md", 'helpful: "2"', 'helpful: "99"')
    git(shelf.path, "commit", "-am", "Inflate")
    assert lint(shelf.path, fix=True) == []
    shelf.commit()
    assert shelf.get("jitter").helpful == 2
    settled(shelf)


@pytest.mark.parametrize("line", ['  helpful: "lots"\n', ""])
def test_a_counter_that_is_no_number_is_put_back(shelf, settled, line):
    edit(shelf.path / "skills/jitter/SKILL.md", '  helpful: "2"\n', line)
    shelf.commit()
    assert shelf.get("jitter").helpful == 2
    settled(shelf)


def test_an_agent_cannot_set_counters_or_rewrite_a_persons_skill(shelf, settled):
    file, agent = shelf.path / "skills/jitter/SKILL.md", shelf.as_agent("qa")
    edit(file, 'helpful: "2"', 'helpful: "50"')
    assert "only votes" in agent.commit().results[0].reason
    edit(file, "random jitter", "no jitter")
    assert agent.commit().outcome == "held"
    assert (shelf.get("jitter").helpful, shelf.get("jitter").body) == (2, JITTER)
    settled(shelf)


@pytest.mark.parametrize("keeps_id", [True, False])
def test_a_rename_is_no_deletion(anywhere, settled, keeps_id):
    before = anywhere.get("jitter")
    (anywhere.path / "skills/cache").mkdir()
    folder = (anywhere.path / "skills/jitter").rename(anywhere.path / "skills/cache/spread")
    edit(folder / "SKILL.md", "name: jitter", "name: spread")
    if not keeps_id:
        write(anywhere, "skills/cache/spread/SKILL.md", text_of("spread", JITTER))
    assert outcomes(anywhere.commit()) == [("update", "applied")]
    after = anywhere.get("spread")
    assert (after.id, after.helpful, after.files) == (before.id, 2, ("scripts/ttl.sh",))
    assert anywhere.list(state="rejected") == []
    settled(anywhere)


@pytest.mark.parametrize("by_git", [False, True])
def test_a_copied_folder_is_a_new_skill_and_the_original_keeps_its_id(shelf, git, settled, by_git):
    original = shelf.get("jitter")
    file = shutil.copytree(shelf.path / "skills/jitter", shelf.path / "skills/a-copy") / "SKILL.md"
    assert outcomes(shelf.commit()) == [("add", "duplicate")]
    edit(file, "name: jitter", "name: a-copy")
    edit(file, JITTER, "Run migrations inside one transaction.")
    if by_git:
        git(shelf.path, "add", "-A")
        git(shelf.path, "commit", "-m", "Copy")
    assert outcomes(shelf.commit()) == [("add", "applied")]
    copy = shelf.get("a-copy")
    assert (copy.id == original.id, copy.helpful, shelf.get("jitter")) == (False, 0, original)
    settled(shelf)


@pytest.mark.parametrize("by_git", [False, True])
def test_a_file_that_is_overwritten_without_its_id_gets_it_back(shelf, git, settled, by_git):
    skill_id = shelf.get("jitter").id
    write(shelf, "skills/jitter/SKILL.md", text_of("jitter", "Spread expiry over a minute."))
    if by_git:
        git(shelf.path, "commit", "-am", "Take the vendor's new version")
    assert outcomes(shelf.commit()) == [("update", "applied")]
    assert (shelf.get("jitter").id, shelf.get("jitter").helpful) == (skill_id, 2)
    settled(shelf)


def test_bundled_files_are_taken_and_an_editors_litter_is_not(shelf, git):
    write(shelf, "skills/jitter/chart.png", b"\x89PNG\0\xff")
    (shelf.path / "skills/jitter/scripts/ttl.sh").unlink()
    litter = ("SKILL.md~", ".SKILL.md.swp", "#SKILL.md#", "4913", "SKILL.md___jb_tmp___")
    for name in litter:
        write(shelf, f"skills/jitter/{name}", "x")
    assert outcomes(shelf.commit()) == [("update", "applied")]
    assert git(shelf.path, "ls-files", "skills/jitter").split() == [
        "skills/jitter/SKILL.md",
        "skills/jitter/chart.png",
    ]
    assert shelf.commit().results == ()


@pytest.mark.parametrize("name", ["SKILL.md", "notes.txt"])
def test_a_secret_is_left_uncommitted_and_the_rest_goes_in(shelf, git, name):
    with (shelf.path / "skills/jitter" / name).open("a") as file:
        file.write(f"Use the token {SECRET}.\n")
    write(shelf, "skills/pins/SKILL.md", text_of("pins"))
    done = shelf.commit()
    assert outcomes(done) == [("update", "blocked"), ("add", "applied")]
    assert SECRET not in git(shelf.path, "log", "-p") + str(done.to_dict())
    assert SECRET in (shelf.path / "skills/jitter" / name).read_text()


@pytest.mark.parametrize("content", [b"", b"---\nname: jitter\ndescr", b"\xff\xfe", "no body"])
def test_a_half_saved_file_is_reported_and_left_alone(shelf, content):
    file = shelf.path / "skills/jitter/SKILL.md"
    content = file.read_bytes().replace(JITTER.encode(), b"") if content == "no body" else content
    file.write_bytes(content)
    done = shelf.commit()
    assert (outcomes(done), done.commit) == ([("commit", "invalid")], None)
    assert "skills/jitter/SKILL.md" in done.results[0].reason
    assert file.read_bytes() == content


def test_a_save_during_the_check_is_not_overwritten(shelf, monkeypatch):
    file, judge = shelf.path / "skills/jitter/SKILL.md", Gate.judge

    def judge_slowly(*arguments, **options):
        edit(file, "first", "second")
        return judge(*arguments, **options)

    edit(file, "random", "first")
    monkeypatch.setattr(Gate, "judge", judge_slowly)
    assert shelf.commit().commit is None
    assert "second" in file.read_text()


def test_a_rejected_lesson_does_not_come_back_by_hand(shelf, git):
    saved = (shelf.path / "skills/jitter/SKILL.md").read_bytes()
    tombstone = shelf.reject("jitter", "Hides bugs.").id
    write(shelf, "skills/again/SKILL.md", text_of("again", JITTER))
    write(shelf, "skills/jitter/SKILL.md", saved)
    assert [(r.outcome, r.id) for r in shelf.commit().results] == [("blocked", tombstone)] * 2
    assert shelf.list() == []
    shutil.rmtree(shelf.path / "skills/jitter")
    git(shelf.path, "add", "-A")
    git(shelf.path, "commit", "-m", "Go around the gate")
    assert shelf.commit().outcome == "blocked"
    assert not (shelf.path / "skills/again").exists()


def test_with_review_all_nothing_takes_effect_before_approval(anywhere, settled):
    review_all(anywhere)
    new = write(anywhere, "skills/pins/SKILL.md", text_of("pins").replace("\n", "\r\n"))
    script = write(anywhere, "skills/pins/run.sh", "pip freeze\n")
    script.chmod(0o755)
    edit(anywhere.path / "skills/jitter/SKILL.md", "random", "10%")
    write(anywhere, "skills/jitter/scripts/ttl.sh", "echo 90\n")
    held = anywhere.commit()
    assert outcomes(held) == [("update", "held"), ("add", "held")]
    assert [skill.body for skill in anywhere.list()] == [JITTER]
    assert anywhere.get_file("jitter", "scripts/ttl.sh") == b"echo 60\n"
    assert not new.parent.exists()
    settled(anywhere)
    assert anywhere.approve(*(result.id for result in held.results)).ok
    assert "10%" in anywhere.get("jitter").body
    assert anywhere.get_file("jitter", "scripts/ttl.sh") == b"echo 90\n"
    assert new.read_bytes().count(b"\n") == new.read_bytes().count(b"\r\n")
    assert script.stat().st_mode & 0o100
    settled(anywhere)


def test_a_held_rename_waits_whole(shelf, settled):
    review_all(shelf)
    folder = (shelf.path / "skills/jitter").rename(shelf.path / "skills/spread")
    edit(folder / "SKILL.md", "name: jitter", "name: spread")
    held = shelf.commit()
    assert (held.outcome, shelf.get("jitter").files) == ("held", ("scripts/ttl.sh",))
    settled(shelf)
    shelf.approve(held.id)
    assert (shelf.get("spread").files, shelf.get("spread").helpful) == (("scripts/ttl.sh",), 2)
    settled(shelf)


def test_a_checkout_with_crlf_is_no_edit_of_the_text(shelf, git):
    review_all(shelf)
    git(shelf.path, "config", "core.autocrlf", "true")
    file = shelf.path / "skills/jitter/SKILL.md"
    edit(file, "\n", "\r\n")
    edit(file, 'helpful: "2"', 'helpful: "3"')
    assert outcomes(shelf.commit()) == [("update", "applied")]
    assert b'helpful: "3"\r\n' in file.read_bytes()


def test_a_staged_squash_merge_is_no_hand_edit(book, git):
    git(book.path, "switch", "-c", "topic")
    book.add(JITTER)
    git(book.path, "switch", "main")
    git(book.path, "merge", "--squash", "topic")
    with pytest.raises(GitError, match="squash merge"):
        book.commit()


def test_work_outside_the_book_stays_as_it_was(tmp_path, git, caplog):
    git(tmp_path, "init")
    book = Book.init(tmp_path, in_tree=True)
    write(book, "app.py", "print()\n")
    write(book, ".gitignore", "skills/mine/\n")
    git(tmp_path, "add", "app.py")
    for name in ("pins", "mine"):
        write(book, f"skills/{name}/SKILL.md", text_of(name, f"About {name}."))
    write(book, "skills/loose.md", "Not a skill.")
    assert book.commit(dry_run=True).commit is None
    assert [result.name for result in book.commit().results] == ["pins"]
    assert git(tmp_path, "status", "--porcelain").splitlines() == [
        "A  app.py",
        "?? .gitignore",
        "?? skills/loose.md",
    ]
    assert "skills/mine/SKILL.md is left alone" in caplog.text
    assert "skills/loose.md is not committed" in caplog.text
