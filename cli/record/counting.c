/* The planner is a process of its own, and no child of this one: the profiled programs never see
 * it, its CPU time is not theirs, and a file that it cannot digest ends nothing else. It takes one
 * request at a time, so a thousand processes that ask for one plan have it made once. */
#include "cli/record/counting.h"

#include "analyzer/patch/cache.h"
#include "analyzer/patch/planner.h"
#include "base/file.h"
#include "cli/common/command.h"
#include "cli/record/receive.h"
#include "formats/plan/format.h"
#include "runtime/process/variables.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

struct planner {
    struct plan_cache cache;
    uint64_t identity;
    int socket;
    struct sockaddr_un address;
};

static void planner_deinit(struct planner *planner)
{
    plan_cache_deinit(&planner->cache);
    if (planner->socket >= 0)
        close(planner->socket);
}

/* Another build of the tool may make other plans. */
static uint64_t own_identity(void)
{
    struct stat status = {0};
    stat("/proc/self/exe", &status);
    uint64_t hash = dump_hash(status.st_size, MTGPROF_VERSION, sizeof MTGPROF_VERSION);
    return dump_hash(hash, &status.st_mtim, sizeof status.st_mtim);
}

static bool is_own_user(int connection)
{
    struct ucred peer;
    return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) &&
           peer.uid == geteuid();
}

/* The sender may have another root. Its path is better where it holds, for the debug file beside
 * it. */
static char *path_here(const char *path, int file)
{
    struct stat named, sent;
    bool is_same = !stat(path, &named) && !fstat(file, &sent) && named.st_dev == sent.st_dev &&
                   named.st_ino == sent.st_ino;
    return is_same ? xstrdup(path) : xasprintf("/proc/self/fd/%d", file);
}

static void answer(const struct planner *planner, int connection)
{
    struct plan_request request = {0};
    int file = receive_file(connection, &request, sizeof request - 1);
    if (file < 0 || plan_cache_has(&planner->cache, request.key))
        return;
    SCOPED(free_pointer) char *path = path_here(request.path, file);
    SCOPED(vec_deinit) byte_vec plan = {0};
    struct error error = {0};
    if (!plan_module(path, planner->identity, request.key, &plan, &error) ||
        !plan_cache_add(&planner->cache, request.key, &plan, &error))
        fail(&error);
    shutdown(connection, SHUT_RDWR);
}

static void answer_apart(const struct planner *planner, int connection)
{
    pid_t child = fork();
    if (!child) {
        heap_keep_pages();
        answer(planner, connection);
        _exit(EXIT_DONE);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
}

/* It must hold open no pipe of the command's, and outlive a Ctrl-C that the command survives. */
static void detach(struct planner *planner, int lifeline)
{
    dup2(lifeline, STDIN_FILENO);
    planner->socket = dup2(planner->socket, STDOUT_FILENO);
    close_from(STDERR_FILENO + 1);
    setsid();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_NAME, "mtgprof-planner");
}

static _Noreturn void serve(struct planner *planner, int lifeline)
{
    detach(planner, lifeline);
    struct pollfd watched[] = {{STDIN_FILENO, POLLIN}, {planner->socket, POLLIN}};
    while (poll(watched, ARRAY_SIZE(watched), -1) > 0 && !watched[0].revents) {
        int connection = accept(planner->socket, NULL, NULL);
        if (is_own_user(connection))
            answer_apart(planner, connection);
        close(connection);
    }
    plan_cache_close(&planner->cache);
    _exit(EXIT_DONE);
}

/* The kernel chooses the socket's name. */
static bool listen_for_requests(struct planner *planner)
{
    planner->address.sun_family = AF_UNIX;
    struct sockaddr *address = (struct sockaddr *)&planner->address;
    planner->socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return !bind(planner->socket, address, sizeof address->sa_family) &&
           !getsockname(planner->socket, address, &(socklen_t){sizeof planner->address}) &&
           !listen(planner->socket, SOMAXCONN);
}

/* This process keeps the other end of the planner's lifeline until it ends. */
static bool start_orphan(struct planner *planner)
{
    int lifeline[2];
    if (pipe2(lifeline, O_CLOEXEC))
        return false;
    pid_t parent = fork();
    if (!parent && !fork())
        serve(planner, lifeline[0]);
    if (!parent)
        _exit(EXIT_DONE);
    close(lifeline[0]);
    if (parent > 0)
        waitpid(parent, NULL, 0);
    return parent > 0;
}

static void tell_runtime(const struct planner *planner, const char *program,
                         const string_vec *globs)
{
    SCOPED(free_pointer) char *identity = plan_key_text(planner->identity);
    SCOPED(free_pointer) char *path = lrealpath(program);
    const char *command = lbasename(path);
    const char *fields[SETTING_COUNT] = {
        [SETTING_PLANNER] = identity,
        [SETTING_SOCKET] = planner->address.sun_path + 1,
        [SETTING_CACHE] = planner->cache.path,
        [SETTING_COMMAND] = strchr(command, SETTING_SEPARATOR) ? "" : command,
    };
    const char separator[] = {SETTING_SEPARATOR, 0};
    SCOPED(free_pointer) char *value = xstrdup(*fields);
    for (size_t i = 1; i < SETTING_COUNT + globs->count; i++)
        value = reconcat(value, value, separator,
                         i < SETTING_COUNT ? fields[i] : globs->items[i - SETTING_COUNT], NULL);
    setenv(COUNT_VARIABLE, value, true);
}

bool counting_start(const struct record_options *options, const char *program, struct error *error)
{
    unsetenv(COUNT_VARIABLE);
    if (!options->counts)
        return true;
    SCOPED(planner_deinit) struct planner planner = {.identity = own_identity(), .socket = -1};
    if (!plan_cache_init(&planner.cache, error))
        return false;
    if (!listen_for_requests(&planner) || !start_orphan(&planner)) {
        error_set_errno(error, "cannot start the planner for --count");
        plan_cache_close(&planner.cache);
        return error_set_cure(error, "allow it a process and a Unix socket, or leave --count out");
    }
    tell_runtime(&planner, program, &options->counted_globs);
    return true;
}
