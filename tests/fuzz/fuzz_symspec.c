/* Parses the first line as a symspec, and matches it against the rest as a symbol and a file. */
#include "analyzer/gprof/symspec.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    SCOPED(free_pointer) char *text = xmemdup(bytes, size, size + 1);
    size_t length = strcspn(text, "\n");
    const char *name = text + length + (text[length] != 0);
    SCOPED(symspec_deinit) struct symspec spec = symspec_parse(text, length);
    REQUIRE(strlen(spec.text) == length && !(spec.function && spec.line));

    struct gprof_entry other = {.symbol = name, .file = name, .line = 1};
    REQUIRE(!symspec_matches(&spec, &other) || !spec.function || !strcmp(spec.function, name));
    REQUIRE(symspec_matches_demangled(&spec, &other) || strcmp(spec.text, name) != 0);

    struct gprof_entry named = {
        .symbol = spec.function ?: "f", .file = spec.file, .line = spec.line};
    REQUIRE(symspec_matches(&spec, &named) || strchr(spec.file, '/'));
    return 0;
}
