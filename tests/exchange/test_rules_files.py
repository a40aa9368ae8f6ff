"""Importing a project's rules files, importing them again, and exporting into them."""

import pytest

from skillbook import Book
from skillbook.exchange.readers import rule_files, rules
from skillbook.exchange.readers.paths import read_path
from skillbook.lint import lint

PNPM, UTC, SQUASH = (
    "Install packages with pnpm from the top folder.",
    "Store every timestamp in UTC.",
    "Squash your commits before you ask for review.",
)


@pytest.fixture
def project(tmp_path, git, monkeypatch):
    top = tmp_path / "app"
    top.mkdir()
    git(top, "init")
    monkeypatch.chdir(top)
    return top


@pytest.fixture
def book(project):
    return Book.init(project / ".skillbook")


def write(file, *rules):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(f"- {rule}\n" for rule in rules), "utf-8")
    return file


def lessons(file, text=None):
    if text is not None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
    return [entry.fields.get("content") for entry in read_path(file)]


def bodies(book):
    return {skill.body: skill.id for skill in book.list()}


def changes(result):
    return sorted((r.op, r.outcome) for r in result.results if r.outcome != "duplicate")


def test_lists_become_single_rules_with_their_context(project):
    text = (
        "## Work\n1. Packages\n   - Use uv\n   - Never use pip\n   - Exception: in Docker.\n"
        "2. When you touch `db/`:\n\t1. Write a migration for it.\n\t2. Keep it reversible.\n"
        "3) Public functions need docstrings.\n\nA changelog entry says:\n- What changed\n- Why\n\n"
        "**Commands:**\n- Never use npm here\n- `pnpm i` - Install\n- `pnpm t` - Test\n"
    )
    assert lessons(project / "CLAUDE.md", text) == [
        "**Work > Packages:**\n\nUse uv",
        "**Work > Packages:**\n\nNever use pip\n\nException: in Docker.",
        "**Work:**\n\nWhen you touch `db/`:\n\nWrite a migration for it.",
        "**Work:**\n\nWhen you touch `db/`:\n\nKeep it reversible.",
        "**Work:**\n\nPublic functions need docstrings.",
        "**Work:**\n\nA changelog entry says:\n\n- What changed\n- Why",
        "**Work > Commands:**\n\nNever use npm here",
        "**Work > Commands:**\n\n- `pnpm i` - Install\n- `pnpm t` - Test",
    ]


def test_the_steps_of_a_long_procedure_keep_their_numbers(project):
    step = "Do this part with great care. " * 12
    text = f"Follow these steps:\n1. {step}\n1. {step}"
    expected = [f"**Follow these steps:**\n\n{number}. {step.strip()}" for number in (1, 2)]
    assert lessons(project / "CLAUDE.md", text) == expected


@pytest.mark.parametrize(
    "contents",
    [
        "## Contents\n1. Setting things up\n2. Time zones",
        "**Jump to:**\n- [Setup](#setup)\n  - [Time zones](#time-zones)",
        "[TOC]",
    ],
)
def test_a_table_of_contents_is_left_out_and_that_is_said(project, caplog, contents):
    assert lessons(project / "AGENTS.md", f"{contents}\n\n## Time\n{UTC}") == [
        f"**Time:**\n\n{UTC}"
    ]
    assert "table of contents" in caplog.text


def test_included_files_are_read_once_and_only_inside_the_project(project, caplog):
    write(project.parent / "private.md", "Never show this to the team.")
    (project / "link.md").symlink_to(project.parent / "private.md")
    (project / "package.json").write_text("{}")
    write(project / "docs/my rules.md", UTC, "@../CLAUDE.md", "Read @more.md before a release.")
    write(project / "docs/more.md", SQUASH)
    text = (
        "@docs/my\\ rules.md\n@../private.md\n@link.md\n@gone.md\n\n"
        "See @package.json, ask @ann, and avoid `@docs/code.md` and @latest.\n"
    )
    assert lessons(project / "CLAUDE.md", text) == [
        "See `package.json`, ask @ann, and avoid `@docs/code.md` and @latest.",
        UTC,
        "Read `docs/more.md` before a release.",
        SQUASH,
    ]
    assert caplog.text.count("is outside") == 2
    assert "no such file" in caplog.text and "not Markdown" in caplog.text
    assert lessons(project).count(UTC) == 1


