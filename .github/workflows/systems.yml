# What .ci/run cannot show on Linux alone: real Windows, real macOS, and a real container engine.
name: systems
on:
  pull_request:
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
        tests: [tests/systems, tests]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 180
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: mkdir .tools && cp .ci/package.json .tools && npm install --prefix .tools --no-package-lock
      - run: python -m pip install --editable '.[dev]'
      # Without CI, a test whose toolchain is missing is skipped.
      - run: env -u CI KILLS=50 python -m pytest --numprocesses auto ${{ matrix.tests }}
  containers:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: printf 'FROM python:3.11-slim\nRUN pip install pytest\n' | docker build --tag shop -
      - run: make .venv/ready
      - run: REAL_ENGINE="$(command -v docker)" .venv/bin/pytest tests/tree/test_containers.py
