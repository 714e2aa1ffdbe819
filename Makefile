PYTHON ?= python3
VENV ?= .venv
# The release that the tests run on. For `make gpu`, see docs/performance.md.
TORCH ?= torch==2.13.0

BIN := $(VENV)/bin
PROJECTS := pyproject.toml $(wildcard plugins/*/pyproject.toml)

.PHONY: demo test lint gpu

demo: $(VENV)/.embedded
	$(BIN)/worldatlas score examples/clips --camera-path move_right --out runs/demo --overwrite
	$(BIN)/worldatlas report runs/demo --out runs/demo-report

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.embedded: $(PROJECTS) | $(BIN)/pip
	$(BIN)/pip install --quiet -e . -e plugins/flow_aepe -e plugins/trajan -e plugins/camera_error
	touch $@

$(VENV)/.full: $(PROJECTS) | $(BIN)/pip
	$(BIN)/pip install --quiet "$(TORCH)" -e ".[dev]" -e "plugins/flow_aepe[official]" \
		-e "plugins/trajan[official,tapnet]" -e plugins/camera_error -e plugins/ray
	touch $@ $(VENV)/.embedded
