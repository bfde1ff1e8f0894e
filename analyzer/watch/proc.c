#include "analyzer/watch/proc.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>
#ifndef STATX_TYPE
#include <linux/stat.h>
#endif

enum { PATH_SIZE = 96, CLOCKS_SIZE = 80, READ_SIZE = 4096 };

/* Descriptors from this one up are left for files that must stay open. */
static int first_spare_descriptor = 512;

void proc_file_close(struct proc_file *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    *file = PROC_FILE_CLOSED;
}

void proc_raise_file_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit))
        return;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    rlim_t allowed = setrlimit(RLIMIT_NOFILE, &raised) ? limit.rlim_cur : raised.rlim_cur;
    first_spare_descriptor = MIN(allowed / 4 * 3, INT_MAX);
}

static const char *task_path(struct task task, const char *name, char path[PATH_SIZE])
{
    snprintf(path, PATH_SIZE, "/proc/%d/task/%d/%s", task.pid, task.tid, name);
    return path;
}

int task_open(struct task task, const char *name)
{
    char path[PATH_SIZE];
    return open(task_path(task, name, path), O_RDONLY | O_CLOEXEC);
}

char *task_read(struct task task, const char *name, byte_vec *text)
{
    int descriptor = task_open(task, name);
    if (descriptor < 0)
        return NULL;
    ssize_t got = 0;
    text->count = 0;
    do {
        text->count += got;
        VEC_RESERVE(*text, text->count + READ_SIZE + 1);
    } while ((got = read(descriptor, text->items + text->count, READ_SIZE)) > 0);
    close(descriptor);
    text->items[text->count] = 0;
    return got ? NULL : (char *)text->items;
}

char *strip_deleted(char *path)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(path), suffix = strlen(deleted);
    if (length > suffix && !strcmp(path + length - suffix, deleted))
        path[length - suffix] = 0;
    return path;
}

bool task_read_link(struct task task, const char *name, char *target, size_t size)
{
    char path[PATH_SIZE];
    ssize_t length = readlink(task_path(task, name, path), target, size - 1);
    target[MAX(length, 0)] = 0;
    return *strip_deleted(target);
}

/* A network file system must not be made to ask its server. */
mode_t task_file_type(struct task task, const char *name)
{
    char path[PATH_SIZE];
    struct statx status;
    bool is_known = !syscall(SYS_statx, AT_FDCWD, task_path(task, name, path), AT_STATX_DONT_SYNC,
                             STATX_TYPE, &status);
    return is_known ? status.stx_mode & S_IFMT : 0;
}

static bool read_line(struct proc_file *file, char *line, size_t size)
{
    ssize_t got = file->descriptor < 0 ? -1 : pread(file->descriptor, line, size - 1, 0);
    line[MAX(got, 0)] = 0;
    if (file->descriptor >= first_spare_descriptor)
        proc_file_close(file);
    return got > 0;
}

static bool read_task_line(struct task task, const char *name, struct proc_file *file, char *line,
                           size_t size)
{
    if (file->descriptor < 0)
        file->descriptor = task_open(task, name);
    return read_line(file, line, size);
}

static struct task_clocks parse_clocks(const char *line)
{
    struct task_clocks clocks;
    char *rest;
    clocks.cpu_ns = strtoll(line, &rest, 10);
    clocks.runnable_ns = strtoll(rest, &rest, 10);
    clocks.turns = strtoull(rest, &rest, 10);
    return clocks;
}

bool task_read_clocks(struct task task, struct proc_file *file, struct task_clocks *clocks)
{
    char line[CLOCKS_SIZE];
    if (!read_task_line(task, "schedstat", file, line, sizeof line))
        return false;
    *clocks = parse_clocks(line);
    return true;
}

uint64_t proc_own_turns(void)
{
    static _Thread_local struct proc_file file = {-1};
    char line[CLOCKS_SIZE];
    if (file.descriptor < 0)
        file.descriptor = open("/proc/thread-self/schedstat", O_RDONLY | O_CLOEXEC);
    return read_line(&file, line, sizeof line) ? parse_clocks(line).turns : 0;
}

