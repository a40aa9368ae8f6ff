"""A field that is tidied or quoted on its way to the file is searched as it was typed."""

import pytest

from skillbook.lint import lint

VALUE = "xk29vq7rtz41"
LESSON = "Warm the cache after deploys."


@pytest.mark.parametrize(
    "fields",
    [
        {"section": f"DB_PASS={VALUE}"},
        {"title": f"DB_PASS={VALUE}"},
        {"tags": [f"mysql -u root -p{VALUE}"]},
        {"tags": f'password="{VALUE}"'},
        {"owner": f'password="{VALUE}"', "scope": "agent-private"},
        {"namespace": f"DB_PASS={VALUE}"},
        {"source_id": f'password="{VALUE}"'},
        {"when": [{"command": f"sshpass -p '{VALUE}' ssh"}]},
        {"mistakes": [f"DB_PASS={VALUE}"]},
        {"runs": [{"key": "k", "quote": f"DB_PASS={VALUE}"}]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_no_field_takes_a_secret_into_git(book, git, fields):
    assert book.add(LESSON, **fields).outcome in ("blocked", "applied")
    assert VALUE not in git(book.path, "log", "-p")


def test_nor_does_an_update_or_an_import(book, git, tmp_path):
    assert book.update(book.add(LESSON).id, section=f"DB_PASS={VALUE}").outcome == "blocked"
    (tmp_path / "AGENTS.md").write_text(
        f"## Git\n- Sign commits.\n## DB_PASS={VALUE}\n- Use UTC.\n"
    )
    (folder := tmp_path / "one").mkdir()
    (folder / "SKILL.md").write_text(f"---\nname: DB_PASS={VALUE}\ndescription: Go.\n---\nBuild.\n")
    assert [r.outcome for r in book.import_(tmp_path / "AGENTS.md").results] == [
        "applied",
        "blocked",
    ]
    book.import_(folder)
    assert VALUE not in git(book.path, "log", "-p")


def test_lint_finds_a_secret_in_a_utf_16_file(book):
    book.add(LESSON, name="warm")
    script = f"# Log in to the database.\r\nDB_PASS={VALUE}\r\n"
    (book.path / "skills/warm/run.ps1").write_bytes(script.encode("utf-16"))
    assert [(found.rule, found.line) for found in lint(book.path)] == [("secret", 2)]
