# pytest runs everything, the cmocka programs too. TESTS passes it arguments: TESTS='-k fork'.
PYTEST ?= /usr/bin/python3 -m pytest $(if $(TESTS),,-n auto)
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c tests/tools/*.c))

.PHONY: test
test: all $(TEST_PROGRAMS) ## Run the tests
	@mk/packages note test
	@MTGPROF_BUILD=$(BUILD) $(PYTEST) $(TESTS)

$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

# These parts of the runtime can run in an ordinary program, and so under every sanitizer.
$(BUILD)/tests/unit/test_tick_account: $(BUILD)/obj/runtime/sample/tick_account.o
$(BUILD)/tests/unit/test_perf_timer: $(BUILD)/obj/runtime/sample/perf_timer.o
$(BUILD)/tests/unit/test_runtime: $(patsubst %,$(BUILD)/obj/runtime/%.o,\
	support/bytes support/filters support/lines support/map support/pages dump/disk dump/record_log \
	dump/reserve process/abi process/environment process/image process/probe process/sandbox)

-include $(wildcard $(BUILD)/obj/tests/*/*.d $(BUILD)/obj/runtime/*/*.d)
