import pytest

from skillbook.domain.run import Step
from skillbook.learning.builtin.failures import has_failed, is_mistake
from tests.learning.builtin.scenes import EDIT, ran, refused, replay, session

NO_SHOP = (
    "ERROR collecting tests/test_a.py\nE   ModuleNotFoundError: No module named 'shop'\n"
    "1 error in 0.12s"
)
NO_DATABASE = "tests/conftest.py:4: in <module>\nE   KeyError: 'DATABASE_URL'\n1 error in 0.1s"
NO_FILES = "package x.io/shop/e2e: build constraints exclude all Go files in /p/e2e\nFAIL\tx.io/e2e"
PEERS = "npm error code ERESOLVE\nnpm error ERESOLVE unable to resolve dependency tree"
NO_FEATURE = (
    "error: target `api` in package `shop` requires the features: `server`\n"
    'Consider enabling them by passing, e.g., `--features="server"`'
)
NO_PLATFORM = "docker: no matching manifest for linux/arm64/v8 in the manifest list entries."


def call(tool, result, failed=False, **arguments):
    return Step("tool", tool=tool, arguments=arguments, result=result, failed=failed)


def twice(*steps):
    return replay(session(*steps), session(*steps, task="Another job."))


CURES = {
    "Do not start a command with `timeout`.": [
        refused("timeout 30 npm test", "(eval):1: command not found: timeout"),
        ran("npm test", "3 passed"),
    ],
    "Use `gtimeout` instead of `timeout`, which is not installed.": [
        refused("timeout 30 ./serve", "(eval):1: command not found: timeout"),
        ran("gtimeout 30 ./serve"),
    ],
    "do not pass `--timeout`": [
        refused(
            "pytest --timeout=9",
            "ERROR: usage: pytest\npytest: error: unrecognized arguments: --timeout=9",
        ),
        ran("pytest", "3 passed"),
    ],
    "Use `uv run --frozen pytest` instead of `pytest`, which is not on the PATH.": [
        refused("cd api && pytest -q", "(eval):1: command not found: pytest"),
        ran("cd api && uv run --frozen pytest -q", "3 passed"),
    ],
    "Use `python3` instead of `python`, which is not installed.": [
        ran("python tools/gen.py 2>&1 | tail -5", "/bin/bash: line 1: python: command not found"),
        ran("python3 tools/gen.py 2>&1 | tail -5", "done"),
    ],
    "set `PYTHONPATH=src`": [
        ran("timeout 60 uv run --frozen pytest 2>&1 | tail", NO_SHOP),
        refused("PYTHONPATH=src uv run --frozen pytest", "1 failed, 2 passed"),
    ],
    "`uv run --extra dev` instead of `uv run`": [
        refused("uv run pytest", NO_SHOP),
        ran("uv run --extra dev pytest", "2 passed"),
    ],
    "pass `-tags e2e`": [
        refused("go vet ./cmd && go test ./e2e", NO_FILES),
        ran("go vet ./cmd && go test -tags e2e ./e2e", "ok  x.io/e2e"),
    ],
    "When `npm ci` fails with `ERESOLVE unable to resolve dependency tree`, pass `--legacy-": [
        refused("npm ci && npm test", PEERS),
        ran("npm ci --legacy-peer-deps && npm test", "4 passing"),
    ],
    "Use `pnpm test:unit` instead of `pnpm test`.": [
        refused("pnpm --filter api test", " ERR_PNPM_NO_SCRIPT  Missing script: test"),
        ran("pnpm --filter api test:unit", "4 passed"),
    ],
    "Use `mise run check` instead of `mise run lint`.": [
        refused("mise run lint", "mise ERROR no task lint found"),
        ran("mise tasks", "check\ntest"),
        ran("mise run check"),
    ],
    "Use `docker compose` instead of `docker-compose`": [
        refused("docker-compose up -d db", "sh: 1: docker-compose: not found"),
        ran("docker compose up -d db"),
    ],
    "pass `--platform linux/amd64`": [
        refused("docker run --rm mysql:5.7", NO_PLATFORM),
        ran("docker run --rm --platform linux/amd64 mysql:5.7"),
    ],
    "Use `-E` instead of `-P` with `grep`.": [
        ran("grep -P 'a+' notes | head", "grep: invalid option -- P\nusage: grep [-abc]"),
        ran("grep -E 'a+' notes | head", "aa"),
    ],
    "run `pnpm -r build` and try again": [
        refused("pnpm --filter web test", "Error: Cannot find module '@shop/core/dist/index.js'"),
        ran("pnpm -r build"),
        ran("pnpm --filter web test", "4 passed"),
    ],
    "ask for `.../v2/orders/<id>` instead of `.../v2/order/<id>`": [
        refused(
            "curl -f localhost:80/v2/order/71", "curl: (22) The requested URL returned error: 404"
        ),
        ran("curl -f localhost:80/v2/orders/71", "{}"),
    ],
}
NAMED_CURES = {
    "pass `--features server`": [
        refused("cargo run --bin api", NO_FEATURE),
        ran("cargo run --bin api --features server"),
    ],
    "set `DATABASE_URL=<url>`": [
        refused("poetry run pytest", NO_DATABASE),
        ran("DATABASE_URL=postgres://bob:hunter2@db/x poetry run pytest", "2 passed"),
    ],
    "Run `npx prisma generate` before": [
        refused(
            "npx tsx seed.ts", 'Error: client did not initialize. Please run "prisma generate".'
        ),
        ran("npx prisma generate"),
        ran("npx tsx seed.ts"),
    ],
    "run `bin/rails db:migrate": [
        refused(
            "python3 check.py --all", "error: migrations are pending. Run bin/rails db:migrate"
        ),
        ran("bin/rails db:migrate"),
        ran("python3 check.py --all"),
    ],
    "Give `parent` as a UUID": [
        call("mcp__tracker__add", "parent must be a uuid", True, parent="T-5"),
        call("mcp__tracker__add", "ok", parent="01234567-89ab-cdef-0123-456789abcdef"),
    ],
}
NOISE = {
    "a script that does another job": [
        refused("npm run lint", 'npm error Missing script: "lint"'),
        ran("npm run build"),
    ],
    "a status that reads like an error": [ran("cd /p && git status", "no changes added to commit")],
    "lint, then a stash": [
        refused("mise run lint", "[lint] a/b.go:3:1: x must not be called. use y (noctx)"),
        ran("git stash && mise run lint"),
    ],
    "a formatter's diff": [
        refused("gofmt -d a.go", "diff a.go.orig a.go\n@@ -1 +1 @@\n-x := errors.New()"),
        ran("gofmt -w a.go"),
    ],
    "a check that is told to fix": [
        refused("npx prettier --check .", "[warn] a.ts\n[warn] Code style issues found."),
        ran("npx prettier --write ."),
    ],
    "a linter's own advice": [
        refused(
            "uv run ruff check .", "F401 unused\n --> a.py:1:8\n1 fixable with the `--fix` option."
        ),
        ran("uv run ruff check . --fix"),
    ],
    "a compiler's advice": [
        refused("cargo clippy", "error: use `is_empty` instead\n  --> src/a.rs:4:5"),
        EDIT,
        ran("cargo clippy --all-targets"),
    ],
    "fewer tests": [
        refused("npx jest", "Error: the total is not right"),
        ran("npx jest -t cart", "1 passed"),
    ],
    "a retry whose error is filtered out": [
        refused("make docs", "error: cannot find the theme"),
        ran("make docs --keep-going | grep -c warning", "0"),
    ],
    "a remote that has moved on": [
        refused("git push", "error: failed to push\nhint: Updates were rejected. Use 'git pull'."),
        ran("git pull --rebase && git push"),
    ],
    "a busy port": [
        refused("npm run dev", "Error: listen EADDRINUSE: address already in use :::3000"),
        ran("PORT=3001 npm run dev"),
    ],
    "a full disk": [
        refused("docker build .", "error: no space left on device"),
        ran("docker build . --no-cache"),
    ],
    "an unrelated command in between": [
        refused("terraform plan", "Error: cannot read the state"),
        ran("git fetch"),
        ran("terraform plan"),
    ],
    "a trial build": [
        refused("/tmp/app ls", "error: unknown command 'ls', use 'list'"),
        ran("/tmp/app list"),
    ],
    "an error with no cure": [refused("deploy web", "error: you must pass --ticket")],
    "a module that was not written yet": [
        refused("pytest", NO_SHOP),
        EDIT,
        ran("pytest -x", "1 passed"),
    ],
    "the agent's own tools": [
        call("Edit", "File has not been read yet. Read it first.", True, file_path="a"),
        call("Read", "text", file_path="a"),
        call("Edit", "ok", file_path="a"),
    ],
}


