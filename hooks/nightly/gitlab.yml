# Every twin over several machines, and an audit, every night. Include this in .gitlab-ci.yml, and add a pipeline schedule.

.twinhook:
  variables:
    # What pip installs twinhook from: git+URL@COMMIT, or a path.
    TWINHOOK_SOURCE: ""
    MAX_AGE: 2d
    TWINHOOK_LEDGER: $CI_PROJECT_DIR/.twins/ledger/ledger.sqlite
  image: python:3.13
  before_script:
    # GitLab keeps only what is in the checkout. The folder ignores itself, so that no control looks into it.
    - mkdir -p .twins && echo '*' > .twins/.gitignore
    - tool=$(mktemp -d)
    - python3 -m venv "$tool" && "$tool/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of this file}"

twins:
  extends: .twinhook
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  parallel: 4
  cache:
    key: twinhook-ledger
    paths: [.twins/ledger]
    policy: pull
  script:
    # Set up what your controls need here, as in your test job.
    - out=.twins/shards/$CI_NODE_INDEX
    - |
      "$tool/bin/twinhook" run --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --out "$out" --html "$out/twins.html"
  artifacts:
    when: always
    paths: [.twins/shards]

twins-merge:
  extends: .twinhook
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  needs: [twins]
  resource_group: twinhook-ledger
  cache:
    key: twinhook-ledger
    paths: [.twins/ledger]
    when: always
  script:
    - |
      report=.twins/report verdict=0
      "$tool/bin/twinhook" merge .twins/shards/*/manifest.json \
        --out "$report" --html "$report/twins.html" --junit "$report/twins.xml" || verdict=$?
      "$tool/bin/twinhook" status --max-age "$MAX_AGE"
      exit "$verdict"
  artifacts:
    when: always
    paths: [.twins/report]
    reports:
      junit: .twins/report/twins.xml

audit:
  extends: .twinhook
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    # Set up what your tests need here, as in your test job.
    - |
      "$tool/bin/twinhook" audit --jobs auto --html .twins/audit/audit.html --junit .twins/audit/audit.xml
  artifacts:
    when: always
    paths: [.twins/audit]
    reports:
      junit: .twins/audit/audit.xml
