/* What libFuzzer calls, and a check that it reports with the input. */
#pragma once

#include "base/error.h"

#include <stdint.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

#define REQUIRE(ok)                                                                                \
    do {                                                                                           \
        if (!(ok)) {                                                                               \
            fprintf(stderr, "%s:%d: not true: %s\n", __FILE__, __LINE__, #ok);                     \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define FUZZ_PATH "fuzzed"

/* Bad input is refused with the file's name and a cure. */
static inline void require_clear_error(const struct error *error)
{
    REQUIRE(error->message && strstr(error->message, FUZZ_PATH) && error->cure);
}
