- id: proofrun
  name: proofrun (what is staged was tested)
  entry: proofrun commit-hook
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0" # the first with these names for the stages
- id: proofrun-run
  name: proofrun (test what is staged)
  entry: proofrun commit-hook --run
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit, pre-merge-commit]
  minimum_pre_commit_version: "3.2.0" # the first with these names for the stages
