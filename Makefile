# Each target installs the system packages that it lacks. PRESET picks a preset from CMakePresets.json.
PRESET ?= release
# For `crosscheck` and `bench`: cpu, cuda or opencl.
DEVICE ?= cpu
JOBS ?= $(shell nproc)
# For `fuzz`: how long each of TARGETS runs.
SECONDS ?= 600
BUILD := $(if $(filter release,$(PRESET)),build,build-$(PRESET))
WEFT := $(BUILD)/bin/weft
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/weft
# Used only where the system has no Highway 1.0.
HIGHWAY := $(CACHE)/highway

BUILD_PACKAGES := ca-certificates ccache cmake g++ ninja-build libcli11-dev libfmt-dev libjpeg-dev libpng-dev \
                  libonnx-dev libprotobuf-dev protobuf-compiler libcsv-dev libfast-float-dev libzip-dev \
                  librandom123-dev nlohmann-json3-dev opencl-c-headers zlib1g-dev libcpp-httplib-dev pkgconf \
                  libutf8proc-dev npm:npm dataset-fashion-mnist
TEST_PACKAGES := libclblast1 libgmock-dev libgtest-dev libonnx-testdata ocl-icd-libopencl1 oclgrind pocl-opencl-icd
TEST_PACKAGES += openmpi-bin python3
SANITIZER_PACKAGES := clang-19 libclang-rt-19-dev llvm-19
WINDOWS_PACKAGES := dpkg-dev g++-mingw-w64-x86-64-posix libz-mingw-w64-dev nasm
FORMAT_PACKAGES := clang-format-19 npm:npm python3
LINT_PACKAGES := $(FORMAT_PACKAGES) clang-19 clang-tidy-19 mypy:mypy shellcheck:shellcheck

# The targets share one build folder and one package manager.
.NOTPARALLEL:
.PHONY: build run docs test lint format peers crosscheck bench gpu-check package test-packages test-fresh-root windows test-windows clean
.PHONY: sanitize sanitized-tests fuzz

define configure
@tools/install-packages $(BUILD_PACKAGES) $(if $(filter address,$(PRESET)),$(SANITIZER_PACKAGES)) $(1)
@tools/install-highway "$(HIGHWAY)"
cmake --preset $(PRESET) -Dhwy_ROOT="$(HIGHWAY)" >/dev/null
endef

build:
	$(call configure)
	cmake --build $(BUILD) --parallel $(JOBS) --target weft_product weft_examples

run: build
	$(WEFT) train --data mnist --out $(BUILD)/mnist.safetensors
	$(WEFT) test $(BUILD)/mnist.safetensors --data mnist

# Rewrites the pages that are generated.
docs: build
	$(WEFT) ops --markdown > docs/operators.md

test:
	$(call configure,$(TEST_PACKAGES) $(if $(WEFT_BROWSER),,chromium:chromium))
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --preset $(PRESET) --parallel $(JOBS)
	WEFT="$(abspath $(WEFT))" npm --prefix apps/studio/web test --silent

sanitize:
	$(MAKE) sanitized-tests PRESET=address
	$(MAKE) sanitized-tests PRESET=thread

sanitized-tests:
	$(call configure,$(TEST_PACKAGES))
	cmake --build $(BUILD) --parallel $(JOBS)
	ctest --preset $(PRESET) --parallel $(JOBS)

fuzz: override PRESET := address
fuzz:
	$(call configure,$(TEST_PACKAGES))
	cmake --build build-address --parallel $(JOBS) --target weft_fuzz
	fuzz/run build-address $(SECONDS) $(TARGETS)

# FILES limits these two to some files.
lint:
	$(call configure,$(TEST_PACKAGES) $(LINT_PACKAGES))
	tools/lint --build $(BUILD) --jobs $(JOBS) $(FILES)

format:
	@tools/install-packages $(FORMAT_PACKAGES)
	tools/lint --format $(FILES)

peers:
	@tools/install-packages python3 g++
	bench/install-peers

crosscheck: build peers
	$(call configure,$(TEST_PACKAGES))
	cmake --build $(BUILD) --parallel $(JOBS) --target exchange_tests operators_tests
	crosscheck/run $(WEFT) --device $(DEVICE)
	tests/manual/check --build $(BUILD) --peers "$(or $(WEFT_PEERS),$(HOME)/.cache/weft-peers)"

# ROWS limits it to some of bench/all's. WORKLOADS, or a GPU as DEVICE, runs only the race of bench/workloads.json.
bench: build peers
ifeq ($(DEVICE)$(WORKLOADS),cpu)
	cmake --build $(BUILD) --parallel $(JOBS) --target eager_bench prediction_bench
	bench/all --weft $(WEFT) --out $(BUILD)/bench $(ROWS)
else
	bench/race --weft $(WEFT) --device $(DEVICE) $(WORKLOADS)
endif

# Makes a folder to copy to any machine with a GPU, and runs it here. CHECK holds arguments for its `run`.
gpu-check:
	$(call configure,libgmock-dev libgtest-dev patchelf:patchelf python3:python3)
	cmake --build $(BUILD) --parallel $(JOBS) --target weft_cli gpu_tests cuda_tests
	tools/pack-gpu-check $(BUILD)
	$(BUILD)/gpu-check/run $(CHECK)

# A .deb and an archive that works wherever it is unpacked, in $(BUILD)/packages.
package:
	$(call configure,dpkg-dev file patchelf:patchelf)
	cmake --build $(BUILD) --parallel $(JOBS) --target weft_product
	cpack --config $(BUILD)/CPackConfig.cmake

test-packages: package
	tests/install/test-packages $(BUILD)

test-fresh-root:
	@tools/install-packages debootstrap git
	tests/install/test-fresh-root

windows:
	@tools/install-packages $(BUILD_PACKAGES) $(WINDOWS_PACKAGES)
	CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) tools/build-windows-libraries "$(CACHE)/windows"
	cmake --preset windows -DWEFT_WINDOWS_LIBRARIES="$(CACHE)/windows" >/dev/null
	cmake --build build-windows --parallel $(JOBS)
	rm -rf build-windows/packages
	cpack --config build-windows/CPackConfig.cmake

# TESTS limits them to those with some text in their names.
test-windows: build windows
	@tools/install-packages python3:python3 wine wine64 $(if $(WEFT_BROWSER),,chromium:chromium)
	WEFT=$(WEFT) WEFT_WINDOWS_ARCHIVE=$$(echo build-windows/packages/*.zip) \
	  python3 -m unittest discover --verbose --start-directory tests/windows $(addprefix -k ,$(TESTS))

clean:
	rm -rf build build-debug build-address build-thread build-windows
