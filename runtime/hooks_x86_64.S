/* SPDX-License-Identifier: MIT */
/* The entry hooks for x86-64, and the little else that C cannot say. hooks.h has the contracts.
 *
 * The compiler calls a hook while the function's arguments are still in their registers, so only
 * r11 and the flags are free. A signal handler may change the index between any two instructions:
 * an entry's counter is therefore read between the checks of its two addresses. */
#include "runtime/hooks.h"

#include <cet.h>
#include <sys/syscall.h>

#define POP_R10 0x5a41
#define XSAVE_VECTORS 0x46 /* the first sixteen registers, at the widths of SSE, AVX and AVX-512 */
#define XSAVE_HEADER 512
#define XSAVE_SIZE 2688

.macro FUNCTION name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    _CET_ENDBR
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
    push %rbp
    .cfi_def_cfa %rsp, 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro LEAVE_FRAME
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
.endm

.macro HASH result
    imul $HASH_FROM, %rcx, \result
    add (%rsp), \result
    imul hash_mix(%rip), \result
    shr $HASH_SHIFT, \result
.endm

/* With the caller in rcx, counts the call and returns if it is the arc of the entry in rax. */
.macro COUNT_IF_SAME otherwise
    cmp %rcx, ENTRY_FROM(%rax)
    jne \otherwise
    mov ENTRY_COUNTER(%rax), %r11
    mov (%rsp), %rcx
    cmp %rcx, ENTRY_TO(%rax)
    jne \otherwise
    incq (%r11)
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ret
.endm

/* Tries the arc's own entry in the first index, and falls through if it holds another. */
.macro HOOK from
    mov hook_offset(%rip), %r11
    mov %rax, -8(%rsp)
    mov %rcx, -16(%rsp)
    mov \from, %rcx
    test %r11, %r11
    jz idle
    mov %fs:(%r11), %r11
    HASH %rax
    and INDEX_MASK(%r11), %eax
    add INDEX_ENTRIES(%r11), %rax
    COUNT_IF_SAME 1f
1:
.endm

/* Walks the index at rdx + \index from the hash in rsi, and falls through if the arc is not there.
 * The mask is read before the entries, which are never fewer than it says. */
.macro SEARCH index
    mov %esi, %edi
1:  mov \index + INDEX_MASK(%rdx), %eax
    test %eax, %eax
    jz 3f
    and %edi, %eax
    add \index + INDEX_ENTRIES(%rdx), %rax
    cmp %rcx, ENTRY_FROM(%rax)
    jne 2f
    mov ENTRY_COUNTER(%rax), %r11
    cmp %r8, ENTRY_TO(%rax)
    je found
2:  add $ENTRY_SIZE, %edi
    cmpq $0, ENTRY_TO(%rax)
    jne 1b
3:
.endm

.macro RESTORE_SEARCH_REGISTERS
    mov -24(%rsp), %rdx
    mov -32(%rsp), %rsi
    mov -40(%rsp), %rdi
    mov -48(%rsp), %r8
.endm

    .text
    .p2align 6
FUNCTION mcount
    HOOK 8(%rbp)
    mov 8(%rbp), %rcx
    jmp search
END mcount

    .globl _mcount
    .type _mcount, @function
    .set _mcount, mcount

    .p2align 6
FUNCTION __fentry__
    HOOK 8(%rsp)
    /* In a nested function, gcc pushes the static chain before this call and pops it after. */
    mov (%rsp), %rcx
    cmpw $POP_R10, (%rcx)
    mov 8(%rsp), %rcx
    cmove 16(%rsp), %rcx
    jmp search
END __fentry__

    .p2align 4
    .type search, @function
search:
    .cfi_startproc
    mov %rdx, -24(%rsp)
    mov %rsi, -32(%rsp)
    mov %rdi, -40(%rsp)
    mov %r8, -48(%rsp)
    mov hook_indexes@gottpoff(%rip), %rdx
    mov %fs:(%rdx), %rdx
    mov (%rsp), %r8
    HASH %rsi
    SEARCH 0
    SEARCH INDEX_SIZE
    RESTORE_SEARCH_REGISTERS
    jmp new_call
found:
    incq (%r11)
    RESTORE_SEARCH_REGISTERS
done:
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ret
idle:
    cmpb $0, hook_has_started(%rip)
    jne done
new_call:
    mov %rcx, %r11
    mov -8(%rsp), %rax
    mov -16(%rsp), %rcx
    ENTER_FRAME
    and $-16, %rsp
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10
    push %\register
    .endr
    mov %r11, %rdi
    mov 8(%rbp), %rsi
    call count_new_call
    .irp register, r10, r9, r8, rdi, rsi, rdx, rcx, rax
    pop %\register
    .endr
    LEAVE_FRAME
    ret
END search

HIDDEN_FUNCTION hook_find_offset
    mov hook_indexes@gottpoff(%rip), %rax
    ret
END hook_find_offset

HIDDEN_FUNCTION call_on_stack
    ENTER_FRAME
    mov %rdx, %rsp
    mov %rdi, %r11
    mov %rsi, %rdi
    test %cl, %cl
    jnz 1f
    call *%r11
    jmp 3f
1:  sub $XSAVE_SIZE, %rsp
    cmpb $0, hook_has_xsave(%rip)
    je 2f
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    movq $0, XSAVE_HEADER + 8 * \word(%rsp)
    .endr
    mov $XSAVE_VECTORS, %eax
    xor %edx, %edx
    xsave (%rsp)
    call *%r11
    mov $XSAVE_VECTORS, %eax
    xor %edx, %edx
    xrstor (%rsp)
    jmp 3f
2:  fxsave (%rsp)
    call *%r11
    fxrstor (%rsp)
3:  LEAVE_FRAME
    ret
END call_on_stack

HIDDEN_FUNCTION thread_trampoline
    ENTER_FRAME
    call thread_begin_created
    LEAVE_FRAME
    mov %rdx, %rdi
    jmp *%rax
END thread_trampoline

HIDDEN_FUNCTION clone_bare_thread
    mov %rdx, %r10
    mov %rcx, %r9
    mov $SYS_clone, %eax
    syscall
    test %rax, %rax
    jz 1f
    ret
1:  .cfi_undefined %rip
    mov %r8, %rdi
    call *%r9
    xor %edi, %edi
    mov $SYS_exit, %eax
    syscall
END clone_bare_thread

/* Unwinders know a signal frame by these very bytes, where no unwind table covers them. */
    nop
    .globl return_from_signal
    .hidden return_from_signal
return_from_signal:
    movq $SYS_rt_sigreturn, %rax
    syscall

    .section .rodata
    .p2align 3
hash_mix:
    .quad HASH_MIX

    .section .note.GNU-stack, "", @progbits