/* A thread that has ended but is not yet reaped shows no stack. */
enum task_state task_read_entry(struct task task, struct proc_file *file,
                                struct kernel_entry *entry)
{
    char line[200], *rest;
    if (!read_task_line(task, "syscall", file, line, sizeof line))
        return errno == ESRCH ? TASK_GONE : TASK_HIDDEN;
    if (*line == 'r')
        return TASK_RUNNING;
    *entry = (struct kernel_entry){strtol(line, &rest, 10)};
    for (size_t i = 0; entry->call >= 0 && i < ARRAY_SIZE(entry->arguments); i++)
        entry->arguments[i] = strtoull(rest, &rest, 16);
    entry->sp = strtoull(rest, &rest, 16);
    entry->pc = strtoull(rest, &rest, 16);
    return entry->sp ? TASK_BLOCKED : TASK_GONE;
}

bool task_read_status(struct task task, struct task_status *status)
{
    enum { FIRST_NUMBER = 4, USER = 14, SYSTEM, CHILDREN_USER, CHILDREN_SYSTEM };
    enum { FIRST_SP = 28, CORE = 39, FIELDS };
    SCOPED(proc_file_close) struct proc_file file = PROC_FILE_CLOSED;
    char line[1024];
    if (!read_task_line(task, "stat", &file, line, sizeof line))
        return false;
    char *name = strchr(line, '('), *rest = strrchr(line, ')');
    if (!name || !rest || strlen(rest) < sizeof ") S")
        return false;
    *status = (struct task_status){rest[2]};
    snprintf(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
    int64_t fields[FIELDS], tick_ns = 1000000000 / sysconf(_SC_CLK_TCK);
    rest += strlen(") S");
    for (int field = FIRST_NUMBER; field < FIELDS; field++)
        fields[field] = strtoll(rest, &rest, 10);
    status->user_ns = fields[USER] * tick_ns;
    status->system_ns = fields[SYSTEM] * tick_ns;
    status->children_cpu_ns = (fields[CHILDREN_USER] + fields[CHILDREN_SYSTEM]) * tick_ns;
    status->core = (int)fields[CORE];
    status->first_sp = fields[FIRST_SP];
    return true;
}

static long find_number(char *status, const char *label, bool takes_last)
{
    SCOPED(free_pointer) char *start = concat("\n", label, ":", NULL);
    char *rest = status ? strstr(status, start) : NULL;
    if (!rest)
        return -1;
    long number = strtol(rest + strlen(start), &rest, 10);
    while (takes_last && *rest == '\t')
        number = strtol(rest, &rest, 10);
    return number;
}

long task_status_number(struct task task, const char *label, bool takes_last)
{
    SCOPED(vec_deinit) byte_vec text = {0};
    return find_number(task_read(task, "status", &text), label, takes_last);
}

bool task_read_switches(struct task task, struct task_switches *switches)
{
    SCOPED(vec_deinit) byte_vec text = {0};
    char *status = task_read(task, "status", &text);
    switches->voluntary = find_number(status, "voluntary_ctxt_switches", false);
    switches->forced = find_number(status, "nonvoluntary_ctxt_switches", false);
    return switches->voluntary >= 0 && switches->forced >= 0;
}

pid_t task_inner_id(struct task task)
{
    long id = task_status_number(task, "NSpid", true);
    return id > 0 ? (pid_t)id : task.tid;
}

void task_list_children(struct task task, id_vec *children)
{
    SCOPED(vec_deinit) byte_vec text = {0};
    char *rest = task_read(task, "children", &text);
    for (long pid; rest && (pid = strtol(rest, &rest, 10));)
        VEC_PUSH(*children, pid);
}

bool proc_list_threads(pid_t pid, id_vec *threads)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    DIR *entries = opendir(path);
    if (!entries)
        return false;
    for (const struct dirent *entry; (entry = readdir(entries));)
        if (*entry->d_name != '.')
            VEC_PUSH(*threads, strtol(entry->d_name, NULL, 10));
    closedir(entries);
    return threads->count;
}

struct task proc_living_task(pid_t pid)
{
    SCOPED(vec_deinit) id_vec tids = {0};
    struct task_status status;
    if (task_read_status((struct task){pid, pid}, &status) && status.state == 'Z')
        proc_list_threads(pid, &tids);
    return (struct task){pid, tids.count > 1 ? (pid_t)tids.items[1] : pid};
}

pid_t proc_newest_id(struct proc_file *file)
{
    char line[128];
    if (file->descriptor < 0)
        file->descriptor = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
    const char *last = read_line(file, line, sizeof line) ? strrchr(line, ' ') : NULL;
    return last ? strtol(last, NULL, 10) : 0;
}
