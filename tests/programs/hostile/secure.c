/* Runs a program with AT_SECURE set, as the kernel does for setuid, but with no privilege. */
#include "hostile.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>

static long *after_list(pid_t child, long *word)
{
    while (ptrace(PTRACE_PEEKDATA, child, word++, NULL))
        ;
    return word;
}

static long *stack_pointer(pid_t child)
{
    struct user_regs_struct registers;
    REQUIRE(!ptrace(PTRACE_GETREGSET, child, NT_PRSTATUS,
                    &(struct iovec){&registers, sizeof registers}));
#if defined(__x86_64__)
    return (long *)registers.rsp;
#else
    return (long *)registers.sp;
#endif
}

int main(int argc, char **argv)
{
    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(1);
    }
    REQUIRE(waitpid(child, NULL, 0) == child);
    long *entry = after_list(child, after_list(child, stack_pointer(child)));
    while (ptrace(PTRACE_PEEKDATA, child, entry, NULL) != AT_SECURE)
        entry += 2;
    REQUIRE(!ptrace(PTRACE_POKEDATA, child, entry + 1, 1L));
    REQUIRE(!ptrace(PTRACE_DETACH, child, NULL, NULL));
    require_success(child);
    return 0;
}
