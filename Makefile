PYTHON ?= python3
VENV ?= .venv
JAX_GPU ?= jax[cuda13]

BIN := $(VENV)/bin
OLDEST := $(VENV)-oldest
PROJECTS := pyproject.toml $(wildcard plugins/*/pyproject.toml)
PLUGINS := -e "plugins/flow_aepe[official]" -e plugins/camera_error -e "plugins/memory[dinov2]" \
	-e "plugins/fidelity[lpips]" -e plugins/content -e plugins/distribution -e plugins/ray

# The tests start many processes, and each would compile every library that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo test pytest lint test-oldest gpu

demo: $(VENV)/.embedded
	$(BIN)/worldatlas score --each examples/models/* --out runs/demo

test: lint pytest

pytest: $(VENV)/.full
	$(BIN)/pytest --numprocesses 2 --dist loadfile --max-worker-restart 0

lint: $(VENV)/.full
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The tests on the lowest version of each requirement. JAX needs NumPy 2, so its tests skip.
test-oldest: $(VENV)/.full
	$(BIN)/uv venv --quiet --clear --seed --python $(BIN)/python $(OLDEST)
	$(BIN)/uv pip install --quiet --python $(OLDEST) --resolution lowest-direct -e ".[plot]" \
		-e plugins/trajan $(PLUGINS)
	$(BIN)/uv pip freeze --quiet --python $(OLDEST) --exclude-editable > $(OLDEST)/lowest.txt
	$(BIN)/uv pip install --quiet --python $(OLDEST) -c $(OLDEST)/lowest.txt -e ".[test]"
	$(OLDEST)/bin/pytest --numprocesses 2 --dist loadfile --max-worker-restart 0 -m "not packaging"

# On a machine with an NVIDIA card: the conformance cases on it, then both networks' benchmarks.
gpu: $(VENV)/.full
	@test -d "$(WORLDSCORE)" -a -d "$(TAPNET)" || \
		{ echo "usage: make gpu WORLDSCORE=CHECKOUT TAPNET=CHECKOUT" >&2; exit 2; }
	$(BIN)/pip install --quiet "$(JAX_GPU)"
	$(BIN)/python -c "import torch; assert torch.cuda.is_available(), 'torch sees no GPU'"
	$(BIN)/python -c "import jax; jax.devices('gpu')"
	PYTHONPATH="$(TAPNET)" $(BIN)/pytest plugins/trajan
	$(BIN)/pytest plugins/flow_aepe plugins/memory plugins/fidelity plugins/content \
		plugins/distribution tests/test_gpu_choice.py
	for precision in auto float32 bfloat16; do \
		$(BIN)/python benchmarks/sea_raft_vs_worldscore.py "$(WORLDSCORE)" --frames 81 \
			--precision $$precision || exit; done
	for precision in auto float32 bfloat16; do \
		$(BIN)/python benchmarks/trajan_vs_tapnet.py "$(TAPNET)" --whole-clips \
			--precision $$precision || exit; done

$(BIN)/pip:
	@$(PYTHON) -c "import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		'This needs Python 3.11 or later, and $(PYTHON) is %d.%d. Name another, as in: ' \
		'make demo PYTHON=python3.12' % sys.version_info[:2])"
	$(PYTHON) -m venv $(VENV) || { rm -f $(BIN)/python* $(VENV)/pyvenv.cfg; exit 1; }

$(VENV)/.embedded: $(PROJECTS) | $(BIN)/pip
	$(BIN)/pip install --quiet -e . -e plugins/flow_aepe -e plugins/trajan -e plugins/camera_error \
		-e plugins/memory -e plugins/fidelity
	touch $@

$(VENV)/.full: $(PROJECTS) | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --quiet --python $(VENV) -e ".[dev,plot]" -e "plugins/trajan[tapnet]" \
		$(PLUGINS)
	touch $@ $(VENV)/.embedded
