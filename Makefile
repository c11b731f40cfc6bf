PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo ui test lint wheel bench peers

demo: $(INSTALLED)
	$(BIN)/swarm demo

ui: $(INSTALLED)
	$(BIN)/swarm ui

test: $(INSTALLED)
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

wheel: $(INSTALLED)
	.ci/wheel $(BIN)/python

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(if $(QUICK),--quick)

peers: $(INSTALLED) .peers/installed
	$(BIN)/python -m benchmarks.peers $(if $(FOLDS),--folds "$(FOLDS)")

.peers/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv .peers/venv
	.peers/venv/bin/python -m pip install --quiet --requirement $<
	touch $@

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[dev]"
	touch $@
