PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test check wheel peers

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

# The benchmarks' peers. Two need an older Python, and so an environment of their own.
PYTHON_operon ?= python3.14
PYTHON_hroch ?= python3.12
PYTHON_sindy ?= $(PYTHON)

peers: .venv/installed .peers/operon .peers/hroch .peers/sindy
	$(BIN)/pip install -q -r benchmarks/requirements.txt

.peers/%: benchmarks/requirements-%.txt
	$(PYTHON_$*) -m venv --clear $@
	$@/bin/pip install -q -r $< || (rm -r $@; false)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("lingp needs Python 3.15 or later, and this is %d.%d. Try: make PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@
