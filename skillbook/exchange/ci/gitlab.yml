# Written by `skillbook init --ci gitlab`. It is yours to change.
.<<name>>:
  stage: test
  image: python:3.12
  timeout: 15m
  variables:
    GIT_DEPTH: "0"
    BOOK: <<book>>
    TRUNK: <<trunk>>
    BRANCH: <<branch>>
    # Where pip gets skillbook: git+https://HOST/PATH@COMMIT, or the URL of a wheel.
    SOURCE: <<source>>
  before_script:
    - pip install "skillbook @ ${SOURCE:?set the CI/CD variable SKILLBOOK_SOURCE}"

# This job has no rules, so it joins the pipelines that the project has. A rule for merge requests
# would start one with this job alone, and its success would let failing tests merge.
<<name>>-lint:
  extends: .<<name>>
  script:
    - |
      if [ -n "${CI_COMMIT_TAG:-}" ] || [ "${CI_COMMIT_BRANCH:-}" = "$BRANCH" ]; then exit 0; fi
      base="${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}"
      if [ -z "$base" ]; then
        git fetch --quiet origin "refs/heads/$BRANCH"
        base=$(git merge-base FETCH_HEAD HEAD)
      fi
      skillbook diff --book "$BOOK" "$base..HEAD" --format markdown > <<name>>-diff.md || true
      skillbook lint --book "$BOOK" --base "$base"
  artifacts:
    when: always
    expose_as: Lessons that change
    paths: [<<name>>-diff.md]

# To push, this job needs a project access token with write_repository in the variable
# SKILLBOOK_PUSH_TOKEN, or a job token that is allowed to push to the repository. A job token's
# push starts no pipeline, so use the former if merge requests need one that has passed.
<<name>>-settle:
  extends: .<<name>>
  resource_group: <<name>>-settle
  rules:
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == <<branch>>
  script:
    - |
      url="$CI_REPOSITORY_URL"
      if [ -n "${SKILLBOOK_PUSH_TOKEN:-}" ]; then url="${url%%://*}://skillbook:$SKILLBOOK_PUSH_TOKEN@${url#*@}"; fi
      git remote set-url origin "$url"
      <<settle>>
      git push --force origin HEAD:refs/heads/<<name>>-settle -o merge_request.create \
        -o "merge_request.target=$BRANCH" -o "merge_request.title=Settle the book"
