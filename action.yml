name: gotoll
description: Fail a pull request if any Go benchmark allocates more, and mark the line that does it.
inputs:
  base:
    description: The commit to compare with. By default it is the pull request's base, or the commit before a push.
    default: ${{ github.event.pull_request.base.sha || github.event.before }}
  bench:
    description: The benchmarks to compare, as go test's -bench takes them.
    default: .
  packages:
    description: The packages that have them, with spaces between.
    default: ./...
  budgets:
    description: A file with a budget on each line.
    default: ""
  working-directory:
    description: The folder of the module.
    default: .
  comment:
    description: Keep the result in one comment on the pull request, if it is "true". That needs the permission pull-requests write.
    default: "false"
runs:
  using: composite
  steps:
    - name: Build gotoll
      shell: bash
      # The action's own go.mod chooses the toolchain for this, and the module's chooses the one for the benchmarks.
      run: GOTOOLCHAIN=auto GOWORK=off GOFLAGS= go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/gotoll" .
    - name: Compare allocation
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        BENCH: ${{ inputs.bench }}
        PACKAGES: ${{ inputs.packages }}
        BUDGETS: ${{ inputs.budgets }}
        COMMENT: ${{ inputs.comment }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
        GH_TOKEN: ${{ inputs.comment == 'true' && github.token || '' }}
      run: |
        # The benchmarks are the pull request's code, and must not see the token.
        token=$GH_TOKEN
        unset GH_TOKEN
        if [[ $BASE =~ ^0*$ ]]; then
          echo "::notice title=gotoll::There is no commit to compare with; give the input base."
          exit 0
        fi
        if ! git rev-parse --quiet --verify "$BASE^{commit}" >/dev/null; then
          git fetch --no-tags --depth 1 origin -- "$BASE"
          BASE=$(git rev-parse FETCH_HEAD)
        fi
        read -ra packages <<<"$PACKAGES"
        result=$(mktemp "$RUNNER_TEMP/gotoll.XXXXXX")
        status=0
        GITHUB_STEP_SUMMARY=$result "$RUNNER_TEMP/gotoll" prove --counts --format github --base "$BASE" \
          ${BUDGETS:+--budgets "$BUDGETS"} test -bench "$BENCH" "${packages[@]}" || status=$?
        tee -a "$GITHUB_STEP_SUMMARY" <"$result"
        if [[ $COMMENT == true && -n $PULL_REQUEST && -s $result ]]; then
          GH_TOKEN=$token gh pr comment "$PULL_REQUEST" --body-file "$result" --edit-last --create-if-none ||
            echo "::warning title=gotoll::The comment could not be posted. The result is in the job's summary."
        fi
        exit $status
