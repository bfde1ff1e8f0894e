/* Code that leaves the usual order of calls and returns, or that no file holds, as argv[1] says. */
#include "hostile.h"

#include <setjmp.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

DEFINE_WORK
COUNTED(tap)

static sigjmp_buf landing;

static KEEP void dive(int depth)
{
    if (depth == 0)
        siglongjmp(landing, 1);
    if (depth > 0)
        dive(depth - 1);
    __asm__ volatile("");
}

static void long_jumps(void)
{
    static long jumps;
    FOR_CPU (SCALED(0.1))
        if (!sigsetjmp(landing, 0)) {
            jumps++;
            dive(9);
        }
    EXPECT_CALLS("dive", 10 * jumps);
    work(10, 0.1);
}

static KEEP void jump_out(int number)
{
    siglongjmp(landing, 1);
}

/* Most jumps abandon a hook half way. */
static void jumps_from_handler(void)
{
    static volatile long jumps;
    signal(SIGALRM, jump_out);
    if (sigsetjmp(landing, 1))
        jumps++;
    if (jumps < SCALED(500)) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 50}, NULL);
        for (;;)
            tap();
    }
    EXPECT_CALLS("jump_out", jumps);
    work(10, 0.1);
}

enum { COROUTINES = 4, TURNS = 10, PAGE = 64 * 1024, COROUTINE_STACK = 1536 };

static ucontext_t scheduler, coroutines[COROUTINES];

static KEEP void coroutine(int number)
{
    for (;;) {
        tap();
        crunch(SCALED(0.005));
        swapcontext(&coroutines[number], &scheduler);
    }
}

static KEEP void *schedule(void *unused)
{
    REPEAT (TURNS / 2 * COROUTINES)
        swapcontext(&scheduler, &coroutines[i_ % COROUTINES]);
    return NULL;
}

/* Their stacks end at a guard and are smaller than a signal's frame. They change threads too. */
static void small_coroutines(void)
{
    (void)cpu_now(); /* the loader's look-up needs more stack than they have */
    REPEAT (COROUTINES) {
        char *pages = mmap(NULL, 2 * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        mprotect(pages + PAGE, PAGE, PROT_READ | PROT_WRITE);
        getcontext(&coroutines[i_]);
        coroutines[i_].uc_stack = (stack_t){.ss_sp = pages + PAGE, .ss_size = COROUTINE_STACK};
        makecontext(&coroutines[i_], (void (*)(void))coroutine, 1, (int)i_);
    }
    schedule(NULL);
    pthread_join(start_thread(schedule), NULL);
    EXPECT_CALLS("tap", TURNS * COROUTINES);
    EXPECT_CALLS("crunch", TURNS * COROUTINES);
}

/* void generated(void (*callback)(void), long spins), with a frame pointer. */
#ifdef __x86_64__
static const unsigned char machine_code[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xce,
                                             0x75, 0xfb, 0xff, 0xd7, 0x5d, 0xc3};
#else
static const uint32_t machine_code[] = {0xa9bf7bfd, 0x910003fd, 0xf1000421, 0x54ffffe1,
                                        0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
#endif

void __register_frame(void *frames);
void __deregister_frame(void *frames);

/* Ticks strike while libgcc holds the lock on its registered frames. */
static void generated_code(void)
{
    static uint32_t frames[] = {12, 0, 0x78010001, 0x10, 0}; /* one empty CIE */
    char *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, machine_code, sizeof machine_code);
    __builtin___clear_cache(code, code + sizeof machine_code);
    REQUIRE(mprotect(code, PAGE, PROT_READ | PROT_EXEC) == 0);
    long calls = 0;
    FOR_CPU (SCALED(0.2)) {
        ((void (*)(void (*)(void), long))code)(tap, 1000000);
        calls++;
    }
    FOR_CPU (SCALED(0.1))
        REPEAT (1000) {
            __register_frame(frames);
            __deregister_frame(frames);
        }
    EXPECT_CALLS("tap", calls);
}

static KEEP void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        crunch(SCALED(0.3));
    __asm__ volatile("");
}

static void deep(void)
{
    descend(8000);
    EXPECT_CALLS("descend", 8001);
    EXPECT_SECONDS("crunch", SCALED(0.3));
    work(10, 0.2);
}

static void too_deep(void)
{
    descend(50000);
    EXPECT_CALLS("descend", 50001);
    EXPECT_SECONDS("crunch", SCALED(0.3));
}

static void beyond_32_bits(void)
{
    const long calls = (1L << 32) + 5;
    REPEAT (calls)
        tap();
    EXPECT_CALLS("tap", calls);
}

static const struct scene scenes[] = {
    {"long_jumps", long_jumps},
    {"jumps_from_handler", jumps_from_handler},
    {"small_coroutines", small_coroutines},
    {"generated_code", generated_code},
    {"deep", deep},
    {"too_deep", too_deep},
    {"beyond_32_bits", beyond_32_bits},
    {0},
};

int main(int argc, char **argv)
{
    play_scene(scenes, argv[argc - 1]);
    return 0;
}
