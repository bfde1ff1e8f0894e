/* A small program with 65,536 distinct arcs, each taken twice, while a timer signal runs counted
 * code too. */
#include "common.h"
#include <sys/time.h>

#define X4(m, p) m(p##0) m(p##1) m(p##2) m(p##3)
#define X16(m, p) X4(m, p##0) X4(m, p##1) X4(m, p##2) X4(m, p##3)
#define X64(m, p) X16(m, p##0) X16(m, p##1) X16(m, p##2) X16(m, p##3)
#define X256(m, p) X64(m, p##0) X64(m, p##1) X64(m, p##2) X64(m, p##3)
#define NAME(name) name,
#define CALLER(name)                                                                               \
    KEEP void name(void)                                                                           \
    {                                                                                              \
        REPEAT (256)                                                                               \
            callees[i_]();                                                                         \
    }

X256(COUNTED, callee_)
static void (*volatile callees[])(void) = {X256(NAME, callee_)};
X256(CALLER, caller_)
static void (*volatile callers[])(void) = {X256(NAME, caller_)};

static volatile long signals;
COUNTED(in_handler)
KEEP void on_alarm(int number)
{
    in_handler();
    signals++;
}

int main(void)
{
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    REPEAT (512)
        callers[i_ % 256]();
    setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
    printf("%ld\n", signals);
    return 0;
}
