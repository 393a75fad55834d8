PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST := $(BIN)/pytest --numprocesses auto --dist worksteal

# Many images set this. Then every start of twinhook compiles it again, and every worker of pytest all the tests.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test quick lint hooks review twins bench soak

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

$(VENV)/ready: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
