name: twinhook review
description: Require a pull request's fixes and tests to be seen to fail, and refuse one that weakens a control.
branding:
  icon: check-square
  color: green

inputs:
  base:
    description: The branch or commit to compare with. By default the pull request's target.
    default: ""
  title:
    description: Judge the branch as one commit with this subject, as a squash merge makes it.
    default: ""
  no-waivers:
    description: With "true", any new waiver fails the step.
    default: "false"
  working-directory:
    description: A folder of the checkout.
    default: .

runs:
  using: composite
  steps:
    # twinhook gets a Python of its own, so that the controls keep the one that the job has set up.
    # In a container or on a self-hosted runner it finds libpython only by LD_LIBRARY_PATH, which the steps below extend.
    - uses: actions/setup-python@v6
      id: python
      with:
        python-version: "3.13"
        update-environment: false
    - name: Install twinhook
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib
        "$PYTHON" -m venv "$RUNNER_TEMP/twinhook"
        "$RUNNER_TEMP/twinhook/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Fetch the history
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # If a fetch fails, as it may without credentials, the review says what it lacks.
      run: |
        if [[ $(git rev-parse --is-shallow-repository) == true ]]; then
          git fetch --quiet --no-tags --unshallow origin '+refs/heads/*:refs/remotes/origin/*' || true
        fi
    - name: Review
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BASE: ${{ inputs.base }}
        TITLE: ${{ inputs.title }}
        NO_WAIVERS: ${{ inputs.no-waivers }}
      run: |
        case $NO_WAIVERS in
          true) set -- --no-waivers ;;
          false) set -- ;;
          *) echo "The input no-waivers must be true or false." >&2; exit 2 ;;
        esac
        export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}${PYTHON%/bin/*}/lib
        "$RUNNER_TEMP/twinhook/bin/twinhook" review "$@" ${TITLE:+"--title=$TITLE"} -- ${BASE:+"$BASE"}
