# SECTIONS picks some of: counting gprof commands scaling. Inputs take 3 GB under $(BUILD)/bench.
.PHONY: bench
bench: all ## Time every command beside its peer; run it on an idle machine
	@MTGPROF_BUILD=$(BUILD) PYTHONPATH=tests /usr/bin/python3 tests/bench/bench.py $(SECTIONS)
