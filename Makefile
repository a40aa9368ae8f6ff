PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)

.PHONY: demo test end-to-end check generated

demo: .venv/installed
	$(BIN)/python examples/demo.py .demo

test: .venv/installed-dev
	$(BIN)/python -m pytest -n auto --dist worksteal

# Real agents, installed from npm, against a mock model.
end-to-end: .venv/installed-dev
	tests/end_to_end/run install
	tests/end_to_end/run test -n auto

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports --no-cache
	$(BIN)/mypy

# Tests fail when one of these files is out of date.
generated: .venv/installed-dev
	$(BIN)/python schemas/generate.py
	$(BIN)/python docs/generate_commands.py
	$(BIN)/python tests/compatibility/surface.py

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@ .venv/installed
