/* SPDX-License-Identifier: MIT */
/* The entry hook for AArch64, and the little else that C cannot say. hooks.h has the contracts.
 *
 * Compilers call the hook as they would any function, so no argument needs keeping. gcc passes the
 * caller in x0 but clang does not, so it is read from the frame record. A signal handler may change
 * the index between any two instructions: an entry's counter is therefore read between the checks
 * of its two addresses, and is raised in a way that a signal cannot split. */
#include "runtime/hooks.h"

#include <sys/syscall.h>

#define BTI_C hint 34
#define XPACLRI hint 7 /* strips pointer authentication from x30 */

.macro FUNCTION name
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
    BTI_C
.endm

.macro HIDDEN_FUNCTION name
    .hidden \name
    FUNCTION \name
.endm

.macro END name
    .cfi_endproc
    .size \name, . - \name
.endm

.macro ENTER_FRAME
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa sp, 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro LEAVE_FRAME
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
.endm

/* Walks the index at x9 + \index from the hash in x10, and falls through if the arc is not there.
 * The mask is read before the entries, which are never fewer than it says. */
.macro SEARCH index
    mov x11, x10
1:  ldr x12, [x9, \index + INDEX_MASK]
    cbz x12, 2f
    ldr x13, [x9, \index + INDEX_ENTRIES]
    and x12, x12, x11
    add x12, x12, x13
    ldr x13, [x12, ENTRY_FROM]
    ldr x14, [x12, ENTRY_COUNTER]
    ldr x15, [x12, ENTRY_TO]
    cmp x13, x0
    ccmp x15, x1, 0, eq
    b.eq found
    add x11, x11, ENTRY_SIZE
    cbnz x15, 1b
2:
.endm

    .text
FUNCTION _mcount
    mov x1, x30
    .cfi_register x30, x1
    ldr x30, [x29, 8]
    XPACLRI
    mov x0, x30
    mov x30, x1
    .cfi_restore x30
    adrp x9, hook_offset
    ldr x9, [x9, :lo12:hook_offset]
    cbz x9, idle
    mrs x10, tpidr_el0
    ldr x9, [x10, x9]
    ldr x10, hash_from
    ldr x11, hash_mix
    madd x10, x0, x10, x1
    mul x10, x10, x11
    lsr x10, x10, HASH_SHIFT
    SEARCH 0
    SEARCH INDEX_SIZE
    b count_new_call
idle:
    adrp x9, hook_has_started
    ldrb w9, [x9, :lo12:hook_has_started]
    cbnz w9, done
    b count_new_call
found:
    ldxr x13, [x14]
    add x13, x13, 1
    stxr w15, x13, [x14]
    cbnz w15, found
done:
    ret
END _mcount

    .p2align 3
hash_from:
    .quad HASH_FROM
hash_mix:
    .quad HASH_MIX

    .globl mcount
    .type mcount, %function
    .set mcount, _mcount

HIDDEN_FUNCTION hook_find_offset
    adrp x0, :gottprel:hook_indexes
    ldr x0, [x0, :gottprel_lo12:hook_indexes]
    ret
END hook_find_offset

HIDDEN_FUNCTION call_on_stack
    ENTER_FRAME
    mov sp, x2
    mov x16, x0
    mov x0, x1
    blr x16
    LEAVE_FRAME
    ret
END call_on_stack

HIDDEN_FUNCTION thread_trampoline
    ENTER_FRAME
    bl thread_begin_created
    LEAVE_FRAME
    mov x16, x0
    mov x0, x1
    br x16
END thread_trampoline

HIDDEN_FUNCTION clone_bare_thread
    mov x16, x3
    mov x17, x4
    mov x4, x2
    mov x8, SYS_clone
    svc 0
    cbz x0, 1f
    ret
1:  .cfi_undefined x30
    mov x0, x17
    blr x16
    mov x0, 0
    mov x8, SYS_exit
    svc 0
END clone_bare_thread

/* Unwinders know a signal frame by these very bytes, where no unwind table covers them. */
    nop
    .globl return_from_signal
    .hidden return_from_signal
return_from_signal:
    mov x8, SYS_rt_sigreturn
    svc 0

    .section .note.GNU-stack, "", %progbits
