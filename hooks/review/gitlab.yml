# Review every merge request. Include this in .gitlab-ci.yml.

# GitLab starts no pipeline for jobs of the stage .post alone, so these only join the pipelines that you have.
# In another stage they would start a merge request pipeline without your tests, and only that one would count.

twinhook-review:
  stage: .post
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH || $CI_COMMIT_REF_PROTECTED == "true"
      when: never
    - if: $CI_COMMIT_BRANCH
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

# The Code Quality widget shows nothing unless the target branch has a report to compare with.
twinhook-baseline:
  stage: .post
  needs: []
  rules:
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
    - if: $CI_COMMIT_BRANCH && $CI_COMMIT_REF_PROTECTED == "true"
  variables:
    GIT_STRATEGY: none
  image: python:3.13
  before_script: []
  script:
    - mkdir -p .twins && echo '[]' > .twins/code-quality.json
  artifacts:
    reports:
      codequality: .twins/code-quality.json
