"""What counts as stale, and its new name."""

import pytest

from skillbook import Skill
from skillbook.git.repository import find_repository
from skillbook.stale.checkout import ProjectCheckout
from skillbook.stale.history import history_file
from skillbook.stale.mentions import with_new_names


def found_in(top, text):
    skill = Skill(id="a", name="a", description="", body=text, path="a/SKILL.md")
    return ProjectCheckout(find_repository(top), top, {}).stale_in(skill)


def stale(top, text):
    return {one.name: one.new_name for one in found_in(top, text)}


def test_a_path_is_followed_through_its_renames_however_it_is_written(project):
    project.commit({"docs/api/a.md": "a\n", "docs/api/b.md": "b\n", "app/tui/wrap.rs": "w\n"})
    assert stale(project.top, "Run `scripts/test.sh` on `path/to/file.py`.") == {}
    project.rename("scripts/test.sh", "scripts/check.sh")
    project.rename("scripts/check.sh", "tools/check.sh")
    project.rename("docs/api", "site/reference")
    project.rename("app/tui/wrap.rs", "app/tui/lines.rs")
    for text, fixed in {
        "Run `./scripts/test.sh -x`.": "Run `./tools/check.sh -x`.",
        "First run scripts/test.sh.": "First run tools/check.sh.",
        "Run `.\\scripts\\test.sh`.": "Run `.\\tools\\check.sh`.",
        "See [it](docs/api/a.md#top).": "See [it](site/reference/a.md#top).",
        "The api is in `/docs/api/`.": "The api is in `/site/reference/`.",
        "Format `docs/api/*.md`.": "Format `site/reference/*.md`.",
        "In `tui/`, see wrap.rs:12.": "In `tui/`, see lines.rs:12.",
        "Use `tui/wrap.rs`.": "Use `tui/lines.rs`.",
        "Never edit `scripts/test.sh`.": "Never edit `tools/check.sh`.",
    }.items():
        assert with_new_names(text, found_in(project.top, text)) == fixed


def test_what_only_looks_gone_is_left_alone(project):
    old = ("setup.py", ".env", "src/index.ts", "examples/main.py", "bin/old.sh")
    project.commit({name: f"text of {name}\n" for name in old})
    project.commit({**dict.fromkeys(old), ".gitignore": ".env\n"})
    project.commit({"packages/a/src/index.ts": "a\n", "packages/b/src/index.ts": "b\n"})
    project.rename("scripts/test.sh", "scripts/check.sh")
    for text in (
        "Copy the sample to `.env`.",
        "Each package exports from `src/index.ts`.",
        "Name the entry point `main.py`.",
        "Do not add a `setup.py`.",
        "`setup.py` was removed, so build with uv.",
        "Run `scripts/check.sh`, which replaced `scripts/test.sh`.",
        "See https://example.com/bin/old.sh, `~/bin/old.sh` and `$HOME/bin/old.sh`.",
        "Use uv.\n\n## What goes wrong\n`python setup.py` fails.",
    ):
        assert stale(project.top, text) == {}, text
    assert stale(project.top, "Never push without running bin/old.sh") == {"bin/old.sh": None}


@pytest.mark.parametrize(
    ("file", "source", "commands"),
    [
        (
            "package.json",
            '\ufeff{"scripts": {"NAME": "vitest run", "b": "tsc"}}',
            ["npm run NAME -- -u", "pnpm NAME", "yarn NAME", "CI=1 bun run NAME", "pnpm -r NAME"],
        ),
        ("Makefile", "A := 1\r\nb NAME: c\r\n\tgo test\r\n", ["make NAME", "make b NAME V=1"]),
        ("mk/go.mk", "NAME:\n\tgo test\n", ["make -C . NAME"]),
        ("justfile", "a := 'x'\n@NAME *args='':\n  cargo test\n", ["just NAME -p core"]),
        ("mise.toml", '[tasks.NAME]\nrun = "go test"\n', ["mise run NAME", "mise NAME"]),
        ("pyproject.toml", '[project.scripts]\nNAME = "a:b"\n', ["uv run NAME", "NAME --all"]),
        ("pyproject.toml", '[tool.poe.tasks]\nNAME = "pytest"\n', ["poetry run poe NAME"]),
        ("pyproject.toml", '[tool.hatch.envs.a.scripts]\nNAME = "x"\n', ["hatch run a:NAME"]),
    ],
)
def test_a_renamed_script_is_found_before_and_after_the_commit(project, file, source, commands):
    project.commit({file: source.replace("NAME", "unit")})
    lessons = [f"For a unit of work, run `{command}`." for command in commands]
    assert not any(stale(project.top, text.replace("NAME", "unit")) for text in lessons)
    project.write({file: source.replace("NAME", "test-unit")})
    for _ in ("edited", "committed"):
        for lesson in lessons:
            text = lesson.replace("NAME", "unit")
            fixed = with_new_names(text, found_in(project.top, text))
            assert fixed == lesson.replace("NAME", "test-unit")
        project.commit({"touched": _})


def test_scripts_in_prose_in_packages_and_in_files_that_do_not_parse(project):
    project.commit(
        {
            "Makefile": "sure:\n\tx\nlint-go:\n\ty\ntest-a:\n\tz\n",
            "package.json": {"test": "jest", "lint": "x"},
        }
    )
    project.commit({"api/package.json": {"lint": "x", "seed": "y"}, "mise-tasks/db/up": "up\n"})
    project.commit(
        {"Makefile": "test-%:\n\tz\n", "package.json": {"test:all": "jest", "lint": "x"}}
    )
    project.commit({"api/package.json": {"seed": "y", "other": "z"}})
    project.rename("mise-tasks/db/up", "mise-tasks/db/start")
    assert stale(project.top, "Always make sure that make lint-go passes.") == {"lint-go": None}
    assert stale(project.top, "Run `make test-a`, `npm run lint` and `pnpm seed`.") == {}
    assert stale(project.top, "Run `pnpm -F api lint`.") == {"lint": None}
    assert stale(project.top, "Run `mise run db:up`.") == {"db:up": "db:start"}
    text = "To test, run npm test."
    assert with_new_names(text, found_in(project.top, text)) == "To test, run npm run test:all."
    project.write({"package.json": "<<<<<<< ours\n"})
    assert stale(project.top, text) == {}


def test_the_kept_history_follows_branches_and_survives_damage(project):
    text = "Run `scripts/test.sh`, then `scripts/later.sh`."
    project.git("checkout", "-qb", "next")
    project.commit({"scripts/later.sh": "later\n"})
    project.git("mv", "scripts/test.sh", "scripts/all.sh")
    assert stale(project.top, text) == {"scripts/test.sh": "scripts/all.sh"}
    project.commit({"scripts/later.sh": None})
    history_file(find_repository(project.top)).write_text("[1, {")
    assert stale(project.top, text) == {
        "scripts/test.sh": "scripts/all.sh",
        "scripts/later.sh": None,
    }
    project.git("checkout", "-q", "main")
    assert stale(project.top, text) == {}


def test_a_sparse_checkout_lacks_nothing(project):
    project.commit({"web/package.json": {"dev": "vite"}, "docs/a.md": "a\n"})
    project.git("sparse-checkout", "set", "docs")
    assert not (project.top / "scripts").exists()
    assert stale(project.top, "Run `scripts/test.sh` in `scripts/`, and `pnpm -F web dev`.") == {}
