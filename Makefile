PYTHON ?= python3
BIN := .venv/bin
OLD := .venv-jetpack

.PHONY: demo test lint test-jetpack test-gpu soak bench

demo: .venv/.base
	$(BIN)/edgetrack demo

test: lint test-jetpack
	$(BIN)/pytest

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The runtime on JetPack 6's Python and NumPy, with no torch.
test-jetpack: $(OLD)/.ready
	$(OLD)/bin/pytest -m 'not gpu and not soak and not once'

test-gpu: .venv/.base
	$(BIN)/pip install -q -e '.[cuda,test]'
	$(BIN)/pytest -m gpu

soak: .venv/.dev
	$(BIN)/pytest -m soak

bench: .venv/.dev
	$(BIN)/pytest benchmarks

.venv/.base: pyproject.toml
ifneq ($(wildcard /etc/nv_tegra_release),)
	engines/install-jetson.sh
else
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
endif
	touch $@

# TrackEval is the evaluator's oracle. Its own requirements would bring a second, clashing OpenCV.
.venv/.dev: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q --no-deps uv torch==2.13.0 trackeval==1.3.0
	$(BIN)/uv pip install -q --python .venv -e '.[dev]'
	touch $@ .venv/.base

$(OLD)/.ready: .venv/.dev
	PYENV_VERSION=3.10 $(BIN)/uv venv -q --clear --python 3.10 $(OLD)
	$(BIN)/uv pip install -q --python $(OLD) -e '.[test]' numpy==1.21.5
	touch $@
