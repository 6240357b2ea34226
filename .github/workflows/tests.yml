name: Tests

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests run an earlier version
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Allow the user namespaces that the sandbox tests need
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  # These install only some of the programs that the tests drive, so with CI unset a test may be skipped.
  tests:
    name: ${{ matrix.os }}, ${{ matrix.versions }} dependencies
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: macos-latest, python: "3.13", versions: locked }
          - { os: ubuntu-24.04, python: "3.11", versions: oldest }
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # some tests run an earlier version
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: python -m venv .venv && .venv/bin/pip install -r requirements.lock -e .
      - if: matrix.versions == 'oldest'
        run: |
          pipx run uv pip compile --python .venv --resolution lowest-direct --all-extras pyproject.toml -o oldest.txt
          .venv/bin/pip install -r oldest.txt
      - run: npm install --prefix tests/kernel/runner/results --no-package-lock --no-audit --no-fund
      - if: runner.os == 'macOS'
        run: brew install bash fish gnu-sed tmux
      # The published schemas have the layout that the locked msgspec gives them.
      - run: env -u CI .venv/bin/pytest -n auto -ra --ignore tests/test_schemas.py
