# The hooks of .pre-commit-hooks.yaml, from this checkout's own code. Any `make` target sets up .venv.
default_install_hook_types: [pre-commit, commit-msg]
repos:
  - repo: local
    hooks:
      - id: twinhook
        name: twinhook
        entry: bash -c 'PATH="$PWD/.venv/bin:$PATH" twinhook hook pre-commit'
        language: system
        stages: [pre-commit]
        pass_filenames: false
        always_run: true
        verbose: true
      - id: twinhook-fix
        name: twinhook-fix
        entry: bash -c 'PATH="$PWD/.venv/bin:$PATH" twinhook hook commit-msg "$1"' bash
        language: system
        stages: [commit-msg]
        always_run: true
        verbose: true
      - id: twinhook-coverage
        name: twinhook-coverage
        entry: .venv/bin/twinhook coverage
        language: system
        stages: [pre-commit]
        pass_filenames: false
        always_run: true
