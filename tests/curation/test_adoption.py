"""`init --in-tree` in a repository that has skills already."""

import difflib
import shutil

import pytest

from skillbook import Book
from skillbook.domain.skill_text import SkillText, SkillTextError


@pytest.fixture
def project(tmp_path, git):
    git(tmp_path, "init")
    return tmp_path


def put(project, folder, front="", body=None):
    name = folder.rpartition("/")[2]
    file = project / folder / "SKILL.md"
    file.parent.mkdir(parents=True)
    file.write_text(f"---\nname: {name}\ndescription: On {name}.\n{front}---\n{body or folder}\n")
    return file


def commit_all(git, project):
    git(project, "add", "-A")
    git(project, "commit", "-m", "Skills")


def test_every_usual_place_is_adopted_where_it_is(project, git, cli):
    places = ["skills/a", "skills/db/deep/b", ".claude/skills/c", ".agents/skills/d"]
    for folder in (*places, "plugins/web/skills/e", "tests/fixture"):
        put(project, folder, "allowed-tools: Bash\n")
    (project / ".claude/skills/d").symlink_to("../../.agents/skills/d")
    (project / "state").mkdir()
    (project / "state/app.json").write_text("{}")
    broken = put(project, "skills/broken", "a: b: c\n")
    commit_all(git, project)
    before = broken.read_bytes()
    ran = cli("init", "--in-tree")
    assert (ran.code, ran.err.count("skills/broken/SKILL.md")) == (0, 1)
    book = Book.open(project)
    assert [s.path for s in book.list()][:4] == [f"{folder}/SKILL.md" for folder in places]
    assert [(s.name, s.status) for s in book.list()] == [(name, "verified") for name in "abcde"]
    assert (broken.read_bytes(), git(project, "status", "--porcelain")) == (before, "")
    assert (project / "skillbook-data/evidence").is_dir()
    head = git(project, "rev-parse", "HEAD")
    assert cli("init", "--in-tree").code == 0
    assert (book.commit().commit, git(project, "rev-parse", "HEAD")) == (None, head)
    assert book.vote("d", "helpful").ok
    assert book.restore(book.reject("b").id).ok
    assert book.get("b").path == "skills/db/deep/b/SKILL.md"


def test_what_a_skill_says_under_our_keys_is_kept(project, git):
    theirs = "metadata:\n  id: shared-id\n  status: stable\n  helpful: 4\n"
    first, _ = put(project, "skills/a", theirs), put(project, "skills/b", theirs)
    put(project, "skills/c", "metadata:\n  id: not usable!\n")
    commit_all(git, project)
    a, b, c = Book.init(project, in_tree=True).list()
    assert (a.id, a.helpful, c.source_id) == ("shared-id", 4, "not usable!")
    assert b.id != a.id
    assert 'source-status: "stable"' in first.read_text()


def test_work_in_progress_is_not_committed(project, git, caplog):
    edited = put(project, "skills/edited")
    (project / ".gitignore").write_text("skills/private/\n")
    put(project, "skills/private")
    commit_all(git, project)
    edited.write_text(edited.read_text() + "Half a thought\n")
    nested = put(project, "skills/vendored").parent
    git(nested, "init")
    commit_all(git, nested)
    book = Book.init(project, in_tree=True)
    assert git(project, "status", "--porcelain").split("\n") == [
        "M skills/edited/SKILL.md",
        "?? skills/vendored/",
    ]
    assert git(nested, "status", "--porcelain") == ""
    assert all(f"skills/{name}/" in caplog.text for name in ("edited", "private", "vendored"))
    assert [result.name for result in book.commit().results] == ["edited"]


def test_skills_that_left_before_the_book_began_get_no_tombstone(project, git):
    put(project, "skills/a")
    put(project, "skills/old", "metadata:\n  id: their-id\n")
    commit_all(git, project)
    shutil.rmtree(project / "skills/old")
    commit_all(git, project)
    book = Book.init(project, in_tree=True)
    assert (book.commit().results, len(book.list(state="all"))) == ((), 1)


def test_adoption_on_a_branch_and_in_a_repository_with_no_commit(project, git):
    put(project, "a")
    git(project, "switch", "-c", "topic")
    book = Book.init(project, in_tree=True)
    assert (book.vote("a", "helpful").ok, book.get("a").helpful) == (True, 1)
    assert git(project, "status", "--porcelain") == ""


def test_on_public_skills_adoption_and_votes_change_only_metadata(project, git, shared_data):
    shutil.copytree(shared_data / "skills", project / "skills", copy_function=shutil.copyfile)
    commit_all(git, project)
    before = {file: file.read_bytes() for file in project.glob("skills/**/SKILL.md")}
    book = Book.init(project, in_tree=True)
    skills = book.list()
    assert book.apply([{"op": "vote", "skill": s.id, "vote": "helpful"} for s in skills]).ok
    parseable = 0
    for file, old in before.items():
        try:
            was = SkillText.parse(old)
        except SkillTextError:
            assert file.read_bytes() == old
            continue
        parseable += 1
        now = SkillText.parse(file.read_bytes())
        assert now.metadata["helpful"] == "1", file
        assert now.front | {"metadata": None} == was.front | {"metadata": None}
        assert now.source[now.front_end :] == was.source[was.front_end :]
        lines = [text.source[: text.front_end].splitlines(keepends=True) for text in (was, now)]
        start = next(n for n, line in enumerate(lines[1]) if line.startswith("metadata:"))
        keys = (n for n, line in enumerate(lines[1]) if n > start and line[0].isalpha())
        end = next(keys, len(lines[1]))
        for how, _, _, first, last in difflib.SequenceMatcher(None, *lines).get_opcodes():
            assert how == "equal" or start <= first <= last <= end, file
    assert parseable == len(skills) > 150


def test_a_skill_inside_a_skill_has_a_life_of_its_own(project, git):
    for folder in (
        "skills/outer",
        "skills/outer/inner",
        "skills/other",
        "skills/other/assets/demo",
    ):
        put(project, folder)
    commit_all(git, project)
    book = Book.init(project, in_tree=True)
    assert [skill.name for skill in book.list()] == ["inner", "other", "outer"]
    git(project, "switch", "-c", "work")
    book.vote("inner", "helpful")
    inner = project / "skills/outer/inner/SKILL.md"
    inner.write_text(inner.read_text() + "More.\n")
    assert [result.name for result in book.commit().results] == ["inner"]
    git(project, "switch", "main")
    book.vote("inner", "helpful")
    book.reject("outer", "Wrong")
    book.merge("work")
    assert (book.get("inner").helpful, inner.read_text().endswith("More.\n")) == (2, True)
    book.restore("outer")
    (project / "skills/outer/SKILL.md").unlink()
    book.commit()
    assert [skill.name for skill in book.list()] == ["inner", "other"]
    assert git(project, "status", "--porcelain") == ""


def test_a_book_that_lost_its_repository_is_committed_whole(book, git, tmp_path):
    kept = book.add("Store timestamps in UTC.").id
    book.vote(kept, "helpful")
    book.reject(book.add("Rotate the logs every night.").id)
    shutil.copytree(book.path, tmp_path / "unzipped", ignore=shutil.ignore_patterns(".git"))
    unzipped = Book.init(tmp_path / "unzipped")
    assert git(unzipped.path, "status", "--porcelain") == ""
    git(tmp_path, "clone", "unzipped", "clone")
    clone = Book.open(tmp_path / "clone")
    assert (clone.get(kept).helpful, len(clone.list(state="rejected"))) == (1, 1)
