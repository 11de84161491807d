# Needs Python 3.11 or later, and Java 17 or later. To use your own Nextflow: make demo NEXTFLOW=nextflow
PYTHON ?= python3
NEXTFLOW ?= $(CURDIR)/.venv/bin/nextflow
export NEXTFLOW
export PATH := $(CURDIR)/.venv/bin:$(PATH)

# Groovy 4.0.31 replaces the version that Nextflow 24.10.0 names, which fails on Java 25.
GROOVY := $(foreach part,groovy groovy-json groovy-nio groovy-templates groovy-xml groovy-yaml,+org.apache.groovy:$(part):4.0.31)
JARS := io.nextflow:nextflow:24.10.0$(subst $() ,,$(GROOVY))

.PHONY: setup demo test test-docker lint images lock

setup: .venv/.installed $(if $(filter file,$(origin NEXTFLOW)),.venv/bin/nextflow)

demo: setup demo/data/with_reads.csv
	"$(NEXTFLOW)" run . -profile tiny --input demo/data/with_reads.csv --fasta demo/data/reference.fa --callers none \
		--catalog demo/data/catalog.vcf --ped demo/data/family.ped --genes demo/data/genes.gff3 \
		--frequencies demo/data/catalog.vcf --budget 48 --outdir demo/results -work-dir demo/work
	@echo "Open demo/results/report.html"

demo/data/with_reads.csv: | setup
	rm -rf demo/data
	.venv/bin/sv-weave simulate family --outdir demo/data

test: setup
	.venv/bin/pytest --numprocesses auto --dist loadfile -m 'not docker'

test-docker: setup
	.venv/bin/pytest --numprocesses 2 --dist loadfile -m docker

lint: setup
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports --no-cache

images: setup
	"$(NEXTFLOW)" run images.nf $(if $(REGISTRY),--registry '$(REGISTRY)')

# After a change to the dependencies in pyproject.toml. Needs uv.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml \
		--output-file containers/core/requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate pyproject.toml --extra dev \
		--constraint containers/core/requirements.txt --output-file environment/requirements.txt

.venv/bin/python:
	$(PYTHON) -m venv .venv

.venv/.installed: environment/requirements.txt pyproject.toml | .venv/bin/python
	.venv/bin/python -m pip install --quiet --no-deps --requirement environment/requirements.txt --editable .
	.venv/bin/python -m compileall -q bin/svweave
	touch $@

.venv/bin/nextflow: environment/nextflow | .venv/.installed
	.venv/bin/jgo --system-java --class-path-only --resolver python --timeout 180 --quiet --links copy \
		--cache-dir .venv/jgo --repo-cache .venv/jgo/downloads info envdir $(JARS) > /dev/null
	mkdir -p .venv/share/nextflow
	cp .venv/jgo/envs/io/nextflow/nextflow/*/*/*.jar .venv/share/nextflow/
	rm -r .venv/jgo
	cp $< $@
