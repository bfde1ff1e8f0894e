/* Works in two threads, then ends as argv[1] says while the second is still alive. */
#include "hostile.h"

#include <sys/resource.h>
#include <sys/syscall.h>

DEFINE_WORK

static pthread_barrier_t barrier;
static void (*volatile last_act)(void);

static void *linger(void *unused)
{
    work(500, 0.04);
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    last_act();
    return unused;
}

static _Noreturn void leave_it_to_thread(void (*act)(void))
{
    last_act = act;
    pthread_barrier_wait(&barrier);
    pthread_exit(NULL);
}

static void work_late(void)
{
    work(30, 0.04);
}

__attribute__((destructor(101))) static void last_destructor(void)
{
    work(2, 0);
}

static void by_return(void)
{
    atexit(work_late);
}

static void by_exit(void)
{
    exit(4);
}

static void by_exit_in_thread(void)
{
    leave_it_to_thread(by_exit);
}

static void by_last_thread(void)
{
    leave_it_to_thread(work_late);
}

static void by_underscore_exit(void)
{
    _Exit(5);
}

static void by_system_call(void)
{
    syscall(SYS_exit_group, 6);
}

static void by_quick_exit(void)
{
    at_quick_exit(work_late);
    quick_exit(7);
}

static void exit_in_handler(int number)
{
    work_late();
    _exit(number);
}

static void by_handler(void)
{
    signal(SIGUSR1, exit_in_handler);
    raise(SIGUSR1);
}

static void by_crash(void)
{
    raise(SIGSEGV);
}

static KEEP void recurse(volatile char *outer)
{
    volatile char frame[4000];
    frame[0] = *outer;
    if (frame[0])
        recurse(frame);
    *outer = frame[0];
}

static void by_overflow(void)
{
    volatile char deeper = 1;
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    recurse(&deeper);
}

static void by_term(void)
{
    kill(getpid(), SIGTERM);
}

static void by_kill(void)
{
    kill(getpid(), SIGKILL);
}

static void by_exec(void)
{
    execl(program_invocation_name, program_invocation_name, "exit", (char *)NULL);
}

static void by_exec_in_thread(void)
{
    leave_it_to_thread(by_exec);
}

static void after_failed_exec(void)
{
    REQUIRE(execl("/no/such/program", "program", (char *)NULL) == -1 && errno == ENOENT);
    work(11, 0.1);
}

static const struct scene scenes[] = {
    {"return", by_return},
    {"exit", by_exit},
    {"exit_in_thread", by_exit_in_thread},
    {"last_thread", by_last_thread},
    {"_Exit", by_underscore_exit},
    {"exit_group", by_system_call},
    {"quick_exit", by_quick_exit},
    {"handler", by_handler},
    {"abort", abort},
    {"crash", by_crash},
    {"overflow", by_overflow},
    {"term", by_term},
    {"kill", by_kill},
    {"exec", by_exec},
    {"exec_in_thread", by_exec_in_thread},
    {"failed_exec", after_failed_exec},
    {0},
};

int main(int argc, char **argv)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    pthread_barrier_init(&barrier, NULL, 2);
    start_thread(linger);
    pthread_barrier_wait(&barrier);
    work(7000, 0.08);
    play_scene(scenes, argv[argc - 1]);
    return 3;
}
