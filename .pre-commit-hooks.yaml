- id: proofrun
  name: proofrun (what is staged was tested)
  entry: proofrun status --strict --staged
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
- id: proofrun-run
  name: proofrun (test what is staged)
  entry: proofrun run-all --staged --stale
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
