# The runtime.
.PHONY: runtime
runtime:
