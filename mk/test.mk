# pytest runs everything, the cmocka programs too. TESTS passes it arguments: TESTS='-k fork'.
PYTEST ?= /usr/bin/python3 -m pytest
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))

.PHONY: test
test: all $(UNIT_TESTS) ## Run the tests
	@mk/packages note test
	@MTGPROF_BUILD=$(BUILD) $(PYTEST) $(TESTS)

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(CORE)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS) -lcmocka

-include $(wildcard $(BUILD)/obj/tests/unit/*.d)
