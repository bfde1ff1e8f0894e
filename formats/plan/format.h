/* SPDX-License-Identifier: MIT */
/* A plan says how to rewrite one module in memory so that its calls are counted. The tool makes it
 * and the runtime applies it. It lives only in a cache, so its layout may change at any time.
 *
 * The file is a header, the bounds, the patches and the steps. Addresses are those that the module
 * was linked at. Each patch gets a stub, which may count, and then runs the steps of its body: the
 * instructions that the patch displaced, and a jump back. */
#pragma once

#include "formats/dump/format.h"

#include <elf.h>
#include <limits.h>
#include <stdbool.h>

/* Why none of a module's functions is counted. */
enum plan_refusal {
    PLAN_ACCEPTED,
    PLAN_OWN_STACKS,
    PLAN_TEXT_RELOCATIONS,
    PLAN_UNSEEN_HOOKS,
    PLAN_UNSUITABLE_FILE,
    PLAN_REFUSAL_COUNT
};

struct plan_header {
    uint64_t key;
    uint64_t checksum;    /* of all that follows it */
    uint64_t refusal;     /* enum plan_refusal */
    uint32_t bound_count; /* 64-bit addresses, as in a dump's record of counted functions */
    uint32_t site_count;  /* of the patches, these come first */
    uint32_t patch_count, step_count;
};

/* Patches are applied in order, and a later one may cover an earlier one. */
enum patch_kind {
    /* Sites. A direct call or jump to a function's entry goes to a stub with a counter of its own.
     */
    PATCH_CALL,
    PATCH_TAIL_CALL,
    PATCH_LOOP, /* a function's jump to its own entry, which must not count */
    /* The rest replace whole instructions. */
    PATCH_HOOK,   /* a call of -pg's hook becomes a no-op, and has no stub */
    PATCH_HOP,    /* a short jump to `function`, which is here the entry's patch; it has no stub */
    PATCH_DETOUR, /* makes room for a short jump */
    PATCH_ENTRY,  /* counts by the return address */
    PATCH_ENTRY_BY_CALL, /* the same where the last displaced instruction is a call */
    PATCH_KIND_COUNT
};

struct plan_patch {
    uint32_t address, function; /* where it is written, and the entry of what it counts */
    uint32_t first_step;
    uint8_t step_count;
    uint8_t size;     /* of the instructions at `address` */
    uint8_t kind;     /* enum patch_kind */
    uint8_t is_moved; /* a site that is too short to reach its stub; only its copy in a body does */
};

/* How a step's bytes take in its target. */
enum step_fixup {
    FIXUP_NONE,
    FIXUP_BRANCH,
    FIXUP_OPERAND,
    FIXUP_POINTER, /* the step is that address, as data */
};

enum { STEP_SIZE = 15 };

/* A thread that stands some bytes into a step is as one that stands as far past `origin`, with
 * `pushed` more bytes on its stack. */
struct plan_step {
    uint32_t origin;
    uint32_t target; /* an address, or the index of a patch whose stub it leads to */
    uint8_t targets_stub;
    uint8_t fixup; /* enum step_fixup */
    uint8_t field; /* the offset of the bytes that the fixup changes */
    uint8_t pushed;
    uint8_t size;
    uint8_t bytes[STEP_SIZE];
};

/* The bytes that a body may take, in a site's stub and in any other. */
#define X86_64_SITE_ROOM 21
#define X86_64_ROOM 59
#define AARCH64_ROOM 20

static inline size_t plan_size(const struct plan_header *header)
{
    return sizeof *header + header->bound_count * sizeof(uint64_t) +
           header->patch_count * sizeof(struct plan_patch) +
           header->step_count * sizeof(struct plan_step);
}

/* The header is followed by the rest of the plan. */
static inline uint64_t plan_checksum(const struct plan_header *header)
{
    return dump_hash(0, &header->refusal,
                     plan_size(header) - offsetof(struct plan_header, refusal));
}

/* Names a module's plan. Its code is part of the key, since a file may be edited and keep its build
 * id, and a debugger may have changed the code in memory. Begin with this, and add each segment
 * that plan_key_takes, with dump_hash. */
static inline uint64_t plan_key_begin(uint64_t planner, const Elf64_Ehdr *header,
                                      const char *build_id, size_t build_id_length,
                                      struct dump_module_record file)
{
    uint64_t key = dump_hash(planner, header, sizeof *header);
    return build_id_length ? dump_hash(key, build_id, build_id_length)
                           : dump_hash(key, &file, sizeof file);
}

static inline bool plan_key_takes(const Elf64_Phdr *segment)
{
    return segment->p_type == PT_LOAD && segment->p_flags & PF_X;
}

/* What the runtime sends to the planner's socket, with the module's file open. The planner closes
 * the connection when the plan is in the cache, or cannot be made. */
struct plan_request {
    uint64_t key;
    char path[PATH_MAX]; /* as the sender sees it */
};

/* The value of the variable that asks for counting is these fields, and then the globs. */
#define SETTING_SEPARATOR '\t'
enum count_setting {
    SETTING_PLANNER, /* eight bytes in hex that tell one build of the tool from another */
    SETTING_SOCKET,  /* a name in the abstract namespace */
    SETTING_CACHE,   /* the folder of plans, each named by the eight bytes of its key in hex */
    SETTING_COMMAND, /* the file name of the command's own executable */
    SETTING_COUNT
};

/* How the paths of the system's modules begin. /usr/local and /usr/src hold what users build. */
#define SYSTEM_FOLDERS                                                                             \
    "/bin/", "/sbin/", "/lib/", "/lib32/", "/lib64/", "/usr/bin/", "/usr/sbin/", "/usr/lib",       \
        "/nix/store/"
