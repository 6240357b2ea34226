name: ProofRun gate
description: Runs the required checks on a pull request's exact head, as its base declares them too.
inputs:
  base:
    description: The revision whose required checks also hold. By default, the pull request's base.
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha }}
  working-directory:
    description: The folder to run in.
    default: .
  checkout:
    description: Set to "false" if an earlier step has checked out the head and installed dependencies.
    default: "true"
  attested:
    description: Set to "true" to skip the gate if keys in the base's .proofrun-keys attested every required check.
    default: "false"
runs:
  using: composite
  steps:
    # A pull_request event would otherwise check out a merge commit that nobody wrote.
    - if: inputs.checkout == 'true'
      uses: actions/checkout@v5
      with:
        ref: ${{ github.event.pull_request.head.sha || github.sha }}
        fetch-depth: 0
        clean: false
        persist-credentials: false
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install ProofRun
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/proofrun"
        "$RUNNER_TEMP/proofrun/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - id: attested
      name: Verify attestations
      if: inputs.attested == 'true' && inputs.base != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        TOKEN: ${{ github.token }}
      run: |
        # shellcheck disable=SC2016 # git's own shell expands it, which keeps the token out of argv
        helper='!f() { echo username=x-access-token; echo "password=$TOKEN"; }; f'
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        if [ "$(git rev-parse HEAD)" = "$HEAD" ] &&
          git -c credential.helper= -c "credential.helper=$helper" \
            fetch --quiet origin +refs/notes/proofrun:refs/notes/proofrun 2>&1 &&
          "$RUNNER_TEMP/proofrun/bin/proofrun" verify --base "$BASE" 2>&1; then
          echo "verified=true" >>"$GITHUB_OUTPUT"
          echo "ProofRun ran no check: trusted keys attested them all." >>"$GITHUB_STEP_SUMMARY"
        fi
        printf '\n::%s::\n' "$resume"
    - name: Gate
      if: steps.attested.outputs.verified != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        PROOFRUN_NO_DAEMON: "1"
      run: |
        if [ "$(git rev-parse HEAD)" != "$HEAD" ]; then
          echo "::error title=ProofRun::The checkout is not at the head of the pull request."
          exit 1
        fi
        proofrun=$RUNNER_TEMP/proofrun/bin/proofrun report=$RUNNER_TEMP/proofrun/gate.json code=0
        # What the checks print must stay text, and not be read as commands to the runner.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        { "$proofrun" gate --fresh --json ${BASE:+--base "$BASE"} >"$report"; } 2>&1 || code=$?
        printf '\n::%s::\n' "$resume"
        "$proofrun" gate-annotate "$report" "$GITHUB_STEP_SUMMARY"
        exit "$code"
