/* Threads that start and end in every way, as argv[1] says. */
#include "hostile.h"

#include <aio.h>
#include <alloca.h>
#include <limits.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

DEFINE_WORK
COUNTED(tap)

enum { MANY = 2000 };

static sem_t done;
static pthread_barrier_t barrier;

static KEEP int c11_worker(void *unused)
{
    work(500, 0.2);
    return -7;
}

static void c11(void)
{
    thrd_t thread;
    int result;
    REQUIRE(thrd_create(&thread, c11_worker, NULL) == thrd_success);
    REQUIRE(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void openmp(void)
{
#pragma omp parallel num_threads(3)
    work(400, 0.1);
}

static KEEP void notified(union sigval unused)
{
    work(300, 0.1);
    sem_post(&done);
}

static void helpers(void)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_notify_function = notified};
    timer_t timer;
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    REPEAT (2) {
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
        REQUIRE(sem_wait(&done) == 0);
    }
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent = event;
    REQUIRE(aio_read(&request) == 0 && sem_wait(&done) == 0);
    work(10, 0.1);
}

static KEEP void clean_up(void *unused)
{
    work(50, 0.05);
}

static KEEP void *sleep_until_cancelled(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    sem_post(&done);
    pause();
    pthread_cleanup_pop(0);
    return NULL;
}

static KEEP void *spin_until_cancelled(void *unused)
{
    pthread_cleanup_push(clean_up, NULL);
    sem_post(&done);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    for (;;)
        tap();
    pthread_cleanup_pop(0);
}

static KEEP void *cancel_self(void *unused)
{
    sem_post(&done);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    pthread_cancel(pthread_self());
    return NULL;
}

static void cancel_one(void *(*function)(void *))
{
    void *result;
    pthread_t thread = start_thread(function);
    REQUIRE(sem_wait(&done) == 0 && usleep(2000) == 0);
    REQUIRE(function == cancel_self || pthread_cancel(thread) == 0);
    REQUIRE(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    work(100, 0.1);
}

static void cancel(void)
{
    cancel_one(sleep_until_cancelled);
    cancel_one(spin_until_cancelled);
}

static void self_cancel(void)
{
    cancel_one(cancel_self);
}

static pthread_key_t key;

/* It runs in every round, the last of them after the runtime's own. */
static KEEP void destroy_value(void *value)
{
    work(10, (long)value == 1 ? 0.2 : 0);
    pthread_setspecific(key, (char *)value + 1);
}

static KEEP void *set_value(void *unused)
{
    pthread_setspecific(key, (void *)1);
    pthread_exit(NULL);
}

static void destructors(void)
{
    pthread_key_create(&key, destroy_value);
    REPEAT (2)
        pthread_join(start_thread(set_value), NULL);
}

static KEEP void *outlive_main(void *unused)
{
    work(600, 0.2);
    return NULL;
}

static void main_exits(void)
{
    work(60, 0.1);
    start_thread(outlive_main);
    pthread_exit(NULL);
}

static KEEP void *vanish(void *unused)
{
    tap();
    syscall(SYS_exit, 0);
    return NULL;
}

static void raw_exit(void)
{
    REPEAT (300)
        pthread_join(start_thread(vanish), NULL);
    EXPECT_CALLS("tap", 300);
}

/* Leaves less room than the kernel needs for a signal's frame. */
static KEEP void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    char *lowest;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, (void **)&lowest, &size);
    pthread_attr_destroy(&attributes);
    (void)cpu_now(); /* the loader's look-up needs the stack too */
    volatile char *filler = alloca((char *)&size - lowest - 1024);
    *filler = 0;
    tap();
    crunch(SCALED(0.2));
    return NULL;
}

static void smallest_stack(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    REQUIRE(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    REQUIRE(pthread_create(&thread, &attributes, fill_stack, NULL) == 0);
    pthread_join(thread, NULL);
    EXPECT_CALLS("tap", 1);
    EXPECT_SECONDS("crunch", SCALED(0.2));
}

static KEEP void *idle(void *name)
{
    if (name)
        prctl(PR_SET_NAME, name);
    tap();
    sem_post(&done);
    for (;;)
        pause();
}

static void names(void)
{
    pthread_t thread = start_thread(idle);
    pthread_setname_np(thread, "named-at-once");
    sem_wait(&done);
    thread = start_thread(idle);
    sem_wait(&done);
    pthread_setname_np(thread, "named-asleep");
    pthread_create(&thread, NULL, idle, "named-itself");
    sem_wait(&done);
    EXPECT_CALLS("tap", 3);
}

static void names_then_kill(void)
{
    names();
    raise(SIGKILL);
}

static KEEP void *meet(void *unused)
{
    tap();
    pthread_barrier_wait(&barrier);
    tap();
    return NULL;
}

static void crowd(void)
{
    static pthread_t threads[SCALED(MANY)];
    pthread_barrier_init(&barrier, NULL, SCALED(MANY));
    REPEAT (SCALED(MANY))
        threads[i_] = start_thread(meet);
    REPEAT (SCALED(MANY))
        pthread_join(threads[i_], NULL);
    EXPECT_CALLS("tap", 2 * SCALED(MANY));
}

/* Each new thread makes a dump meanwhile. */
static void lowest_descriptor(void)
{
    pthread_barrier_init(&barrier, NULL, 41);
    int lowest = dup(STDOUT_FILENO);
    pthread_t threads[40];
    REPEAT (40) {
        threads[i_] = start_thread(meet);
        for (int i = 0; i < 500; i++)
            REQUIRE(close(lowest) == 0 && dup(STDOUT_FILENO) == lowest);
    }
    pthread_barrier_wait(&barrier);
    REPEAT (40)
        pthread_join(threads[i_], NULL);
    EXPECT_CALLS("tap", 80);
}

static void failed_starts(void)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)1 << 60);
    REPEAT (100)
        REQUIRE(pthread_create(&thread, &attributes, outlive_main, NULL) != 0);
    pthread_join(start_thread(outlive_main), NULL);
}

static const struct scene scenes[] = {
    {"c11", c11},
    {"openmp", openmp},
    {"helpers", helpers},
    {"cancel", cancel},
    {"self_cancel", self_cancel},
    {"destructors", destructors},
    {"main_exits", main_exits},
    {"raw_exit", raw_exit},
    {"smallest_stack", smallest_stack},
    {"names", names},
    {"names_then_kill", names_then_kill},
    {"crowd", crowd},
    {"lowest_descriptor", lowest_descriptor},
    {"failed_starts", failed_starts},
    {0},
};

int main(int argc, char **argv)
{
    sem_init(&done, 0, 0);
    play_scene(scenes, argv[argc - 1]);
    return 0;
}
