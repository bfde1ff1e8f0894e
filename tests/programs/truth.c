/* Work that misleads samplers. It times its own functions, and prints "FUNCTION SECONDS" for each.
 * Usage: truth SCENE SECONDS [NUMBER]. The scenes are at the end. */
#include "common.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/io_uring.h>
#include <linux/perf_event.h>
#include <linux/time_types.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#define TIMED(name, work)                                                                          \
    static _Atomic long name##_ns;                                                                 \
    KEEP void name(long amount)                                                                    \
    {                                                                                              \
        double start = cpu_now();                                                                  \
        work;                                                                                      \
        name##_ns += (long)((cpu_now() - start) * 1e9);                                            \
    }
#define TELL(name) name##_ns ? printf(#name " %.4f\n", (double)name##_ns / 1e9) : 0

/* It makes no system call, which would let the scheduler in. */
#define SPIN(rounds)                                                                               \
    for (unsigned long k_ = 0, x_ = 1; k_ < (unsigned long)(rounds); k_++) {                       \
        x_ *= 2654435761U;                                                                         \
        __asm__ volatile("" : "+r"(x_));                                                           \
    }

static double seconds, rounds_per_us;
static long number;
static int zeros;
static char block[1 << 20];

TIMED(first, SPIN((double)amount *rounds_per_us))
TIMED(second, SPIN((double)amount *rounds_per_us))
TIMED(third, SPIN((double)amount *rounds_per_us))
TIMED(in_kernel, REPEAT (amount) REQUIRE(read(zeros, block, sizeof block) > 0))
COUNTED(on_signal)

static long clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void sleep_until(long ns)
{
    struct timespec end = {ns / 1000000000, ns % 1000000000};
    REQUIRE(!clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL));
}

/* The first tries may be slow, as under an emulator. */
static void calibrate(void)
{
    REPEAT (4) {
        double start = cpu_now();
        SPIN(100000);
        double speed = 0.1 / (cpu_now() - start);
        rounds_per_us = speed > rounds_per_us ? speed : rounds_per_us;
    }
}

/* Three equal stages fill half of each period of NUMBER microseconds. */
static void stages(void)
{
    long next = clock_ns(CLOCK_MONOTONIC);
    REPEAT (seconds * 2e6 / number) {
        sleep_until(next += number * 1000);
        first(number / 6);
        second(number / 6);
        third(number / 6);
    }
}

/* Requests of three equal stages come at random times, and take NUMBER microseconds each. */
static void requests(void)
{
    unsigned short seed[3] = {1, 2, 3};
    REPEAT (seconds * 1e6 / number) {
        usleep(nrand48(seed) % (2 * number));
        first(number / 3);
        second(number / 3);
        third(number / 3);
    }
}

/* Bursts fall between the ticks, and then comes a bystander. */
static void bursts(void)
{
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    for (long old = clock_ns(CLOCK_MONOTONIC_COARSE); clock_ns(CLOCK_MONOTONIC_COARSE) == old;)
        ;
    long next = clock_ns(CLOCK_MONOTONIC) + tick.tv_nsec / 8, burst_us = tick.tv_nsec / 2000;
    REPEAT (seconds * 1e6 / burst_us) {
        sleep_until(next += tick.tv_nsec);
        first(burst_us);
    }
    second(10000);
}

static void steady(void)
{
    first((long)(seconds * 2e6 / 3));
    second((long)(seconds * 1e6 / 3));
}

static void modes(void)
{
    zeros = open("/dev/zero", O_RDONLY);
    first((long)(seconds * 1e6 / 2));
    FOR_CPU (seconds / 2)
        in_kernel(100);
}

static void *pester(void *target)
{
    for (;; usleep(500))
        pthread_kill(*(pthread_t *)target, SIGURG);
}

static void signals(void)
{
    static pthread_t self, other;
    self = pthread_self();
    signal(SIGURG, (void (*)(int))on_signal);
    pthread_create(&other, NULL, pester, &self);
    first((long)(seconds * 1e6));
}

enum { STEP_US = 8000 };
static _Atomic long arrivals;

static void *rank(void *is_heavy)
{
    REPEAT (seconds * 1e6 / STEP_US) {
        is_heavy ? first(STEP_US) : second(STEP_US / 16);
        for (arrivals++; arrivals < (i_ + 1) * number;)
            sched_yield();
    }
    return NULL;
}

/* One heavy thread and NUMBER - 1 light ones meet at a barrier that yields, as MPI's does. */
static void barrier(void)
{
    pthread_t threads[number];
    REPEAT (number)
        pthread_create(&threads[i_], NULL, rank, i_ ? NULL : threads);
    REPEAT (number)
        pthread_join(threads[i_], NULL);
}

static void *spinner(void *side)
{
    for (long turn = side != NULL; cpu_now() < seconds / 2 && arrivals >= 0; turn += 2) {
        while (arrivals >= 0 && arrivals != turn)
            ;
        first(600);
        long expected = turn;
        atomic_compare_exchange_strong(&arrivals, &expected, turn + 1);
    }
    arrivals = -1;
    return NULL;
}

/* On one core, each of two threads works just after it resumes, and then spins until preempted. */
static void spinners(void)
{
    pthread_t other;
    pthread_create(&other, NULL, spinner, &other);
    spinner(NULL);
    pthread_join(other, NULL);
}

