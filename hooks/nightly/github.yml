# Every twin over several machines, and an audit, every night. Save this as .github/workflows/twins.yml.
name: twins

env:
  # What pip installs twinhook from: git+URL@COMMIT, or a path.
  TWINHOOK_SOURCE: ""
  MAX_AGE: 2d

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

# Two runs at once would each extend their own copy of the ledger.
concurrency: twins

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v7
      - name: Install twinhook
        run: |
          python3 -m venv "$RUNNER_TEMP/twinhook"
          "$RUNNER_TEMP/twinhook/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of this workflow}"

      # Set up what your controls need here, as in your test job.

      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/ledger
          key: twinhook-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: twinhook-ledger-
      - name: Run a shard
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: |
          export TWINHOOK_LEDGER=$RUNNER_TEMP/ledger/ledger.sqlite
          "$RUNNER_TEMP/twinhook/bin/twinhook" run --shard "$SHARD" --out "$RUNNER_TEMP/shard" --html "$RUNNER_TEMP/shard/twins.html"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: ${{ runner.temp }}/shard
          overwrite: true

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Install twinhook
        run: |
          python3 -m venv "$RUNNER_TEMP/twinhook"
          "$RUNNER_TEMP/twinhook/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of this workflow}"
      - uses: actions/cache/restore@v6
        with:
          path: ${{ runner.temp }}/ledger
          key: twinhook-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: twinhook-ledger-
      - uses: actions/download-artifact@v8
        with:
          pattern: shard-*
          path: ${{ runner.temp }}/shards
      - name: Merge the shards
        run: |
          export TWINHOOK_LEDGER=$RUNNER_TEMP/ledger/ledger.sqlite
          report=$RUNNER_TEMP/report
          shopt -s globstar  # An only shard is downloaded without a folder of its own.
          "$RUNNER_TEMP/twinhook/bin/twinhook" merge "$RUNNER_TEMP"/shards/**/manifest.json \
            --out "$report" --html "$report/twins.html" --junit "$report/twins.xml" --sarif "$report/twins.sarif"
      - uses: actions/cache/save@v6
        if: ${{ !cancelled() }}
        with:
          path: ${{ runner.temp }}/ledger
          key: twinhook-ledger-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: twins
          path: ${{ runner.temp }}/report
          overwrite: true
      - name: Require a recent proof of every twin
        if: ${{ !cancelled() }}
        run: |
          export TWINHOOK_LEDGER=$RUNNER_TEMP/ledger/ledger.sqlite
          "$RUNNER_TEMP/twinhook/bin/twinhook" status --max-age "$MAX_AGE"

  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - name: Install twinhook
        run: |
          python3 -m venv "$RUNNER_TEMP/twinhook"
          "$RUNNER_TEMP/twinhook/bin/pip" install --quiet "${TWINHOOK_SOURCE:?Set it at the top of this workflow}"

      # Set up what your tests need here, as in your test job.

      - name: Audit the tests
        run: |
          "$RUNNER_TEMP/twinhook/bin/twinhook" audit --jobs auto --html "$RUNNER_TEMP/audit/audit.html"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: audit
          path: ${{ runner.temp }}/audit
          overwrite: true
