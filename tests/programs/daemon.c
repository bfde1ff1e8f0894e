/* What servers do at start: leave the directory, close every descriptor, reset and block signals.
 */
#include "common.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>

COUNTED(step)
KEEP void after_reset(void)
{
    BURN(0.2);
}
KEEP void while_blocked(void)
{
    BURN(0.3);
}

KEEP void *worker(void *arg)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    REPEAT (1000)
        step();
    while_blocked();
    return NULL;
}

int main(void)
{
    pthread_t thread;
    REQUIRE(chdir("/") == 0);
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    after_reset();
    pthread_create(&thread, NULL, worker, NULL);
    REPEAT (100)
        REQUIRE(poll(NULL, 0, 3) == 0); /* never EINTR */
    pthread_join(thread, NULL);
    REQUIRE(open("/dev/null", O_RDONLY) == 3);
    return 0;
}