@pytest.mark.parametrize("advice", CURES)
def test_a_cure_waits_for_a_second_session(advice):
    [first], [second] = twice(*CURES[advice])
    assert advice in first.lesson.content
    assert (first.waits, second.waits) == (True, False)
    assert first.signatures == second.signatures
    assert len(first.name.split("-")) <= 5


@pytest.mark.parametrize("advice", NAMED_CURES)
def test_a_cure_that_the_error_names_goes_live_at_once(advice):
    [[finding]] = replay(session(*NAMED_CURES[advice]))
    assert advice.lower() in finding.lesson.content.lower()
    assert not finding.waits
    assert "hunter2" not in repr(finding)


@pytest.mark.parametrize("name", NOISE)
def test_noise_teaches_nothing_in_any_number_of_sessions(name):
    assert twice(*NOISE[name]) == [[], []]


def test_a_mistake_that_an_earlier_session_left_uncured_goes_live_with_its_cure():
    failure, cure = CURES["pass `-tags e2e`"]
    [], [finding] = replay(session(failure), session(failure, cure))
    assert not finding.waits


def test_a_typo_waits_although_the_error_names_the_right_word():
    typo = refused("cargo tset", "error: no such command: `tset`\n\nDid you mean `test`?")
    [[finding]] = replay(session(typo, ran("cargo test")))
    assert finding.waits


