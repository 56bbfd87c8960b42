# Short names for the CMake presets.
build = cmake --preset $(1) --log-level=WARNING >/dev/null && cmake --build $(2)

.PHONY: all windows clean
all:
	$(call build,native,build --target rhw rhw_command)
windows:
	$(call build,win64,build/win64)
	$(call build,win32,build/win32)
clean:
	rm -rf build
