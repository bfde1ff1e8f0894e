/* 1,024 call sites each call 1,024 functions, twice. */
#include "hostile.h"

#define X4(m, p) m(p##0) m(p##1) m(p##2) m(p##3)
#define X16(m, p) X4(m, p##0) X4(m, p##1) X4(m, p##2) X4(m, p##3)
#define X64(m, p) X16(m, p##0) X16(m, p##1) X16(m, p##2) X16(m, p##3)
#define X256(m, p) X64(m, p##0) X64(m, p##1) X64(m, p##2) X64(m, p##3)
#define X1024(m, p) X256(m, p##0) X256(m, p##1) X256(m, p##2) X256(m, p##3)
#define NAME(name) name,
#define CALL(unused) callee();

enum { COUNT = 1024, CALLEES = SCALED(SCALED(COUNT)) };

X1024(COUNTED, callee_)
static void (*const callees[])(void) = {X1024(NAME, callee_)};

static KEEP void call_from_every_site(void (*callee)(void))
{
    X1024(CALL, site_)
    __asm__ volatile("");
}

int main(void)
{
    REPEAT (2 * CALLEES)
        call_from_every_site(callees[i_ % CALLEES]);
    EXPECT_CALLS("callee_*", 2L * COUNT * CALLEES);
    return 0;
}
