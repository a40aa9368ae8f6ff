# Written by `skillbook init --ci github`. It is yours to change.
name: skillbook

on:
  pull_request:
    branches: ["main"]
  push:
    branches: ["main"]

permissions:
  contents: read

env:
  BOOK: "./"
  TRUNK: "main"
  BRANCH: "main"
  # Where pip gets skillbook: git+https://HOST/PATH@COMMIT, or the URL of a wheel.
  SOURCE: "git+https://example.com/tools/skillbook.git@v1"

jobs:
  lint:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install skillbook
        run: pip install "skillbook @ ${SOURCE:?set the repository variable SKILLBOOK_SOURCE}"
      - name: Lint
        run: skillbook lint --book "$BOOK" --base "origin/$BRANCH" --format github
      - name: Show the lessons that change
        if: ${{ !cancelled() }}
        run: skillbook diff --book "$BOOK" "origin/$BRANCH...HEAD" --format markdown >> "$GITHUB_STEP_SUMMARY"

  settle:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    concurrency: skillbook-settle
    permissions:
      contents: write
      pull-requests: write
    steps:
      # A pull request that the default token opens starts no checks. If yours are required,
      # put a token of your own in the secret SKILLBOOK_PUSH_TOKEN.
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          token: ${{ secrets.SKILLBOOK_PUSH_TOKEN || github.token }}
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - name: Install skillbook
        run: pip install "skillbook @ ${SOURCE:?set the repository variable SKILLBOOK_SOURCE}"
      - name: Settle the trunk, through a pull request if it is protected
        env:
          GH_TOKEN: ${{ secrets.SKILLBOOK_PUSH_TOKEN || github.token }}
        run: |
          for _ in 1 2 3; do
            git fetch --quiet origin "refs/heads/$BRANCH"
            git checkout --quiet -B "$TRUNK" FETCH_HEAD
            before=$(git rev-parse HEAD)
            skillbook merge --book "$BOOK"
            if [ "$(git rev-parse HEAD)" = "$before" ] || git push origin "HEAD:refs/heads/$BRANCH"; then
              exit 0
            fi
            # If the branch has moved, another push won the race. If it has not, it is protected.
            git fetch --quiet origin "refs/heads/$BRANCH"
            if [ "$(git rev-parse FETCH_HEAD)" = "$before" ]; then break; fi
          done
          git push --force origin HEAD:refs/heads/skillbook-settle
          if [ "$(gh pr list --head skillbook-settle --json number --jq length)" = 0 ]; then
            gh pr create --head skillbook-settle --base "$BRANCH" --title "Settle the book" \
              --body "Folds merged votes and records into the book. Later pushes update it."
          fi