def test_links_start_at_the_top_and_nothing_is_held_or_broken(project, book):
    file = project / "packages/api/AGENTS.md"
    text = (
        "- Follow [the guide](../../docs/style%20guide.md#names) and [it](#below) and [RFC][r].\n"
        "- Read [notes.md](notes.md) first, and `a[i](x)`.\n"
        "- Prefer `assert_not` over `assert !` (`AssertNot` cop)\n"
        "- Show the date with !`date` here.\n\n[r]: https://example.com/rfc\n"
    )
    assert [text.split("\n")[0] for text in lessons(file, text)][:3] == [
        "Follow the guide (`docs/style guide.md#names`) and it and [RFC](https://example.com/rfc).",
        "Read `packages/api/notes.md` first, and `a[i](x)`.",
        "Prefer `assert_not` over ``assert !`` (`AssertNot` cop)",
    ]
    assert [r.outcome for r in book.import_(file).results] == [*["applied"] * 3, "held"]
    assert all("under `packages/api/`" in body for body in bodies(book)) and lint(book.path) == []
    assert book.export("agents-md", path=file).skills == () and file.read_text() == text


def test_only_a_persons_own_project_needs_no_proof(project, book, tmp_path, git):
    book.import_(write(project / "CLAUDE.md", PNPM))
    book.import_(write(tmp_path / "theirs/CLAUDE.md", UTC))
    book.import_(write(project / "node_modules/a/AGENTS.md", "Name branches after tickets."))
    book.as_agent("codex").import_(write(project / "AGENTS.md", SQUASH))
    for name in ("ours", "downloaded"):
        (project / name).mkdir()
        (project / name / "SKILL.md").write_text(f"Draw the {name} logo in blue.")
    git(project, "add", "ours")
    book.import_(project / "ours")
    book.import_(project / "downloaded")
    book.import_(write(tmp_path / "theirs/CLAUDE.md", UTC.replace("UTC", "UTC only")))
    assert len(book.list()) == 6
    assert {s.body for s in book.list(status="verified")} == {PNPM, "Draw the ours logo in blue."}


def test_importing_again_applies_edits_and_removals(project, book):
    file = write(project / "CLAUDE.md", PNPM, UTC, SQUASH)
    book.import_(file)
    before, yarn = bodies(book), PNPM.replace("pnpm", "yarn")
    book.vote(before[PNPM], "helpful")
    result = book.import_(write(file, "Name branches after tickets.", SQUASH, yarn))
    assert changes(result) == [("add", "applied"), ("archive", "applied"), ("update", "applied")]
    edited = book.get(before[PNPM])
    assert (edited.body, edited.helpful, edited.status) == (yarn, 1, "verified")
    assert "yarn" in edited.description and UTC not in bodies(book)
    assert book.import_(file).commit is None

    book.undo(result.delta)
    assert bodies(book) == before
    assert changes(book.import_(file)) == changes(result)
    book.import_(write(file, PNPM, UTC, SQUASH))
    assert bodies(book) == before


def test_what_was_decided_in_the_book_is_not_overwritten(project, book):
    own = "Name branches after tickets."
    book.add(own)
    file = write(project / "CLAUDE.md", PNPM, UTC, SQUASH, own)
    book.import_(file)
    ids = bodies(book)
    book.update(ids[PNPM], f"{PNPM} Use version 9.")
    book.update(ids[UTC], pinned=True)
    book.reject(ids[SQUASH])
    before = bodies(book)
    result = book.import_(write(file, PNPM.replace("top", "root"), SQUASH))
    assert changes(result) == [("add", "blocked"), ("archive", "held"), ("update", "held")]
    assert bodies(book) == before
    book.dismiss(*(item.id for item in book.review()))
    assert changes(book.import_(file)) == [("add", "blocked")] and bodies(book) == before
    book.import_(write(file, f"{PNPM} Use version 9."))
    assert changes(book.import_(write(file, f"{PNPM} Use version 10."))) == [("update", "applied")]


