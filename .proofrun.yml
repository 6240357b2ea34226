# ProofRun checks itself. The README's test command makes the .venv that these use.
bind: content
checks:
  lint:
    command: [.venv/bin/ruff, check]
    required: true
  format:
    command: [.venv/bin/ruff, format, --check]
    required: true
  types:
    command: [.venv/bin/mypy, --strict]
    required: true
    inputs: [/proofrund/, /proofrun_cli/, /pyproject.toml, /requirements.lock]
  imports:
    command: [.venv/bin/lint-imports]
    required: true
    inputs: [/proofrund/, /proofrun_cli/, /pyproject.toml]
  test:
    command: [.venv/bin/pytest, -n, auto]
    required: true
