# Short names for the CMake presets. docs/building.md explains each.
build = cmake --preset $(1) >/dev/null && cmake --build $(if $(filter native,$(1)),build,build/$(1))

.PHONY: all windows demo test bench hashes packages clean
all:
	$(call build,native) --target libraries rhw_command
windows:
	@scripts/install-packages windows
	$(call build,win64)
	$(call build,win32)
demo:
	@scripts/install-packages demo
	$(call build,native) --target libraries rhw_command demo
	@echo "The pictures:" && ls -1 "$(CURDIR)"/build/demo/*.png
test:
	@scripts/install-packages test
	$(MAKE) --no-print-directory windows
	$(call build,arm64) --target rules same_bits
	$(call build,native)
	ctest --test-dir build --parallel $(shell nproc) --no-tests=error --output-on-failure
bench:
	@scripts/install-packages bench
	$(call build,win64)
	$(call build,win32)
	$(call build,native) --target bench
	bench/compare.py $(ARGS)
hashes:
	$(call build,native) --target same_bits bench
	build/tests/portable/same_bits write tests/portable/same_bits.txt
	bench/try-scenes build/bench/bench renew
packages: all windows
	@scripts/install-packages packages
	cpack --config build/CPackConfig.cmake
	cpack --config build/win64/CPackConfig.cmake -B build
clean:
	rm -rf build
