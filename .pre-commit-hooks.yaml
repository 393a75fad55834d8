# Each reads the index itself, because pre-commit passes no deleted file. `verbose` keeps warnings visible.
- id: twinhook
  name: twinhook
  description: Run the twins that the commit affects, and refuse new tests that pass without the change.
  entry: twinhook hook pre-commit
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: twinhook-fix
  name: twinhook-fix
  description: Require a claimed fix to have a test that fails on the old code. Needs the commit-msg hook type.
  entry: twinhook hook commit-msg
  language: python
  stages: [commit-msg]
  always_run: true
  verbose: true
  minimum_pre_commit_version: "3.2.0"
- id: twinhook-coverage
  name: twinhook-coverage
  description: Require every critical control to have a twin.
  entry: twinhook coverage
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
