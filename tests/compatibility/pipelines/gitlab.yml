# Written by `skillbook init --ci gitlab`. It is yours to change.
.skillbook:
  stage: test
  image: python:3.12
  timeout: 15m
  variables:
    GIT_DEPTH: "0"
    BOOK: "./"
    TRUNK: "main"
    BRANCH: "main"
    # Where pip gets skillbook: git+https://HOST/PATH@COMMIT, or the URL of a wheel.
    SOURCE: "git+https://example.com/tools/skillbook.git@v1"
  before_script:
    - pip install "skillbook @ ${SOURCE:?set the CI/CD variable SKILLBOOK_SOURCE}"

skillbook-lint:
  extends: .skillbook
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  script:
    - skillbook diff --book "$BOOK" "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" --format markdown > skillbook-diff.md || true
    - skillbook lint --book "$BOOK" --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
  artifacts:
    when: always
    expose_as: Lessons that change
    paths: [skillbook-diff.md]

# To push, this job needs a project access token with write_repository in the variable
# SKILLBOOK_PUSH_TOKEN, or a job token that is allowed to push to the repository.
skillbook-settle:
  extends: .skillbook
  resource_group: skillbook-settle
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == "main"
  script:
    - |
      url="$CI_REPOSITORY_URL"
      if [ -n "${SKILLBOOK_PUSH_TOKEN:-}" ]; then url="${url%%://*}://skillbook:$SKILLBOOK_PUSH_TOKEN@${url#*@}"; fi
      git remote set-url origin "$url"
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
      git push --force origin HEAD:refs/heads/skillbook-settle -o merge_request.create \
        -o "merge_request.target=$BRANCH" -o "merge_request.title=Settle the book"
