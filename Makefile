# Each target installs the Debian or Ubuntu packages that it lacks. Elsewhere, use CMake's presets.
IMAGE ?= examples/data/cat.png
PYTHON ?= python3
export IMAGE

CTEST = ctest --output-on-failure --parallel 2 --no-tests=error --test-dir

.PHONY: build demo test sanitize bench lint format clean
.NOTPARALLEL:

build:
	@scripts/packages.sh build
	cmake --preset release --log-level=WARNING
	cmake --build build --target weft_cli quantize

demo: build
	build/examples/quantize "$$IMAGE" build/quantized.png

test:
	@scripts/packages.sh build test
	cmake --preset release --log-level=WARNING -DWEFT_BUILD_TESTS=ON
	cmake --build build --target weft_cli quantize weft_tests
	$(CTEST) build

sanitize:
	@scripts/packages.sh build test
	cmake --preset asan --log-level=WARNING
	cmake --build build-asan
	$(CTEST) build-asan
	cmake --preset tsan --log-level=WARNING
	cmake --build build-tsan --target weft_tests
	$(CTEST) build-tsan -R threads

bench:
	@scripts/packages.sh build bench
	cmake --preset release --log-level=WARNING -DWEFT_BUILD_BENCH=ON
	cmake --build build --target benchmarks
	$(PYTHON) bench/run.py $(ARGS)

lint:
	@scripts/packages.sh build test bench lint
	cmake --preset release --log-level=WARNING -B build-lint -DWEFT_BUILD_TESTS=ON \
	  -DWEFT_BUILD_BENCH=ON -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
	npm ci --no-audit --no-fund
	scripts/lint.sh

format:
	@scripts/packages.sh lint
	git ls-files -z '*.cpp' '*.cc' '*.h' | xargs -0 clang-format-16 -i

clean:
	rm -rf build build-*
