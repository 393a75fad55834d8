PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint twins bench soak

demo: .venv/ready
	$(BIN)/twinhook demo

test: .venv/ready
	$(BIN)/pytest --numprocesses auto --dist worksteal

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

twins: .venv/ready
	PATH="$(CURDIR)/$(BIN):$$PATH" twinhook coverage --strict
	PATH="$(CURDIR)/$(BIN):$$PATH" twinhook run --jobs auto

bench: .venv/ready
	$(BIN)/python -m benchmarks

soak: .venv/ready
	$(BIN)/python tests/tree/soak.py

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@
