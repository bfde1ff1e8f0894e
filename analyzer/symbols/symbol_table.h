/* A binary's symbols as nm lists them, before one name is chosen for each address. */
#pragma once

#include "analyzer/symbols/binary.h"

struct table_symbol {
    uint64_t address;     /* of the code: without the Thumb bit, past a PowerPC descriptor */
    uint64_t size;        /* the ELF size, often 0 for a label */
    uint64_t section_end; /* 0 if the address is not in an executable section */
    const char *name;     /* without a version */
    char nm_class;        /* 'T', 't', 'W' (which may be data), or 'i' for an IFUNC */
    bool is_local;
    bool is_function;
    bool is_object; /* typed as data */
    bool is_thumb;
    bool is_old_version; /* kept only for programs that were linked long ago */
};
typedef VEC(struct table_symbol) table_symbol_vec;

/* In the order of the table, aliases and labels included, but no PLT stubs and no assembler's marks
 * ($x, $t, .L1). They come from the debug file or from .dynsym if the binary is stripped. */
const table_symbol_vec *binary_symbol_table(const struct binary *binary);

/* The one in code with that name; a global one goes before a local one. Null if there is none. */
const struct table_symbol *binary_table_symbol_named(struct binary *binary, const char *name);
