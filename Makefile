PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal
# What one system alone imports is left out for the others.
MYPY_FOR := $(BIN)/mypy --follow-imports silent --platform
ONLY_LINUX := process/fence/(?!native|rules|macos)
ONLY_POSIX := /(posix|macos|fork_server|relay_server|twinhook_(channel|swap|pytest_collected)).py
ON_WINDOWS ?= tests/systems tests/mutations

# Many images set this. Then every start of twinhook compiles it again, and every worker of pytest all the tests.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick lint hooks review twins bench soak windows

demo: $(VENV)/ready
	$(BIN)/twinhook demo

test: $(VENV)/ready
	$(BIN)/python -m compileall -q twinhook
	$(PYTEST)

quick: $(VENV)/ready
	$(PYTEST) --quick

lint: $(VENV)/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(MYPY_FOR) darwin --exclude '$(ONLY_LINUX)'
	$(MYPY_FOR) win32 --exclude '$(ONLY_LINUX)|$(ONLY_POSIX)'
	$(BIN)/lint-imports --no-cache

hooks: $(VENV)/ready
	$(BIN)/pre-commit install

review: $(VENV)/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" twinhook review $(BASE)

twins: $(VENV)/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" twinhook coverage --strict
	PATH="$(CURDIR)/$(BIN):$$PATH" twinhook run --jobs auto

bench: $(VENV)/ready
	$(BIN)/python -m benchmarks

soak: $(VENV)/ready
	$(BIN)/python tests/tree/soak.py

windows: $(VENV)/ready
	KILLS=$${KILLS:-50} .ci/wine $(ON_WINDOWS)

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
