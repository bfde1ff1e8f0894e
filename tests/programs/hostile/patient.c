/* Works, creates the file "ready", and waits for a signal. Then it lingers, and prints how many
 * signals came and the first one's number. With an argument it first detaches as a daemon. */
#include "hostile.h"

DEFINE_WORK

static volatile sig_atomic_t received, first;

static void note(int number)
{
    if (!received++)
        first = number;
}

static void touch(const char *name)
{
    close(open(name, O_WRONLY | O_CREAT, 0644));
}

int main(int argc, char **argv)
{
    const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1};
    REPEAT (5)
        signal(numbers[i_], note);
    work(1000, 0);
    if (argc > 1) {
        REQUIRE(freopen(argv[1], "w", stdout) && dup2(STDOUT_FILENO, STDERR_FILENO) > 0);
        REQUIRE(daemon(1, 1) == 0);
    }
    alarm(60);
    dprintf(STDOUT_FILENO, "pid %d\n", getpid());
    touch("ready");
    while (!received)
        usleep(1000);
    REPEAT (100)
        usleep(1000);
    work(200, 0);
    dprintf(STDOUT_FILENO, "received %d, first %d\n", received, first);
    touch("done");
    return 5;
}
