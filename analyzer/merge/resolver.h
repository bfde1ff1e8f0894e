/* Turns addresses into the catalog's functions, locations, calls and backtraces, working out each
 * distinct address and call once. One thread at a time. */
#pragma once

#include "analyzer/merge/catalog.h"
#include "analyzer/merge/coverage.h"
#include "analyzer/merge/witness.h"
#include "analyzer/symbols/variables.h"

/* An address inside an instruction. */
struct place {
    uint64_t address;
    uint64_t module; /* from resolver_module, or NO_ID; wide, so that the struct has no padding */
};

/* Starts as {0} but for `catalog`. */
struct resolver {
    struct catalog *catalog;
    VEC(struct resolver_module {
        struct binary *binary;
        uint32_t id;
        id_vec functions;   /* by symbol, plus one; made when first needed */
        bool has_variables; /* they are listed when a lock needs a name */
        variable_vec variables;
        struct coverage coverage;
    }) modules;
    struct intern place_keys, variant_keys, answer_keys;
    struct pair_index call_index;
    VEC(struct resolved_place) places;
    VEC(struct resolved_call) calls;
    id_vec hidden; /* the locations at which functions left by a tail call */
    id_vec frames, lines;
    inlined_copy_vec chain;
    struct tail_calls tail_calls;
    VEC(struct doubt) doubts;
    VEC(unsigned char) answers; /* the witness's, to one call's doubts */

    /* Of the thread at hand. */
    const struct link_scope *scope;
    uint32_t scope_id;
    struct witness *witness;
    uint64_t serial;
    bool was_in_doubt; /* set whenever an answer may depend on the thread's counts */
};

/* Takes the binary over; null gives [unknown] rows. */
uint32_t resolver_module(struct resolver *resolver, struct module module, struct binary *binary);
/* Takes in what a dump says that `record --count` counted there. */
void resolver_note_counted(struct resolver *resolver, uint32_t module,
                           const struct dump_module *recorded);
/* Null for NO_ID too. */
struct binary *resolver_binary(const struct resolver *resolver, uint64_t module);

/* Between these two, calls are those of one thread. Equal scopes must have equal ids, and the
 * witness may be null. */
void resolver_enter(struct resolver *resolver, const struct link_scope *scope, uint32_t scope_id,
                    struct witness *witness);
void resolver_leave(struct resolver *resolver);

uint32_t resolve_function(struct resolver *resolver, struct place place);
/* NO_ID if the module has no such function. */
uint32_t resolve_named(struct resolver *resolver, uint32_t module, const char *name);
/* What a thread waited for, by its name or else its address; NO_ID if it has neither. */
uint32_t resolve_object(struct resolver *resolver, const char *name, struct place place);

struct call_place {
    struct place place;
    enum location_kind kind;
};

uint32_t resolve_location(struct resolver *resolver, struct call_place place);
/* False if the counts of the function there are only some part of its calls. */
bool resolver_trusts_counts(struct resolver *resolver, struct place place);
uint32_t resolve_call(struct resolver *resolver, struct call_place from, struct place to);

struct call_ends {
    struct call_place from;
    struct place to;
};

/* The same for many at once, which is quicker in a large program. */
void resolve_calls(struct resolver *resolver, const struct call_ends *ends, size_t count,
                   uint32_t *calls);
/* Frames come innermost first. */
uint32_t resolve_backtrace(struct resolver *resolver, const struct call_place *frames,
                           size_t depth);
/* Extends the backtrace, which ends in `from`, by the functions that tail calls hid. */
uint32_t resolve_hidden_frames(struct resolver *resolver, uint32_t backtrace,
                               struct call_place from, struct place to);
/* Call it INTERN_LOOKAHEAD questions before one about that place. */
static inline void resolver_expect(const struct resolver *resolver, struct place place)
{
    intern_prefetch(&resolver->place_keys, &place, sizeof place);
}

void resolver_deinit(struct resolver *resolver);
