PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check wheel

demo: .venv/installed
	$(BIN)/lingp fit examples/pendulum.csv

test: .venv/installed-dev
	$(BIN)/pytest -q -n 2

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel: | $(BIN)/pip
	rm -rf dist
	$(BIN)/pip wheel -q --no-deps --wheel-dir dist .
	.ci/try-install $(PYTHON) "$$PWD"/dist/*.whl

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("lingp needs Python 3.15 or later, and this is %d.%d. Try: make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
