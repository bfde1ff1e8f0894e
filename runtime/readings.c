/* SPDX-License-Identifier: MIT */
#include "runtime/readings.h"

#include "runtime/bytes.h"
#include "runtime/descriptors.h"
#include "runtime/image.h"
#include "runtime/thread.h"

#include <fcntl.h>
#include <sys/param.h>
#include <sys/prctl.h>

static void set_name(struct slot *slot, const void *name)
{
    char padded[DUMP_NAME_SIZE] = "";
    struct text text = TEXT_IN(padded);
    TEXT_ADD(&text, name);
    memcpy(slot->writer.live->name, padded, sizeof padded);
}

static void note_clocks(struct slot *slot, int64_t cpu_clock_ns)
{
    struct dump_thread_live *live = slot->writer.live;
    int64_t noted_ns = LOAD(live->cpu_ns), cpu_ns = cpu_clock_ns - LOAD(slot->cpu_base_ns);
    cpu_ns = MAX(cpu_ns, noted_ns);
    STORE(live->cpu_ns, cpu_ns);
    /* A thread has lived at least as long as it has run, which will do for its first reading. */
    int64_t wall_ns = noted_ns ? clock_ns(CLOCK_MONOTONIC) - slot->wall_base_ns : 0;
    STORE(live->wall_ns, MAX(wall_ns, cpu_ns));
    writer_flush_lost_calls(&slot->writer);
}

int64_t readings_take_own(struct slot *self, int64_t since_ns)
{
    struct dump_thread_live *live = self->writer.live;
    SYS(prctl, PR_GET_NAME, live->name);
    int64_t apart_ns = descriptors_take_cpu_ns(), now_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    STORE(self->cpu_base_ns, self->cpu_base_ns - apart_ns);
    note_clocks(self, now_ns);
    STORE(live->profiler_ns, live->profiler_ns + MAX(0, now_ns - since_ns) + apart_ns);
    return now_ns;
}

static void note_other(struct slot *slot)
{
    int64_t cpu_clock_ns = slot == thread_slot() ? 0 : clock_ns(clock_of_thread(slot->tid));
    if (cpu_clock_ns)
        note_clocks(slot, cpu_clock_ns);
}

static void read_name(struct slot *slot)
{
    char path[64], name[DUMP_NAME_SIZE] = "";
    struct text text = TEXT_IN(path);
    TEXT_ADD(&text, "/proc/self/task/");
    text_add_number(&text, slot->tid, 10);
    TEXT_ADD(&text, "/comm");
    long descriptor = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    long size = SYS(read, descriptor, name, sizeof name);
    SYS(close, descriptor);
    if (size > 0) {
        name[size - 1] = 0;
        set_name(slot, name);
    }
}

static long read_names(UNUSED void *nothing)
{
    slots_visit_running(read_name);
    return 0;
}

static void note_all(struct slot *self, UNUSED void *nothing)
{
    if (image_is_borrowed())
        return;
    int64_t since_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    sampler_note_silence(self, since_ns);
    if (LOAD(image.has_more_threads)) {
        with_descriptors(read_names, NULL);
        slots_visit_running(note_other);
    }
    writer_note_process(&self->writer);
    readings_take_own(self, since_ns);
}

void readings_take_all(void)
{
    thread_run(note_all, NULL);
}

struct naming {
    pid_t tid;
    const char *name;
};

static void note_name(UNUSED struct slot *self, void *argument)
{
    const struct naming *naming = argument;
    slot_visit_thread(naming->tid, set_name, naming->name);
}

void readings_note_name(pid_t tid, const char *name)
{
    thread_run(note_name, &(struct naming){tid, name});
}