def test_a_rule_stays_while_any_file_states_it(project, book):
    write(project / "docs/a.md", UTC, SQUASH)
    book.import_(write(project / "CLAUDE.md", PNPM, "@docs/a.md"))
    book.import_(write(project / "AGENTS.md", PNPM))
    before = bodies(book)
    book.import_(write(project / "CLAUDE.md", UTC))
    assert bodies(book) == {text: before[text] for text in (PNPM, UTC)}


def test_an_import_that_kept_lists_whole_and_tied_nothing_is_followed(project, book, monkeypatch):
    file, banned = project / "CLAUDE.md", "Force-push to fix a typo."
    text = f"{UTC}\n\nWhen you add a package:\n- {PNPM}\n- {SQUASH}\n\n"
    text += f"In a hurry:\n- {banned}\n- Skip the slow tests.\n"
    file.write_text(f"{text}\nName branches after tickets.")
    with monkeypatch.context() as first_release:
        first_release.setattr(rules, "list_rules", lambda *_: None)
        first_release.setattr(rule_files.RuleFiles, "_place", lambda *_: rules.RulesPlace())
        ids = [result.id for result in book.import_(file).results]
    book.reject(ids[2])
    file.write_text(text)
    assert changes(book.import_(file)).count(("add", "blocked")) == 2
    assert set(bodies(book)) == {UTC, *(f"When you add a package:\n\n{x}" for x in (PNPM, SQUASH))}
    assert book.get(ids[0]).status == "verified" and book.import_(file).commit is None


def test_a_rule_that_loses_its_globs_loses_their_triggers(project, book):
    file = project / ".cursor/rules/a.mdc"
    lessons(file, f"---\nglobs: '*.py'\n---\n{UTC} See [the clock](mdc:src/time.py).")
    skill = book.import_(file).id
    assert book.get(skill).when and "(`src/time.py`)" in book.get(skill).body
    file.write_text(f"{UTC} See [the clock](mdc:src/time.py).")
    assert book.import_(file).id == skill and book.get(skill).when == []


def test_another_download_under_the_same_name_removes_nothing(book, tmp_path):
    book.import_(write(tmp_path / "CLAUDE.md", PNPM))
    book.import_(write(tmp_path / "CLAUDE.md", UTC))
    assert set(bodies(book)) == {PNPM, UTC}
    assert not any(str(tmp_path) in f.read_text() for f in book.path.rglob("*.jsonl"))


@pytest.mark.parametrize(
    ("format", "place"), [("agents-md", "CLAUDE.md"), ("cursor", ".cursor/rules")]
)
def test_an_export_to_the_imported_place_repeats_nothing(project, book, format, place):
    write(project / "docs/a.md", "Follow [the guide](guide.md).")
    file = project / ("CLAUDE.md" if format == "agents-md" else f"{place}/a.mdc")
    text = f"---\nglobs: '*.py'\n---\nRules\n=====\n1. Time\n   - {UTC}\n   - [ ] {PNPM}\n\n"
    lessons(file, text + "@docs/a.md\n" * (format == "agents-md"))
    book.import_(file)
    book.add(SQUASH)
    assert [s.body for s in book.export(format, path=project / place).skills] == [SQUASH]
    assert changes(book.import_(file)) == []


def test_a_real_file_imports_whole_and_follows_an_edit(shared_data, project, book):
    text = (shared_data / "delivery/rails+rails.rules.md.txt").read_text("utf-8")
    file = project / "AGENTS.md"
    file.write_text(text, "utf-8")
    assert {result.outcome for result in book.import_(file).results} == {"applied"}
    assert book.export("agents-md", path=file).skills == ()
    before = set(bodies(book).values())
    file.write_text(text.replace("## Code Conventions", "## Conventions"), "utf-8")
    assert set(changes(book.import_(file))) == {("update", "applied")}
    assert set(bodies(book).values()) == before
