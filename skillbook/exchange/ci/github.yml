# Written by `skillbook init --ci github`. It is yours to change.
name: <<name>>

on:
  pull_request:
    branches: [<<branch_pattern>>]
  push:
    branches: [<<branch_pattern>>]

permissions:
  contents: read

env:
  BOOK: <<book>>
  TRUNK: <<trunk>>
  BRANCH: <<branch>>
  # Where pip gets skillbook: git+https://HOST/PATH@COMMIT, or the URL of a wheel.
  SOURCE: <<source>>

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
    concurrency: <<name>>-settle
    permissions:
      contents: write
      pull-requests: write
    steps:
      # The checks of a pull request that the default token opens wait for a person's approval.
      # To have them start alone, put a token of your own in the secret SKILLBOOK_PUSH_TOKEN.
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
          <<settle>>
          git push --force origin HEAD:refs/heads/<<name>>-settle
          if [ "$(gh pr list --head <<name>>-settle --json number --jq length)" = 0 ]; then
            gh pr create --head <<name>>-settle --base "$BRANCH" --title "Settle the book" \
              --body "Folds merged votes and records into the book. Later pushes update it."
          fi
