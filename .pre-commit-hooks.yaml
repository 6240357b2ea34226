- id: proofrun
  name: proofrun (what is staged was tested)
  entry: proofrun commit-hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
- id: proofrun-run
  name: proofrun (test what is staged)
  entry: proofrun commit-hook --run
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
