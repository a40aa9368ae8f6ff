"""What is commonly known of developers' tools, for deriving triggers from a lesson's text."""


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# One of these alone says nothing of what is being done, so a trigger also needs its subcommand.
WITH_SUBCOMMANDS = _words("""
    apt apt-get aws az bazel brew bun bundle cargo composer conda deno docker docker-compose
    dotnet flutter gcloud gem gh git glab go gradle gradlew hatch helm just kubectl make mise mix
    mvn mvnw npm nx pdm pip pip3 pipenv pixi pnpm podman poetry pulumi rails rake rustup swift
    systemctl task terraform turbo uv yarn
""")
STANDALONE = _words("""
    alembic ansible biome black chmod chown clang-format cmake ctest curl cypress eslint flake8
    gofmt goimports golangci-lint isort jest kill killall mocha mypy mysql nox npx phpunit pkill
    playwright pre-commit prettier psql pylint pyright pytest rm rspec rsync rubocop ruff rustfmt
    scp shellcheck ssh sudo tox tsc uvx vitest wget
""")
INTERPRETERS = frozenset(("bash", "sh", "node", "python", "python3", "ruby", "php", "java"))
ENGLISH_WORDS = _words("""
    black brew bundle gem go hatch helm just kill make mix nox poetry rails rake swift task
""")
"""Programs that count only in backticks."""
COMMON_SUBCOMMANDS = _words("""
    add amend apply build checkout cherry-pick clean clone commit compose delete deploy destroy
    exec fmt init install lint merge publish pull push rebase release remove reset restore revert
    run stash sync tag test uninstall update upgrade
""")
GROUPS = _words("""
    run run-script exec pr issue release compose pip mod tool dev xtask workspace
""")
"""Subcommands that take another: `npm run build`, `gh pr create`."""

RIVALS = (("npm", "pnpm", "yarn", "bun"), ("pip", "uv", "poetry", "pdm", "pipenv"))
"""A project uses one of each group, so a lesson that insists on one is about the others."""

FILE_ENDINGS = _words("""
    bazel bzl c cc cfg conf cpp cs css csv env erb ex gemspec go gradle graphql h hpp html ini
    ipynb java js json jsonc jsx kt lock md mdx mjs mod php proto py pyi rb rs rst scss sh snap
    sql sum svelte swift tf toml ts tsx txt vue xml yaml yml
""")
FILE_NAMES = frozenset(("CHANGELOG", "Dockerfile", "Gemfile", "Makefile", "README", "CODEOWNERS"))

_RUN_TESTS = (
    *("pytest", "go test", "cargo test", "cargo nextest", "npm test*", "pnpm test*", "yarn test*"),
    *("jest", "vitest", "rspec", "rake test*", "rails test*", "make test*", "just test*"),
    *("mvn test", "gradlew test", "dotnet test", "bin/test"),
)
_ADD_PACKAGE = (
    *("pip install", "uv add", "uv pip install", "poetry add", "npm install", "pnpm add"),
    *("yarn add", "bun add", "go get", "cargo add", "bundle add", "composer require"),
)
_LINT = ("eslint", "ruff check", "flake8", "pylint", "rubocop", "golangci-lint", "cargo clippy")
_FORMAT = ("prettier", "ruff format", "black", "gofmt", "goimports", "rustfmt", "cargo fmt")
_MANIFESTS = "{package.json,pyproject.toml,requirements*.txt,Cargo.toml,go.mod,Gemfile,pom.xml}"
_TEST_FILES = "{test_*.*,*_test.*,*_tests.*,*.test.*,*.spec.*,*_spec.*,*Test.*,*Tests.*}"

ACTIVITIES: dict[str, tuple[tuple[str, ...], tuple[str, ...]]] = {
    r"\brun(?:ning|s)? (?:\w+ ){0,3}tests?\b": (_RUN_TESTS, ()),
    r"\b(?:writ|add|implement|creat)\w* (?:\w+ ){0,2}tests?\b|\b(?:in|new) (?:\w+ )?tests\b"
    r"|\btest (?:files?|names?|cases?|functions?)\b": ((), (_TEST_FILES,)),
    r"\b(?:add|new|introduc|install)\w* (?:[\w-]+ ){0,3}(?:dependenc|librar|packages\b)": (
        _ADD_PACKAGE,
        (_MANIFESTS,),
    ),
    r"\bcommit (?:messages?|subjects?|titles?|trailers?)|\bcommitting\b|\b(?:never|not|before"
    r" (?:you|each|every|a)) commit\b|\bconventional commits\b": (("git commit",), ()),
    r"\bpushing\b|\b(?:never|not|you) push\b|\bforce[- ]push": (("git push",), ()),
    r"\brebas(?:e|ing)\b": (("git rebase",), ()),
    r"\b(?:pr|pull request)s? (?:title|description|bod|template)|\b(?:open|creat|submitt?)\w* "
    r"(?:an? |the )?(?:prs?|pull requests?)\b": (("gh pr create", "gh pr edit"), ()),
    r"\b(?:never|not) (?:revert|discard)\b": (
        ("git revert", "git restore", "git reset --hard", "git checkout --", "git stash"),
        (),
    ),
    r"^lint(?:ing)?\b|\b(?:to|for) lint|\blint with\b": (_LINT, ()),
    r"^format(?:ting)?\b|\b(?:to format|for formatting|format with)\b": (_FORMAT, ()),
    r"\bchangelog\b": ((), ("CHANGELOG*",)),
    r"\bchangesets?\b": ((), (".changeset/",)),
    r"\bclippy\b": (("cargo clippy",), ()),
    r"\bmigrations?\b": ((), ("{migrations,migrate}/",)),
}
"""Words for a kind of work, with the commands that do it and the files that it touches."""

LANGUAGES = {
    r"\brust\b": "*.rs",
    r"\btypescript\b": "*.{ts,tsx}",
    r"\bdocstrings?\b|\btype (?:hints|annotations)\b": "*.py",
}
