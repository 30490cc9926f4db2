# Fails a merge request if any benchmark allocates more. Set GOTOLL_URL to the git URL of gotoll in the project's variables.
gotoll:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    BENCH: .
    PACKAGES: ./...
    BUDGETS: "" # a file with a budget on each line
  script:
    - tools=$(mktemp -d)
    - git clone --quiet --depth 1 "$GOTOLL_URL" "$tools/source"
    - go build -C "$tools/source" -o "$tools/gotoll" .
    - git cat-file -e "$CI_MERGE_REQUEST_DIFF_BASE_SHA" || git fetch --no-tags --depth 1 origin "$CI_MERGE_REQUEST_DIFF_BASE_SHA"
    - status=0
    - |
      "$tools/gotoll" prove --counts --base "$CI_MERGE_REQUEST_DIFF_BASE_SHA" --out gotoll.md \
        ${BUDGETS:+--budgets "$BUDGETS"} test -bench "$BENCH" $PACKAGES || status=$?
    - if [ -f gotoll.md ]; then cat gotoll.md; fi
    - exit $status
  artifacts:
    when: always
    expose_as: gotoll
    paths: [gotoll.md]
