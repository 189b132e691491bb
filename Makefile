# make          builds target/release/abreast, and the Vulkan driver beside it
# make test     runs the tests
# make lint     checks formatting and lints
# make demo     draws a picture with a kernel, and times it beside scalar C
# make bench    times the kernels of benches/real-kernels; with ISPC=PATH, beside that compiler
# make fuzz     compares 1000 more generated programs, or COUNT=N: see docs/testing.md
# make wheel    builds the Python package into target/wheels
# make dist     packs an archive and a .deb into target/dist
#
# Each installs what it needs first: see scripts/setup.

ABREAST := target/release/abreast
COUNT := 1000
DEMO := target/demo
PYTHON_TOOLS := target/python-tools
PYTHON_FILES = $(shell git ls-files '*.py' '*.pyi')

.PHONY: build wheel test lint demo bench dist fuzz

build:
	@scripts/setup build
	cargo build --release --locked -p abreast -p abreast-vulkan

test: $(PYTHON_TOOLS)/bin/ruff
	@scripts/setup test
	cargo test --workspace --locked
	cargo build --workspace --locked
	rm -rf target/python && mkdir target/python && cp -R crates/python/abreast target/python/
	cp target/debug/libabreast_python.so target/python/abreast/_native.so
		ABREAST_CACHE= PYTHONPATH=target/python $(PYTHON_TOOLS)/bin/python -m unittest discover crates/python/tests
	target/debug/abreast vulkan vulkaninfo --summary | grep 'deviceName.*abreast'
	ABREAST_CACHE= target/debug/abreast vulkan $(PYTHON_TOOLS)/bin/python crates/vulkan/tests/wgpu_compute.py

lint: $(PYTHON_TOOLS)/bin/ruff
	@scripts/setup build
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	$(PYTHON_TOOLS)/bin/ruff format --check $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/ruff check $(PYTHON_FILES)
	$(PYTHON_TOOLS)/bin/mypy --strict $(filter-out benches/shaders/% benches/python/% crates/vulkan/tests/%,$(PYTHON_FILES))

$(PYTHON_TOOLS)/bin/ruff: Makefile
	@scripts/setup test
	python3 -m venv $(PYTHON_TOOLS)
	$(PYTHON_TOOLS)/bin/pip install --quiet 'ruff==0.17.*' 'mypy==2.5.*' numpy wgpu
	@touch $@

demo: build
	@mkdir -p $(DEMO)
	$(ABREAST) examples/demo/newton.ispc --pic -o $(DEMO)/newton.o -h $(DEMO)/newton.h
	$(CC) -O3 -march=native -I$(DEMO) examples/demo/main.c $(DEMO)/newton.o -lpng -lm -o $(DEMO)/newton
	$(DEMO)/newton $(DEMO)/newton.png

bench: build
	benches/run.py $(ABREAST) $(if $(ISPC),--against $(ISPC) --tuned avx2 --chart target/speed-up.svg)

wheel: $(PYTHON_TOOLS)/bin/ruff
	$(PYTHON_TOOLS)/bin/pip install --quiet maturin wheel auditwheel ziglang
	PATH="$(CURDIR)/$(PYTHON_TOOLS)/bin:$$PATH" scripts/wheel/build

dist: build
	cargo rustc --release --locked -p abreast-runtime --crate-type staticlib
	scripts/dist

fuzz: build
	cargo run --release --locked -p abreast-fuzz -- ispc $(ABREAST) run target/fuzz/ispc $(COUNT)
	cargo run --release --locked -p abreast-fuzz -- shader $(ABREAST) run target/fuzz/shader $$(($(COUNT) / 10))