def test_a_sessions_outcome_changes_no_lesson():
    steps = [
        call("mcp__crm__get", "customer not found", True, customer="acme"),
        call("mcp__crm__list", "acme-corp"),
        call("mcp__crm__get", "ok", customer="acme-corp"),
    ]
    [[failed]], [[unknown]] = (replay(session(*steps, status=s)) for s in ("failed", "unknown"))
    assert failed == unknown


@pytest.mark.parametrize(
    ("steps", "when"),
    [
        (
            [refused("gh pr diff 7 --stat", "unknown flag: --stat"), ran("gh pr diff 7")],
            [{"command": "gh pr diff", "with": "--stat"}],
        ),
        (
            [refused("ops restart web", "error: pass --drain"), ran("ops restart web --drain")],
            [{"command": "ops restart", "without": "--drain"}],
        ),
        (
            CURES["Use `uv run --frozen pytest` instead of `pytest`, which is not on the PATH."],
            [{"command": "pytest", "without": "uv"}],
        ),
        # Only some packages need the tag, so the command is no trigger.
        (CURES["pass `-tags e2e`"], [{"error": "build constraints exclude all Go files in"}]),
        ([refused("ops up", "error: bad request"), ran("ops up --wait")], []),
    ],
)
def test_a_trigger_is_given_only_where_it_is_precise(steps, when):
    [[finding]] = replay(session(*steps))
    assert list(finding.when) == when
    assert finding.description == finding.lesson.content.replace("<path>", "PATH")


@pytest.mark.parametrize(
    ("step", "failed", "mistake"),
    [
        (ran("cargo test 2>&1 | tail", "test result: FAILED. 1 failed"), True, False),
        (ran("ops up 2>&1 | tail -3", "starting\nerror: no such profile"), True, True),
        (ran("ops up; echo done", "zsh: command not found: ops\ndone"), True, True),
        (ran("ops up", "error: no such profile"), False, False),
        (ran("ops up && ls", "error: no such profile"), False, False),
        (ran("pytest | tail", "ERROR: retrying\n3 passed"), False, False),
        (ran("docker logs api | tail", "error: no such profile"), False, False),
        (ran("make; cat build.log", "cc a.c\nerror: from last week"), False, False),
        (ran("grep -rn error: . | head", "error: a string in the code"), False, False),
        (ran("gh run view --json errors", '{"errors": ["old"]}'), False, False),
        (refused("ls nowhere", "ls: nowhere: No such file or directory"), True, False),
        (refused("npm i", "npm error network ETIMEDOUT"), True, False),
        (refused("rm -r a", "The user doesn't want to proceed with this tool use."), True, False),
    ],
)
def test_a_failure_is_seen_behind_a_pipe_and_told_from_a_mistake(step, failed, mistake):
    assert (has_failed(step), is_mistake(step)) == (failed, mistake)
