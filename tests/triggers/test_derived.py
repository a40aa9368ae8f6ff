import pytest

from skillbook.triggers.call import ToolCall
from skillbook.triggers.derived import derived_triggers
from skillbook.triggers.picking import Candidate, pick


def shell(line, output="", failed=None):
    return ToolCall("Bash", {"command": line}, output, failed)


def write(path, text=""):
    return ToolCall("Write", {"file_path": path, "content": text})


@pytest.mark.parametrize(
    ("lesson", "relevant", "unrelated"),
    [
        ("Never run pip install.", shell("pip install requests"), shell("pip list")),
        ("Use pnpm here.", shell("npm install"), shell("pnpm install")),
        ("Never use `git push --force`.", shell("git push origin --force"), shell("git push")),
        ("Test with `uv run --frozen pytest`.", shell("python -m pytest"), shell("uv run mypy")),
        ("Build with `npm run build:web`.", shell("npm run build:web"), shell("npm run dev")),
        ("Do not pass `--no-verify`.", shell("git commit --no-verify"), shell("git commit")),
        ("Always pass `--frozen` to `uv sync`.", shell("uv sync"), shell("uv sync --frozen")),
        ("Run `go test` with `-race`.", shell("go test ./..."), shell("go test -race ./...")),
        ("Keep commit messages short.", shell("git commit -m x"), shell("git status")),
        ("Release with `./scripts/ship.sh`.", shell("sh scripts/ship.sh"), shell("sh other.sh")),
        ("Never edit `gen/api/`.", write("web/gen/api/a.ts"), write("web/api/a.ts")),
        ("Leave schema.sql alone.", write("db/schema.sql"), write("db/seed.sql")),
        ("Avoid `.unwrap()`.", write("a.rs", "x.unwrap()"), write("a.rs", "x.unwrap_or(1)")),
        ("Avoid `# noqa` comments.", write("a.py", "x  # noqa: E501"), write("a.py", "# note")),
        ("Never write `except Exception:`.", write("a.py", "except Exception as e:"), write("a")),
        ("Edit `a.toml`; see `b.md`.", write("a.toml"), write("b.md")),
        ("Never use `any`.", write("a.ts", "x: any"), write("a.ts", "company")),
        (
            "On `ImportError: No module named 'x'`, activate the environment.",
            shell("x | tail", "ImportError: No module named 'y'", False),
            shell("x", "ValueError: no", True),
        ),
        (
            "Replace `time.Sleep` with a wait for the condition.",
            shell("lint", "a.go:1: time.Sleep is forbidden", True),
            shell("cat a.go", "time.Sleep(1)", False),
        ),
    ],
)
def test_a_lesson_without_triggers_gets_what_its_text_shows(lesson, relevant, unrelated):
    skills = [Candidate("a", list(derived_triggers(lesson)), own=False)]
    assert pick(skills, relevant)
    assert not pick(skills, unrelated)


def test_general_advice_gets_none():
    assert derived_triggers("Go slowly, make a plan and/or just ask. Use `git` with care.") == ()


def test_stops_come_first_and_only_three_are_picked():
    broad, exact = [{"command": "go"}], [{"command": "go test", "without": "-race"}]
    skills = [
        Candidate("derived", exact, own=False, stop=True, worth=1),
        Candidate("broad", broad, own=True, worth=1),
        Candidate("exact", exact, own=True),
        Candidate("stop", broad, own=True, stop=True),
    ]
    picked = [(firing.id, firing.stops) for firing in pick(skills, shell("go test"))]
    assert picked == [("stop", True), ("exact", False), ("broad", False)]
    assert not pick(skills[:1], shell("go test"))[0].stops
    assert not any(firing.stops for firing in pick(skills, shell("go test", "ok", False)))
