# Review every merge request. Include this in .gitlab-ci.yml.

twinhook-review:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    # What pip installs twinhook from: git+URL@COMMIT, or a path.
    TWINHOOK_SOURCE: ""
    GIT_DEPTH: "0"
  image: python:3.13
  before_script:
    # GitLab keeps only what is in the checkout. The folder ignores itself, so that it is no part of the change.
    - mkdir -p .twins && echo '*' > .twins/.gitignore
    - tool=$(mktemp -d)
    - python3 -m venv "$tool" && "$tool/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of this file}"
  script:
    # Set up what your tests and controls need here, as in your test job.
    - |
      "$tool/bin/twinhook" review --code-quality .twins/code-quality.json --junit .twins/review.xml
  artifacts:
    when: always
    reports:
      codequality: .twins/code-quality.json
      junit: .twins/review.xml
