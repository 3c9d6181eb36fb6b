PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test lint bench stress with-test with-lint with-bench with-stress

# Bytecode is written here because some shells forbid Python to, and the tap starts once a beat.
install: .venv/.installed
	@$(BIN)/python -m compileall -q src

demo: install
	$(BIN)/worldos-tap demo

test: with-test
	$(BIN)/pytest

lint: with-lint node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	npx --no -- biome check --error-on-warnings .
	npx --no -- tsc
	shellcheck -x proxy/*.sh bench/*.sh .ci/run

bench: with-test with-bench
	$(BIN)/python -m bench

stress: with-test with-stress
	$(BIN)/pytest tests/stress/*.py --timeout 0 --capture no

with-test with-lint with-bench with-stress: with-%: .venv/.with-% install

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.with-%: .venv/.installed
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[$*]'
	@touch $@

node_modules: package.json
	npm install --no-package-lock --no-audit --no-fund
	@touch $@
