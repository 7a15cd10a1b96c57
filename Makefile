PYTHON ?= python$(shell cat .python-version)

# gensim is the tests' oracle and the benchmarks' peer. It needs an older Python than ours.
OLDER_PYTHON ?= python3.11
export GENSIM_PYTHON ?= $(if $(wildcard .venv-gensim/ready),.venv-gensim/bin/python)

.PHONY: demo test test-recipes test-windows test-arm lint bench bench-quick docs gensim

demo: .venv-demo/ready
	mkdir -p build/demo
	.venv-demo/bin/python -m w2vcli.demo build/demo/docstrings.txt
	.venv-demo/bin/w2vcli train build/demo/docstrings.txt -o build/demo/model
	@for word in socket matrix thread; do \
		printf '\nnearest to %s:\n' $$word; \
		.venv-demo/bin/w2vcli similar build/demo/model $$word -n 5 || exit; \
	done

test: .venv/ready
	.venv/bin/pytest -q -n auto

# The docs' recipes for PyTorch and spaCy, which take gigabytes to install.
test-recipes: .venv-recipes/ready
	.venv-recipes/bin/pytest -q -m large_library tests/test_recipes.py

# Emulation is slow, so these run the tests that depend most on the system. See .ci/emulate.
test-windows:
	.ci/emulate windows -m pytest -q tests/system tests/store tests/engine/test_steps.py \
		tests/sources/test_events.py tests/sources/test_folders.py tests/sources/test_tables.py \
		tests/training/test_checkpoints.py tests/test_recipes.py

test-arm:
	.ci/emulate arm -m pytest -q tests/system/test_everywhere.py tests/engine/test_steps.py \
		-k "not (hierarchical or softmax or huge)"

lint: .venv/ready
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

# make bench CORPUS=FILE [EVAL="FILE..."] [RELATED=FILE] [RAW=FILE] [CASES=REGEX]
bench: .venv/ready gensim
	$(if $(CORPUS),,$(error name a corpus: make bench CORPUS=FILE))
	.venv/bin/python -m benchmarks "$(CORPUS)" --cases "$(CASES)" $(if $(RAW),--raw "$(RAW)") \
		$(if $(RELATED),--related "$(RELATED)") --eval $(EVAL)

bench-quick: CASES = quick
bench-quick: bench

docs: .venv/ready
	.venv/bin/python tests/reference_page.py > docs/commands.md

gensim: .venv-gensim/ready

.venv-gensim/ready:
	$(OLDER_PYTHON) -m venv .venv-gensim
	.venv-gensim/bin/pip install --quiet --only-binary :all: "gensim>=4.4"
	touch $@

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --no-compile --editable ".[dev]"
	touch $@

.venv-recipes/ready: pyproject.toml
	$(PYTHON) -m venv .venv-recipes
	.venv-recipes/bin/pip install --quiet --no-compile --editable . hypothesis pytest spacy torch
	touch $@

.venv-demo/ready: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/bin/pip install --quiet --editable .
	touch $@
