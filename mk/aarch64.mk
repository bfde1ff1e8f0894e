# The AArch64 runtime, cross-built by both compilers and tested under qemu-user.
.PHONY: test-aarch64
test-aarch64: all ## Cross-build the runtime for AArch64 and test it under qemu-user
	@$(MAKE) --no-print-directory runtime BUILD=$(BUILD)/aarch64-gcc CC=aarch64-linux-gnu-gcc
	@$(MAKE) --no-print-directory runtime BUILD=$(BUILD)/aarch64-clang \
		CC='clang --target=aarch64-linux-gnu'
	@MTGPROF_BUILD=$(BUILD) $(PYTEST) tests/aarch64/emulated.py $(TESTS)
