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
    description: Set to "true" to skip each check that a key in the base's .proofrun-keys has proved.
    default: "false"
  receipts:
    description: A folder outside the workspace with earlier jobs' NAME.receipts and NAME.pub. What they prove is skipped.
    default: ""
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
    - id: install
      name: Install ProofRun
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        # On a self-hosted runner or in a container, this Python may not find its own library.
        if ! "$PYTHON" -I -c 'import ssl' 2>/dev/null; then
          export LD_LIBRARY_PATH="${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib"
          echo "library-path=$LD_LIBRARY_PATH" >>"$GITHUB_OUTPUT"
        fi
        "$PYTHON" -I -m venv "$RUNNER_TEMP/proofrun"
        "$RUNNER_TEMP/proofrun/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    # A step of its own, so that no check sees the token. What cannot be fetched is run instead.
    - id: attested
      name: Fetch receipts and attestations
      if: inputs.attested == 'true' && inputs.base != ''
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        TOKEN: ${{ github.token }}
        LIBRARY_PATH_OF_PYTHON: ${{ steps.install.outputs.library-path }}
      run: |
        if [ -n "$LIBRARY_PATH_OF_PYTHON" ]; then export LD_LIBRARY_PATH="$LIBRARY_PATH_OF_PYTHON"; fi
        setting() {
          local n=${GIT_CONFIG_COUNT:-0}
          export "GIT_CONFIG_KEY_$n=$1" "GIT_CONFIG_VALUE_$n=$2" GIT_CONFIG_COUNT=$((n + 1))
        }
        setting safe.directory "$GITHUB_WORKSPACE"
        setting credential.helper ''
        # shellcheck disable=SC2016 # git's own shell expands it, which keeps the token out of argv
        setting credential.helper '!f() { echo username=x-access-token; echo "password=$TOKEN"; }; f'
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        git fetch --quiet origin +refs/notes/proofrun:refs/notes/proofrun 2>&1 || true
        "$RUNNER_TEMP/proofrun/bin/proofrun" pull origin 2>&1 || true
        printf '\n::%s::\n' "$resume"
    - name: Gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        BASE: ${{ inputs.base }}
        HEAD: ${{ github.event.pull_request.head.sha || github.sha }}
        ATTESTED: ${{ inputs.attested }}
        RECEIPTS: ${{ inputs.receipts }}
        LIBRARY_PATH_OF_PYTHON: ${{ steps.install.outputs.library-path }}
        PROOFRUN_NO_DAEMON: "1"
      run: |
        if [ -n "$LIBRARY_PATH_OF_PYTHON" ]; then export LD_LIBRARY_PATH="$LIBRARY_PATH_OF_PYTHON"; fi
        # In a container, the workspace belongs to another user.
        n=${GIT_CONFIG_COUNT:-0}
        export "GIT_CONFIG_KEY_$n=safe.directory" "GIT_CONFIG_VALUE_$n=$GITHUB_WORKSPACE" GIT_CONFIG_COUNT=$((n + 1))
        if ! head=$(git rev-parse HEAD); then
          echo "::error title=ProofRun::Git cannot read the checkout, for the reason above."
          exit 1
        elif [ "$head" != "$HEAD" ]; then
          echo "::error title=ProofRun::The checkout is not at the head of the pull request."
          exit 1
        fi
        options=(--fresh --json ${BASE:+--base "$BASE"})
        if [ "$ATTESTED" = true ] && [ -n "$BASE" ]; then options+=(--attested); fi
        if [ -n "$RECEIPTS" ]; then
          for file in "$RECEIPTS"/*.receipts; do
            if [ -f "$file" ]; then options+=(--evidence "$file" --key "${file%.receipts}.pub"); fi
          done
        fi
        proofrun=$RUNNER_TEMP/proofrun/bin/proofrun report=$RUNNER_TEMP/proofrun/gate.json code=0
        # What the checks print must stay text, and not be read as commands to the runner.
        resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
        echo "::stop-commands::$resume"
        { "$proofrun" gate "${options[@]}" >"$report"; } 2>&1 || code=$?
        printf '\n::%s::\n' "$resume"
        "$proofrun" gate-annotate "$report" "$GITHUB_STEP_SUMMARY"
        exit "$code"