static void *brief(void *nothing)
{
    first(number / 4);
    second(number * 3 / 4);
    return nothing;
}

/* Threads that each live for NUMBER microseconds. */
static void briefs(void)
{
    REPEAT (seconds * 1e6 / number) {
        pthread_t thread;
        pthread_create(&thread, NULL, brief, NULL);
        pthread_join(thread, NULL);
    }
}

static volatile long turns;

KEEP void wander(long depth)
{
    if (!depth)
        random() % 4 ? first(50) : second(50);
    else if (random() % 2)
        wander(depth - 1), turns += 1;
    else
        wander(depth - 1), turns ^= 1;
}

/* Hardly two stacks of NUMBER frames are the same. */
static void varied(void)
{
    FOR_CPU (seconds)
        wander(number);
}

/* The queue of signals is full while the work runs. */
static void full_queue(void)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    sigprocmask(SIG_BLOCK, &set, NULL);
    REQUIRE(!setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){1, 1}));
    while (!sigqueue(getpid(), SIGRTMIN, (union sigval){0}))
        ;
    steady();
    struct sigaction action;
    REQUIRE(!sigaction(SIGIO, NULL, &action) && action.sa_handler == SIG_DFL);
}

static void *rival(void *nothing)
{
    first((long)(seconds * 1e6));
    return nothing;
}

static void rivals(void)
{
    pthread_t threads[2];
    REPEAT (2)
        pthread_create(&threads[i_], NULL, rival, NULL);
    REPEAT (2)
        pthread_join(threads[i_], NULL);
}

/* The kernel takes long to end each child of a parent that holds NUMBER megabytes. */
static void fork_children(int execs)
{
    static char *volatile memory;
    memory = malloc(number << 20);
    memset(memory, 1, number << 20);
    REPEAT (8) {
        pid_t child = fork();
        if (!child && execs)
            execlp("true", "true", NULL);
        if (!child)
            _exit(0);
        REQUIRE(waitpid(child, NULL, 0) == child);
    }
}

static void forks(void)
{
    fork_children(0);
}

static void forks_and_execs(void)
{
    fork_children(1);
}

static long enter_by_libc(long ring)
{
    return syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0);
}

/* As liburing does. */
static long enter_directly(long ring)
{
#ifdef __x86_64__
    register long flags __asm__("r10") = IORING_ENTER_GETEVENTS, mask __asm__("r8") = 0;
    long result = SYS_io_uring_enter;
    __asm__ volatile("syscall"
                     : "+a"(result)
                     : "D"(ring), "S"(1L), "d"(1L), "r"(flags), "r"(mask)
                     : "rcx", "r11", "memory");
    return result;
#else
    return enter_by_libc(ring);
#endif
}

/* Waits for many short timeouts, and prints how many of the waits ended early. */
static void uring(void)
{
    struct io_uring_params layout = {0};
    int ring = (int)syscall(SYS_io_uring_setup, 1, &layout), both = PROT_READ | PROT_WRITE;
    if (ring < 0)
        return;
    char *queues = mmap(NULL, 4096, both, MAP_SHARED, ring, IORING_OFF_SQ_RING);
    struct io_uring_sqe *entry = mmap(NULL, 4096, both, MAP_SHARED, ring, IORING_OFF_SQES);
    _Atomic unsigned *asked = (void *)(queues + layout.sq_off.tail),
                     *done = (void *)(queues + layout.cq_off.tail),
                     *taken = (void *)(queues + layout.cq_off.head);
    static struct __kernel_timespec timeout = {0, 60000};
    long early = 0;
    FOR_CPU (seconds) {
        *entry = (struct io_uring_sqe){IORING_OP_TIMEOUT, .addr = (uintptr_t)&timeout, .len = 1};
        ++*asked;
        number ? enter_directly(ring) : enter_by_libc(ring);
        for (early += *done != *asked; *done != *asked;)
            sched_yield();
        *taken = *done;
    }
    printf("early %ld\n", early);
}

static void has_perf(void)
{
    struct perf_event_attr clock = {.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof clock,
                                    .config = PERF_COUNT_SW_TASK_CLOCK,
                                    .exclude_kernel = 1};
    exit(syscall(SYS_perf_event_open, &clock, 0, -1, -1, 0) < 0);
}

#define SCENE(name)                                                                                \
    {                                                                                              \
#name, name                                                                                \
    }

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(stages),     SCENE(bursts),   SCENE(steady),   SCENE(modes),
                  SCENE(signals),    SCENE(briefs),   SCENE(barrier),  SCENE(varied),
                  SCENE(full_queue), SCENE(rivals),   SCENE(forks),    SCENE(forks_and_execs),
                  SCENE(uring),      SCENE(spinners), SCENE(has_perf), SCENE(requests)};
    REQUIRE(argc > 2);
    seconds = strtod(argv[2], NULL);
    number = argc > 3 ? strtol(argv[3], NULL, 10) : 0;
    calibrate();
    REPEAT (sizeof scenes / sizeof *scenes)
        if (!strcmp(argv[1], scenes[i_].name))
            scenes[i_].play();
    TELL(first), TELL(second), TELL(third), TELL(in_kernel);
    return 0;
}
