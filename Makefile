# `make help` lists the targets. Each one installs what it needs into .venv, with no need for root.

PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/python -m pytest -q -n auto --dist worksteal
DEMO := driver/yolobox/demo
PRINT_PHOTO := from matplotlib import cbook; print(cbook.get_sample_data("grace_hopper.jpg", False))
CHECK_PYTHON := import sys; (3, 10) <= sys.version_info[:2] <= (3, 12) or \
  sys.exit("pynq needs Python 3.10 to 3.12: name one, as in make demo PYTHON=python3.12")
KERNEL_LISTS = $(or $(wildcard vivado/rtl/*/*.f),$(error vivado/rtl holds no kernel: no NAME/NAME.f))

.DEFAULT_GOAL := help
.PHONY: help install demo test test-full lint csim cosim synth bench generate clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-10s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

install: .venv/installed ## Install the package, editable, with the development tools

.venv/installed: pyproject.toml setup.cfg setup.py $(shell find driver/yolobox/native/src -type f)
	@test -x $(BIN)/python || { $(PYTHON) -c '$(CHECK_PYTHON)' && $(PYTHON) -m venv .venv; }
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@

demo: install ## Decode a recorded photo on the simulated board, and draw build/demo.jpg
	mkdir -p build
	$(BIN)/yolobox decode $(DEMO)/grace_hopper.npz --place sim --names $(DEMO)/coco.names \
	  --photo "$$($(BIN)/python -c '$(PRINT_PHOTO)')" --out build/demo.jpg

test: lint ## Run the linters and the tests
	$(PYTEST)

test-full: synth ## Run the slow checks, which `make test` leaves out
	$(PYTEST) -m slow

lint: install ## Run ruff, mypy, import-linter and Verilator's lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	for list in $(KERNEL_LISTS); do for bits in 64 128; do \
	  $(BIN)/python -m yolobox.sim.toolchain verilator --lint-only -Wall -F $$list \
	    --top-module $$(basename $$list .f) -GBUS_BITS=$$bits --quiet || exit 1; \
	done; done

csim: install ## Compile the HLS C++ with g++, and check it against the bit-true model
	$(PYTEST) tests/csim

cosim: install ## Check the RTL with cocotb; RTL=folder checks other Verilog, such as Vitis's
	YOLOBOX_RTL="$(RTL)" $(PYTEST) tests/cosim

synth: install ## Map the kernels with Yosys, print their size and depth, and fail above a cap
	$(BIN)/python scripts/synth.py

bench: install ## Time the CPU and the simulated board beside other libraries; draw build/bench.png
	mkdir -p build
	$(BIN)/yolobox bench --place sim --plot build/bench.png
	$(BIN)/python -m yolobox.bench.stream sim

include vivado/overlay.mk

generate: install ## Write the C++ headers and SystemVerilog packages from driver/yolobox/hw
	$(BIN)/python -m yolobox.hw.generate .

clean: ## Remove the environment and all that was built in this folder
	rm -rf .venv build dist driver/*.egg-info driver/yolobox/*/*.so
