/* A host that goes round libc's usual functions, as argv[1] says. */
#include "hostile.h"

#include <dlfcn.h>
#include <stdint.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

DEFINE_WORK
COUNTED(spread)

#define TWICE(code) code code
#define TIMES_16(code) TWICE(TWICE(TWICE(TWICE(code))))

static const uint64_t all_signals = UINT64_MAX;

static KEEP void before(void)
{
    BURN(SCALED(0.1));
    EXPECT_SECONDS("before", SCALED(0.1));
}

static void reset(void)
{
    for (long action = 1; action >= 0; action--) {
        long wanted[4] = {action}, old[4];
        for (int number = 1; number < NSIG; number++)
            syscall(SYS_rt_sigaction, number, wanted, NULL, sizeof all_signals);
        REQUIRE(syscall(SYS_rt_sigaction, 32, NULL, old, sizeof all_signals) == 0);
        REQUIRE(old[0] == action);
        work(10, 0.1);
    }
}

static void blocked(void)
{
    before();
    REQUIRE(syscall(SYS_rt_sigprocmask, SIG_SETMASK, 8, NULL, sizeof all_signals) == -1);
    REQUIRE(errno == EFAULT);
    REQUIRE(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, NULL, sizeof all_signals) == 0);
    work(10, 0.15);
}

/* Past the wrapper, as inline assembly would go. */
static void blocked_unseen(void)
{
    __typeof__(&syscall) raw = dlsym(dlopen("libc.so.6", RTLD_NOW), "syscall");
    before();
    REQUIRE(raw(SYS_rt_sigprocmask, SIG_SETMASK, &all_signals, NULL, sizeof all_signals) == 0);
    step();
    crunch(SCALED(0.2));
    EXPECT_CALLS("step", 1);
}

static void work_in_handler(int number)
{
    work(10, 0.15);
}

static void full_handler_mask(void)
{
    struct sigaction action = {.sa_handler = work_in_handler};
    memset(&action.sa_mask, 0xff, sizeof action.sa_mask);
    REQUIRE(sigaction(SIGUSR1, &action, NULL) == 0);
    raise(SIGUSR1);
}

static void call_kernel(void)
{
    step();
    EXPECT_CALLS("step", 1);
    static char bytes[256 * 1024];
    FOR_CPU (SCALED(0.2))
        syscall(SYS_getrandom, bytes, sizeof bytes, 0);
}

static void clean_exec(void)
{
    syscall(SYS_execve, "./app", (char *[]){"app", "blocked", NULL}, (char *[]){NULL});
}

static KEEP void *grow_dump(void *unused)
{
    TIMES_16(TIMES_16(TIMES_16(spread();)))
    EXPECT_CALLS("spread", 4096);
    return NULL;
}

static void grow_everywhere(void)
{
    grow_dump(NULL);
    pthread_join(start_thread(grow_dump), NULL);
    pid_t child = fork();
    if (!child)
        _exit(grow_dump(NULL) != NULL);
    require_success(child);
}

static void new_root(void)
{
    REQUIRE(unshare(geteuid() ? CLONE_NEWNS | CLONE_NEWUSER : CLONE_NEWNS) == 0);
    REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("/usr", "/usr", NULL, MS_BIND | MS_REC, NULL) == 0 && chdir("/usr") == 0);
    REQUIRE(syscall(SYS_pivot_root, ".", ".") == 0 && umount2(".", MNT_DETACH) == 0);
    grow_everywhere();
}

static void no_descriptor_at_all(void)
{
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0);
    grow_everywhere();
}

/* Each child lives for less than a tick, so only a reading at its end has its time. */
static void brief_children(void)
{
    for (int i = 0; i < SCALED(80); i++) {
        if (!fork()) {
            step();
            FOR_CPU (0.002)
                continue;
            if (i % 4 == 0)
                abort();
            if (i % 4 == 1)
                raise(SIGTERM);
            if (i % 4 == 2)
                kill(getpid(), SIGKILL);
            syscall(SYS_exit_group, 0);
        }
        wait(NULL);
    }
    EXPECT_CALLS("step", SCALED(80));
}

static void use_plugin(void *plugin, const char *entry, long calls)
{
    REQUIRE(plugin && !dlerror());
    ((void (*)(long, double, void (*)(void)))dlsym(plugin, entry))(calls, 0, step);
    REQUIRE(dlclose(plugin) == 0);
    EXPECT_CALLS(entry, 1);
    EXPECT_CALLS("helper", calls);
    EXPECT_CALLS("step", calls);
}

static void deep_binding(void)
{
    use_plugin(dlopen("libone.so", RTLD_NOW | RTLD_DEEPBIND), "one_work", 2000);
    use_plugin(dlopen("$ORIGIN/libtwo.so", RTLD_LAZY | RTLD_DEEPBIND), "two_work", 30);
}

/* More rounds than there are namespaces. */
static void namespaces(void)
{
    REPEAT (8) {
        use_plugin(dlmopen(LM_ID_NEWLM, "libone.so", RTLD_NOW), "one_work", 2000);
        use_plugin(dlmopen(LM_ID_NEWLM, "$ORIGIN/libtwo.so", RTLD_LAZY), "two_work", 30);
        use_plugin(dlmopen(LM_ID_NEWLM, "./libtwo.so", RTLD_NOW), "two_work", 30);
    }
    REQUIRE(!dlmopen(LM_ID_NEWLM, "libnone.so", RTLD_NOW) && strstr(dlerror(), "libnone.so"));
}

static void keys_apart(void)
{
    void *libc = dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW);
    __typeof__(&pthread_key_create) create = dlsym(libc, "pthread_key_create");
    __typeof__(&pthread_getspecific) get = dlsym(libc, "pthread_getspecific");
    pthread_key_t key;
    REQUIRE(create(&key, NULL) == 0 && !get(key));
    work(10, 0.1);
}

static const struct scene scenes[] = {
    {"reset", reset},
    {"blocked", blocked},
    {"blocked_unseen", blocked_unseen},
    {"full_handler_mask", full_handler_mask},
    {"call_kernel", call_kernel},
    {"clean_exec", clean_exec},
    {"new_root", new_root},
    {"no_descriptor_at_all", no_descriptor_at_all},
    {"brief_children", brief_children},
    {"deep_binding", deep_binding},
    {"namespaces", namespaces},
    {"keys_apart", keys_apart},
    {0},
};

int main(int argc, char **argv)
{
    play_scene(scenes, argv[argc - 1]);
    return 0;
}
