import random

import pytest

from skillbook.text.shell import parse_commands


def runs(line, words):
    return any(command.runs(words) for command in parse_commands(line))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("cd x && A=1 uv run --frozen go test ./... | tail", "go test"),
        ("uv run --with ruff --frozen pytest", "uv run"),
        ("uv --project api run --python 3.12 python -X dev -m pytest -x", "pytest"),
        ("timeout -s KILL 30 env A=1 nice -n 5 cargo +nightly test", "cargo test"),
        ("pnpm --filter api test", "pnpm test"),
        ("pnpm -F api exec vitest run", "vitest run"),
        ("yarn workspace api build", "yarn build"),
        ("mise exec go@1.25 -- go vet", "go vet"),
        ("mise run --jobs 2 lint", "mise run lint"),
        ("docker compose -f dev.yml up -d", "docker compose up"),
        ("/usr/bin/git -C /p --no-pager push", "git push"),
        (r"C:\Git\git.exe push", "git push"),
        ("bash -lc 'cd x; npm ci'", "npm ci"),
        ('echo "at $(git rev-parse HEAD)"', "git rev-parse"),
        ("for f in a b; do if true; then rm $f; fi; done", "rm"),
        ("cat <<EOF | kubectl apply -f -\nkind: Pod\nEOF", "kubectl apply"),
        ("ls\r\n\\rm x\r\n", "rm x"),
        ("ls | xargs -n 1 rm", "rm"),
        ("git 2>/dev/null push", "git push"),
    ],
)
def test_a_command_is_found_wherever_it_runs(line, words):
    assert runs(line, words)


@pytest.mark.parametrize(
    "line",
    [
        "grep -r 'go test' .",
        "echo go test",
        "git commit -m 'Run it; go test'",
        "git commit -m \"$(cat <<'EOF'\nFix\n\ngo test passes\nEOF\n)\"",
        "cat > notes <<EOF\ngo test\nEOF",
        "ls # && go test",
        "check() { go test; }",
        "go testify",
        "command -v go test",
        "",
    ],
)
def test_words_that_are_only_text_run_nothing(line):
    assert not runs(line, "go test")


def test_a_line_is_taken_apart():
    cd, test, tail = parse_commands('cd x && A="a b" go test "./a b" 2>&1 | tail -5 > out')
    assert (cd.then, test.then, tail.then) == ("&&", "|", ";")
    assert (test.env, test.words) == (("A=a b",), ("go", "test", "./a b"))
    assert (test.writes_to, tail.writes_to) == ((), ("out",))


def test_a_substitution_comes_before_the_command_that_uses_it():
    commands = parse_commands("export A=$(pwd) && ls")
    assert [(c.words[0], c.substituted) for c in commands] == [
        ("pwd", True),
        ("export", False),
        ("ls", False),
    ]


def test_a_very_long_chain_is_read():
    assert len(parse_commands(" && ".join(["ls"] * 3000))) == 3000


def test_any_text_gives_commands_with_a_program():
    pieces = [*"'\"`\\\n;|&<>(){}$#= \0\ud800é", "uv run ", "sh -c ", "env ", "<<E", "git ", "''"]
    chance = random.Random(1)
    for _ in range(1000):
        for command in parse_commands("".join(chance.choices(pieces, k=12))):
            assert command.plain
