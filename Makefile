# Each target installs what it needs, in the user's cache folder.

export BERGY_CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/bergy
export BERGY_CONDA ?= $(or $(shell command -v micromamba),$(MAMBA_EXE),$(shell command -v mamba),$(shell command -v conda),$(CONDA_EXE))
ENV_KEY := $(shell cat environment.yml cmake/pinned.txt tests/requirements.txt | cksum | cut -d' ' -f1)
export BERGY_ENV := $(BERGY_CACHE)/env-$(ENV_KEY)

export CCACHE_DIR ?= $(BERGY_CACHE)/ccache
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true
export AWS_EC2_METADATA_DISABLED := true

PRESET ?= release
JOBS ?= $(shell nproc)
FUZZ_TARGETS ?= checksums metadata puffin variant avro avro_data sql
FUZZ_SECONDS ?= 600
FUZZ_LIMIT := -max_total_time=$(FUZZ_SECONDS)
KILLS ?= 1000
SEEDS ?= 100000
FIRST_SEED ?= 0
# Small statements take a fifth less time if freed memory is not given back.
KEEP_HEAP := glibc.malloc.tcache_count=4000:glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456
BUILD := build/$(PRESET)
RUN := env PATH="$(BERGY_ENV)/bin:$(PATH)" BERGY="$(CURDIR)/$(BUILD)/bergy" \
  PYTHONPATH="$(CURDIR)/$(BUILD)/python"
CONFIGURED := $(BUILD)/configured-$(ENV_KEY)

.PHONY: build python all demo test sanitize sanitize-core core-tests soak \
  fuzz lint lint-braces format interop bench package setup \
  compare-optimizer compare-spark environment clean
.NOTPARALLEL:

build: $(CONFIGURED)
	@$(RUN) cmake --build $(BUILD) --parallel $(JOBS) --target bergy

# The Python package, where PYTHONPATH can find it.
python: $(CONFIGURED)
	@$(RUN) cmake --build $(BUILD) --parallel $(JOBS) --target bergy_parts
	@$(RUN) cmake --install $(BUILD) --component python --prefix $(BUILD)/python >/dev/null
	@find $(BUILD)/python -type l -delete
	@cp -rs $(CURDIR)/python/* $(BUILD)/python

all: python
	@$(RUN) cmake --build $(BUILD) --parallel $(JOBS)

demo: build
	@rm -rf build/demo
	@BERGY="$(CURDIR)/$(BUILD)/bergy" examples/tour.sh build/demo

test: all
	@$(RUN) ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error
	@$(RUN) $(PYTEST_ENV) python -m pytest -q -rs tests --ignore tests/interop \
	  --numprocesses $(JOBS) --dist worksteal

# Python itself is not built for the sanitizer, and leaks by design.
sanitize: export PYTEST_ENV := ASAN_OPTIONS=detect_leaks=0 \
  LD_PRELOAD=$(BERGY_ENV)/lib/libasan.so:$(BERGY_ENV)/lib/libstdc++.so
sanitize:
	@$(MAKE) --no-print-directory test PRESET=sanitize

# The part of `sanitize` and `fuzz` that is quick: the core's tests, and each parser on its seeds.
sanitize-core:
	@$(MAKE) --no-print-directory core-tests PRESET=sanitize
	@$(MAKE) --no-print-directory fuzz FUZZ_LIMIT=-runs=0

core-tests: $(CONFIGURED)
	@$(RUN) cmake --build $(BUILD) --parallel $(JOBS) --target core_tests
	@$(RUN) $(BUILD)/core_tests --gtest_brief=1

# Runs each target for FUZZ_SECONDS. An input that fails is left in build/fuzz.
fuzz: setup
	@$(RUN) cmake -S tests/fuzz -B build/fuzz -G Ninja --log-level WARNING \
	  --toolchain $(CURDIR)/tests/fuzz/clang.cmake
	@$(RUN) cmake --build build/fuzz --parallel $(JOBS) --target $(FUZZ_TARGETS:%=fuzz_%)
	@cd build/fuzz && for target in $(FUZZ_TARGETS); do mkdir -p corpus/$$target && \
	  $(RUN) ./fuzz_$$target $(FUZZ_LIMIT) -max_len=16384 -timeout=25 \
	    -verbosity=0 -print_final_stats=1 corpus/$$target || exit 1; done

# Kills a writer KILLS times, and then simulates SEEDS seeds, a hundred to a process.
soak: all
	@$(RUN) BERGY_KILLS=$(KILLS) python -m pytest -q tests/test_writers.py -k killed_writer
	@seq $(FIRST_SEED) 100 $$(($(FIRST_SEED) + $(SEEDS) - 1)) | $(RUN) xargs -P $(JOBS) -I {} env \
	  GLIBC_TUNABLES=$(KEEP_HEAP) BERGY_SEED={} BERGY_SEED_COUNT=100 $(BUILD)/engine_tests --gtest_brief=1 --gtest_filter='Simulation.*'

lint: $(CONFIGURED)
	@$(RUN) python scripts/lint.py $(BUILD)

lint-braces: $(CONFIGURED)
	@$(RUN) python -B scripts/nested_braces.py $(BUILD)

format: $(CONFIGURED)
	@$(RUN) python scripts/lint.py --fix $(BUILD)

interop: all package
	@scripts/setup-peers.sh
	@scripts/setup-stores.sh
	@scripts/setup-duckdb-peer.sh
	@scripts/setup-postgres.sh
	@scripts/setup-rest-server.sh
	@scripts/setup-chromium.sh
	@scripts/setup-clients.sh
	@$(RUN) "$(BERGY_CACHE)/peers/venv/bin/python" -m pytest -q tests/interop \
	  --numprocesses $(JOBS) --dist loadfile

# Long runs of the statement generator: STATEMENTS seeds, from FIRST_SEED.
compare-optimizer: build
	@$(RUN) BERGY_SEED=$(FIRST_SEED) BERGY_SEED_COUNT=$(or $(STATEMENTS),200000) \
	  python -m pytest -qs tests/test_generated.py

# The tests start Java with only its quick compiler, which a long run outgrows.
# The memory is for its parser's cache, which grows with each statement.
compare-spark: build
	@scripts/setup-peers.sh
	@$(RUN) BERGY_SEED=$(FIRST_SEED) BERGY_SEED_COUNT=$(or $(STATEMENTS),20000) \
	  _JAVA_OPTIONS="-XX:TieredStopAtLevel=4 -XX:+UseSerialGC -Xmx8g" \
	  "$(BERGY_CACHE)/peers/venv/bin/python" -m pytest -qs tests/interop/test_generated_statements.py

bench: python
	@scripts/setup-peers.sh
	@scripts/setup-duckdb-peer.sh
	@scripts/setup-stores.sh
	@scripts/setup-bench.sh
	@$(RUN) "$(BERGY_CACHE)/peers/venv/bin/python" -m bench $(ARGS)

package: python
	@scripts/package.sh $(BUILD)

# For scripts/build_backend.py.
environment:
	@$(RUN) env -0

setup:
	@scripts/setup.sh

$(CONFIGURED): | setup
	@rm -f $(BUILD)/configured-*
	@$(RUN) cmake --preset $(PRESET) --fresh --log-level WARNING
	@touch $@

clean:
	rm -rf build dist
