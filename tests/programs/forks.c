/* A parent, a child that leaves by _exit, and a grandchild that runs a new image. */
#include "common.h"

COUNTED(step)
KEEP void before_fork(void)
{
    REPEAT (1000)
        step();
    BURN(0.2);
}
KEEP void in_child(void)
{
    REPEAT (200)
        step();
    BURN(0.3);
}
KEEP void before_exec(void)
{
    REPEAT (30)
        step();
    BURN(0.1);
}
KEEP void after_exec(void)
{
    REPEAT (4)
        step();
    BURN(0.2);
}

int main(int argc, char **argv)
{
    int status;
    if (argc > 1) {
        after_exec();
        return 0;
    }
    before_fork();
    if (fork() == 0) {
        in_child();
        if (fork() == 0) {
            before_exec();
            execl(argv[0], argv[0], "again", (char *)NULL);
            _exit(1);
        }
        wait(&status);
        _exit(status != 0);
    }
    wait(&status);
    REQUIRE(status == 0);
    return 0;
}
