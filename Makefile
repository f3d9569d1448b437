PYTHON ?= $(firstword $(shell command -v python$$(cat .python-version)) python3)
DATA ?= ../shared/data
SURVIVAL ?= ../shared/survival
BIN := .venv/bin

.PHONY: serve test lint bench peers constraints

serve: .venv/.installed
	@exec $(BIN)/vimstab serve $(ARGS)

test: .venv/.installed-dev
	$(BIN)/python -m compileall -q vimstab api worker migrations
	$(BIN)/python -c "import vimstab.forest; vimstab.forest.warm()"
	$(BIN)/python -m pytest -n 2 --dist loadfile $(ARGS)

lint: .venv/.installed-dev .tools/biome/bin/biome
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	.tools/biome/bin/biome ci

bench: .venv/.installed-dev peers
	$(BIN)/python -m benchmarks.forest $(DATA) $(ARGS)
	$(BIN)/python -m benchmarks.engine $(DATA)
	$(BIN)/python -m benchmarks.survival $(SURVIVAL)

# The forests that ours is measured against. They stay out of .venv: none is a dependency.
peers: .tools/r/bin/Rscript .tools/boruta/bin/Rscript .tools/python/.installed

.tools/r/bin/Rscript:
	micromamba create -y -q -p $(CURDIR)/.tools/r -c conda-forge r-ranger r-randomforest r-randomforestsrc r-jsonlite r-httr2

.tools/boruta/bin/Rscript:
	micromamba create -y -q -p $(CURDIR)/.tools/boruta -c conda-forge r-boruta r-ranger

.tools/compose/bin/docker-compose:
	micromamba create -y -q -p $(CURDIR)/.tools/compose -c conda-forge docker-compose

.tools/biome/bin/biome:
	micromamba create -y -q -p $(CURDIR)/.tools/biome -c conda-forge biome=2.4

# RHEL 9's, the oldest that we test.
.tools/sqlite:
	micromamba create -y -q -p $(CURDIR)/$@ -c conda-forge sqlite=3.34

.tools/python/.installed:
	micromamba create -y -q -p $(CURDIR)/.tools/python -c conda-forge python=3.12 pip
	.tools/python/bin/pip install -q scikit-learn-intelex pyfru comprisk ipss pandas pyarrow
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e .
	touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[dev]'
	touch $@ .venv/.installed

constraints:
	$(BIN)/pip freeze --exclude-editable > constraints.txt
