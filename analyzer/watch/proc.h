/* What /proc tells of another process. None of it stops, wakes or signals a thread. */
#pragma once

#include "base/file.h"

#include <sys/stat.h>

/* A file that is read again and again. It is kept open while descriptors are plentiful, and then
 * stays with its thread even if the id is used again. */
struct proc_file {
    int descriptor;
};

#define PROC_FILE_CLOSED ((struct proc_file){-1})

void proc_file_close(struct proc_file *file);
/* Lets this process open as many files as it may. */
void proc_raise_file_limit(void);

struct task {
    pid_t pid, tid;
};

/* Opens /proc/PID/task/TID/NAME to read. */
int task_open(struct task task, const char *name);
/* The whole of such a file, with a zero byte after it; null with errno set on failure. */
char *task_read(struct task task, const char *name, byte_vec *text);
/* The target of such a link, without " (deleted)". */
bool task_read_link(struct task task, const char *name, char *target, size_t size);
/* S_IFREG or the like for that target, or 0. */
mode_t task_file_type(struct task task, const char *name);
/* Removes the kernel's mark from the path of a deleted file, in place. */
char *strip_deleted(char *path);

struct task_clocks {
    int64_t cpu_ns;      /* may be a tick behind while it runs */
    int64_t runnable_ns; /* grows only when it gets a core */
    uint64_t turns;      /* how often it has got one */
};

/* False once the thread has gone. */
bool task_read_clocks(struct task task, struct proc_file *file, struct task_clocks *clocks);
/* The calling thread's. A seccomp filter may forbid getrusage, but hardly the reading of a file. */
uint64_t proc_own_turns(void);

enum task_state {
    TASK_RUNNING, /* or waiting for a core */
    TASK_BLOCKED,
    TASK_HIDDEN, /* this process is not allowed to know */
    TASK_GONE,
};

enum { NO_SYSTEM_CALL = -1 };

/* Where a blocked thread entered the kernel. */
struct kernel_entry {
    long call; /* NO_SYSTEM_CALL after a page fault, or in a thread that was stopped */
    uint64_t arguments[6], sp, pc;
};

enum task_state task_read_entry(struct task task, struct proc_file *file,
                                struct kernel_entry *entry);

struct task_status {
    char state; /* as ps shows it */
    char name[16];
    int core; /* that it runs on, waits for, or last ran on */
    int64_t user_ns, system_ns;
    /* Of the whole process. */
    int64_t children_cpu_ns;
    uint64_t first_sp;
};

bool task_read_status(struct task task, struct task_status *status);
/* The first or last number in a line of /proc/PID/status, or -1. */
long task_status_number(struct task task, const char *label, bool takes_last);
/* How often it has left a core. */
struct task_switches {
    long voluntary, forced;
};

bool task_read_switches(struct task task, struct task_switches *switches);
/* Its id in its own pid namespace. */
pid_t task_inner_id(struct task task);

/* The first thread, unless that has ended and left others. */
struct task proc_living_task(pid_t pid);

/* These two append. Listing threads fails once the process has gone. */
void task_list_children(struct task task, id_vec *children);
bool proc_list_threads(pid_t pid, id_vec *threads);

/* The id of the system's newest process or thread; it changes whenever one is made. */
pid_t proc_newest_id(struct proc_file *file);
