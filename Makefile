PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/minio/bin:$(TOOLS)/buf/bin:$(PATH)

VERSION := $(shell sed -n 's/^__version__ = "\(.*\)"/\1/p' libs/parsefleet/__init__.py)
DOCKER ?= docker
IMAGE ?= parsefleet:$(VERSION)
PROMETHEUS_IMAGE ?= prom/prometheus:v2.34.0
BENCH ?= board.scale board.schedule board.replicas soak
DEMO := cli/parsefleet_cli/demo_dataset

CONDA := $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool) 2>/dev/null)))
PIP := -m pip install --quiet --disable-pip-version-check
# What fills .venv. With uv, INSTALLER="uv pip install --python .venv" is faster.
INSTALLER ?= $(BIN)/python $(PIP)

# $(call fetch,PROGRAM,PACKAGE) takes a program from conda-forge, unless it is installed already.
fetch = command -v $(1) >/dev/null || { test -n "$(CONDA)" && \
	"$(CONDA)" create --quiet --yes --prefix "$(TOOLS)/$(1)" --override-channels --channel conda-forge $(2) >/dev/null; }

# Installs what package.json names, unless it is current.
npm_ci = test node_modules/.package-lock.json -nt package-lock.json || npm ci --no-audit --no-fund

# $(call generate,FOLDER) writes the stubs below that folder.
generate = $(BIN)/python -m grpc_tools.protoc --proto_path=protos --plugin=protoc-gen-mypy=$(BIN)/protoc-gen-mypy \
	--python_out=$(1) --mypy_out=quiet:$(1) protos/parsefleet/v1/*.proto && \
	$(BIN)/python -m grpc_tools.protoc --proto_path=protos --plugin=protoc-gen-mypy_grpc=$(BIN)/protoc-gen-mypy_grpc \
	--grpc_python_out=$(1) --mypy_grpc_out=quiet:$(1) $$(grep -l '^service' protos/parsefleet/v1/*.proto)

.PHONY: demo install test node-modules test-model test-cluster lint lint-js format stubs lock docs dashboards demo-dataset bench board image image-arms push

demo: install ## Install four open-source parsers, and rank them on the packaged contracts
	@echo "The demo ranks open-source parsers, and installs those that are missing." >&2
	@$(BIN)/parsefleet arms install liteparse markitdown pdfplumber pypdf || \
		echo "The demo goes on without those that could not be installed." >&2
	@$(BIN)/parsefleet demo
	@echo "To get the parsefleet command in this shell: source $(BIN)/activate" >&2

install: $(VENV)/.installed ## Put the parsefleet command in .venv/bin

test: $(VENV)/.dev node-modules ## Run the tests
	@$(call fetch,minio,minio-server) || echo "No MinIO server could be fetched: the S3 tests will skip."
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal $(ARGS)

test-model: $(VENV)/.dev $(TOOLS)/model/.installed ## Run reader, judge and forge's wording against a real, small model
	TRANSFORMERS="$(TOOLS)/model/bin/transformers" $(BIN)/pytest -m model $(ARGS)

test-cluster: $(VENV)/.dev node-modules ## Install the chart with IMAGE in the cluster that KUBECONFIG names, and test it
	@test -n "$$KUBECONFIG" || { echo "Set KUBECONFIG to a cluster that tests may use, such as kind's."; exit 1; }
	IMAGE="$(IMAGE)" MINIO_IMAGE="$(MINIO_IMAGE)" PROMETHEUS_IMAGE="$(PROMETHEUS_IMAGE)" \
		$(BIN)/pytest -m cluster --exitfirst tests/cluster $(ARGS)

image: ## Build IMAGE, for the gateway, and IMAGE-slim, for all else
	$(DOCKER) build $(BUILD_ARGS) --file docker/Dockerfile --target slim --tag "$(IMAGE)-slim" .
	$(DOCKER) build $(BUILD_ARGS) --file docker/Dockerfile --tag "$(IMAGE)" .

image-arms: ## Build IMAGE-arms, which also has the open-source parsers that ARMS names
	@test -n "$(ARMS)" || { echo 'Name the parsers: make image-arms ARMS="docling-local mineru"'; exit 1; }
	$(DOCKER) build $(BUILD_ARGS) --file docker/Dockerfile --target arms --build-arg ARMS="$(ARMS)" --tag "$(IMAGE)-arms" .

push: ## Build both images and the chart, and publish them to REGISTRY
	@test -n "$(REGISTRY)" || { echo "Name your registry: make push REGISTRY=registry.corp.example/team"; exit 1; }
	DOCKER="$(DOCKER)" BUILD_ARGS="$(BUILD_ARGS)" HELM_ARGS="$(HELM_ARGS)" docker/push "$(REGISTRY)" $(VERSION)

lint: $(VENV)/.dev lint-js ## Check style, types, imports, protos and stubs
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy charts/dashboards.py
	$(BIN)/lint-imports --no-cache
	@$(call fetch,buf,buf=1.66) || { echo "Install buf, or micromamba to fetch it."; exit 1; }
	cd protos && buf lint
	@fresh=$$(mktemp -d) && trap 'rm -rf "$$fresh"' EXIT && $(call generate,$$fresh) && \
		diff -r -x __init__.py -x __pycache__ "$$fresh/parsefleet/v1" libs/parsefleet/v1 || \
		{ echo "The stubs are out of date: run make stubs."; exit 1; }

# Only these use Node, so a copy that was fetched is on no other target's path.
node-modules lint-js format: export PATH := $(PATH):$(TOOLS)/npm/bin

node-modules:
	@{ $(call fetch,npm,nodejs=22) && { $(npm_ci); }; } || echo "axe-core and oidc-provider could not be fetched: their tests will skip."

lint-js: ## Check the JavaScript's style with Biome, and its types with tsc
	@$(call fetch,npm,nodejs=22) || { \
		echo "The JavaScript was NOT checked. Install Node and npm, or micromamba to fetch them."; \
		test "$$TESTS_MUST_NOT_SKIP" != 1; exit; }; \
	set -ex; \
	$(npm_ci); \
	node_modules/.bin/biome ci --error-on-warnings; \
	node_modules/.bin/tsc --project services/parsefleet_scorer/explorer/web; \
	node_modules/.bin/tsc --project services/parsefleet_web/assets

format: $(VENV)/.dev ## Apply ruff's fixes and formatting, and Biome's once `make lint` has installed it
	$(BIN)/ruff check --fix-only --quiet .
	$(BIN)/ruff format .
	test ! -x node_modules/.bin/biome || node_modules/.bin/biome check --write

stubs: $(VENV)/.dev ## Generate the stubs from the protos
	@rm -f libs/parsefleet/v1/*_pb2* && $(call generate,libs)

lock: $(VENV)/.dev ## Pin the dependencies of pyproject.toml; ARGS=--upgrade moves the pins
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate $(ARGS) \
		pyproject.toml --extra dev --output-file requirements-dev.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --constraint requirements-dev.txt --output-file requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --extra aws --extra azure --extra google --extra math --extra ocr \
		--constraint requirements-dev.txt --output-file docker/requirements.txt
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --excludes docker/slim-excludes.txt \
		--constraint requirements-dev.txt --output-file docker/requirements-slim.txt

docs: $(VENV)/.dev ## Generate the reference of commands and flags
	$(BIN)/python -m parsefleet_cli.reference > docs/reference/commands.md

dashboards: $(VENV)/.dev ## Generate the Grafana dashboards
	$(BIN)/python -m charts.dashboards

demo-dataset: $(VENV)/.dev ## Forge the packaged dataset again; needs LibreOffice
	$(BIN)/parsefleet forge --synthetic 10 --pages 3 --seed 1 --max-questions 12 --no-scans --replace --out $(DEMO)
	rm -r $(DEMO)/synthetic_docx

bench: $(VENV)/.dev $(TOOLS)/inspect/.installed ## Measure a whole board and soak it in faults; BENCH=NAME runs one
	@$(call fetch,minio,minio-server) || { echo "Install a MinIO server, or micromamba to fetch it."; exit 1; }
	@for name in $(BENCH); do echo "== $$name"; \
		INSPECT_PYTHON="$(TOOLS)/inspect/bin/python" $(BIN)/python -m benchmarks.$$name $(ARGS) || exit; done

board: install ## Rank the open-source parsers on public documents, and write the board into the docs
	@test -n "$(DPBENCH)" -a -n "$(REDLINES)" || { echo "Name two folders: make board DPBENCH=DIR REDLINES=DIR"; exit 1; }
	$(BIN)/python -m benchmarks.public_board "$(DPBENCH)" "$(REDLINES)" $(ARGS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "parsefleet needs Python 3.11 or later. Name one: make PYTHON=python3.12"; exit 1; }
	@$(PYTHON) -m venv $(VENV) || { rm -rf $(VENV); exit 1; }

$(VENV)/.installed: requirements.txt pyproject.toml | $(BIN)/python
	@echo "Installing parsefleet into $(VENV). This takes a minute or two, once."
	@$(INSTALLER) --requirement requirements.txt --editable .
	@touch $@

$(VENV)/.dev: requirements-dev.txt $(VENV)/.installed
	$(INSTALLER) --no-deps --requirement requirements-dev.txt
	@touch $@

$(TOOLS)/model/.installed: tests/model/requirements.txt
$(TOOLS)/inspect/.installed: benchmarks/board/requirements.txt
$(TOOLS)/model/.installed $(TOOLS)/inspect/.installed:
	$(PYTHON) -m venv "$(@D)"
	"$(@D)/bin/python" $(PIP) --requirement $^
	@touch "$@"
