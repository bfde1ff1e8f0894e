/* argv[1] threads alive at once, each with 1,024 distinct arcs and a few samples. Prints the
 * kilobytes that are resident at that moment. */
#include "common.h"

#define X4(m, p) m(p##0) m(p##1) m(p##2) m(p##3)
#define X32(m, p)                                                                                  \
    X4(m, p##0) X4(m, p##1) X4(m, p##2) X4(m, p##3) X4(m, p##4) X4(m, p##5) X4(m, p##6) X4(m, p##7)
#define CALL(name) name();
#define CALLER(name)                                                                               \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        CALL_ALL __asm__ volatile("");                                                             \
    }
#define CALL_ALL                                                                                   \
    REPEAT (32)                                                                                    \
        callees[i_]();
#define NAME(name) name,

X32(COUNTED, callee_)
static void (*volatile callees[])(void) = {X32(NAME, callee_)};
X32(CALLER, caller_)

static pthread_barrier_t meeting;

KEEP void *worker(void *arg)
{
    FOR_CPU (0.01) {
        X32(CALL, caller_)
    }
    pthread_barrier_wait(&meeting);
    for (;;)
        pause();
    return arg;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    char line[256];
    REQUIRE(argc == 2);
    pthread_barrier_init(&meeting, NULL, atoi(argv[1]) + 1);
    REPEAT (atoi(argv[1]))
        REQUIRE(pthread_create(&thread, NULL, worker, NULL) == 0);
    pthread_barrier_wait(&meeting);
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (!strncmp(line, "VmRSS:", 6))
            printf("%d\n", atoi(line + 6));
    return 0;
}
