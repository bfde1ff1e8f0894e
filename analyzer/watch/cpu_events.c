/* An event that new threads inherit must be bound to one CPU, so each thread has one for every CPU,
 * and all those of a CPU share a ring. */
#include "analyzer/watch/cpu_events.h"

#include "base/cursor.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    LARGEST_RING = 4 << 20,
    SMALLEST_RING = 128 << 10,
    RING_MEMORY = 8 << 20, /* what an ordinary user may usually lock, beside 512 KB for each CPU */
    GRANTED_RING = 512 << 10,
    PROGRAM_COUNTER = UNWIND_REGISTERS,
};

/* The DWARF numbers of the registers that the kernel is asked for, in its own order. */
#if defined __x86_64__
#define REGISTER_MASK 0xff01ffULL
static const uint8_t dwarf_numbers[] = {0, 3, 2,  1,  4,  5,  6,  7, PROGRAM_COUNTER,
                                        8, 9, 10, 11, 12, 13, 14, 15};
#define DWARF_NUMBER(index) dwarf_numbers[index]
#elif defined __aarch64__
#define REGISTER_MASK 0x1ffffffffULL
#define DWARF_NUMBER(index) ((index) == 32 ? PROGRAM_COUNTER : (index))
#elif defined __riscv
#define REGISTER_MASK 0xffffffffULL
#define DWARF_NUMBER(index) ((index) == 0 ? PROGRAM_COUNTER : (index))
#else
#define REGISTER_MASK 0ULL /* which the kernel refuses */
#define DWARF_NUMBER(index) (index)
#endif

void cpu_events_init(struct cpu_events *events, int64_t period_ns)
{
    *events = (struct cpu_events){period_ns, .sees_kernel = true};
    VEC_RESIZE(events->rings, MAX(sysconf(_SC_NPROCESSORS_CONF), 1));
}

void cpu_events_deinit(struct cpu_events *events)
{
    VEC_FOREACH (ring, events->rings)
        if (ring->control)
            munmap(ring->control, getpagesize() + ring->size);
    VEC_FOREACH (descriptor, events->descriptors)
        close(*descriptor);
    vec_deinit(&events->rings);
    vec_deinit(&events->descriptors);
}

static int open_event(const struct cpu_events *events, pid_t tid, int cpu)
{
    struct perf_event_attr event = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof event,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = events->period_ns,
        .sample_type =
            PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .inherit = true,
        .exclude_kernel = !events->sees_kernel,
        .exclude_hv = true,
        .use_clockid = true,
        .clockid = CLOCK_MONOTONIC,
        .sample_regs_user = REGISTER_MASK,
        .sample_stack_user = SAMPLED_STACK_BYTES,
    };
    return (int)syscall(SYS_perf_event_open, &event, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static bool map_ring(struct ring *ring, int descriptor, size_t rings)
{
    size_t size = LARGEST_RING;
    while (size > GRANTED_RING && size * rings > RING_MEMORY)
        size /= 2;
    for (; size >= SMALLEST_RING; size /= 2) {
        void *pages =
            mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
        if (pages != MAP_FAILED) {
            *ring = (struct ring){descriptor, pages, size};
            return true;
        }
    }
    errno = ENOMEM;
    return false;
}

static bool add_on_cpu(struct cpu_events *events, pid_t tid, int cpu)
{
    int descriptor = open_event(events, tid, cpu);
    if (descriptor < 0 && errno == EACCES && !events->descriptors.count && events->sees_kernel) {
        events->sees_kernel = false;
        descriptor = open_event(events, tid, cpu);
    }
    if (descriptor < 0)
        return errno == ENODEV || errno == ESRCH; /* the CPU is off, or the thread has ended */
    VEC_PUSH(events->descriptors, descriptor);
    struct ring *ring = &events->rings.items[cpu];
    return ring->control ? !ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor)
                         : map_ring(ring, descriptor, events->rings.count);
}

int cpu_events_add(struct cpu_events *events, pid_t tid)
{
    for (size_t cpu = 0; cpu < events->rings.count; cpu++)
        if (!add_on_cpu(events, tid, (int)cpu))
            return errno;
    return 0;
}

static bool parse_sample(struct cursor *record, struct cpu_sample *sample)
{
    sample->task.pid = (pid_t)cursor_number(record, 4);
    sample->task.tid = (pid_t)cursor_number(record, 4);
    sample->time = (int64_t)cursor_number(record, 8);
    if (cursor_number(record, 8) != PERF_SAMPLE_REGS_ABI_64)
        return false;
    for (int index = 0; index < __builtin_popcountll(REGISTER_MASK); index++) {
        unsigned number = DWARF_NUMBER(index);
        *(number == PROGRAM_COUNTER ? &sample->frame.pc : &sample->frame.registers[number]) =
            cursor_number(record, 8);
    }
    uint64_t room = cursor_number(record, 8);
    sample->stack.address = sample->frame.registers[UNWIND_SP];
    sample->stack.bytes = cursor_take(record, room);
    uint64_t used = room ? cursor_number(record, 8) : 0;
    sample->stack.size = MIN(used, room);
    return !record->overrun;
}

/* A record that wraps around the ring's end is copied. */
static const struct perf_event_header *record_at(const struct ring *ring, uint64_t position)
{
    static _Alignas(8) unsigned char whole[UINT16_MAX + 1];
    const unsigned char *bytes = (const unsigned char *)ring->control + getpagesize();
    size_t offset = position % ring->size, left = ring->size - offset;
    const struct perf_event_header *header = (const void *)(bytes + offset);
    if (header->size <= left)
        return header;
    memcpy(whole, header, left);
    memcpy(whole + left, bytes, header->size - left);
    return (const void *)whole;
}

static void take_record(struct cpu_events *events, const struct perf_event_header *header,
                        bool (*take)(void *, struct cpu_sample *), void *taker)
{
    struct cursor record = {(const unsigned char *)header, header->size, sizeof *header};
    struct cpu_sample sample = {
        .weight_ns = events->period_ns,
        .is_in_kernel = (header->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
        .frame.interrupted = true,
    };
    if (header->type == PERF_RECORD_LOST && cursor_take(&record, sizeof(uint64_t)))
        events->lost += cursor_number(&record, 8);
    else if (header->type == PERF_RECORD_SAMPLE && parse_sample(&record, &sample))
        events->lost += !take(taker, &sample);
}

void cpu_events_drain(struct cpu_events *events, bool (*take)(void *, struct cpu_sample *),
                      void *taker)
{
    VEC_FOREACH (ring, events->rings) {
        if (!ring->control)
            continue;
        uint64_t head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);
        for (uint64_t tail = ring->control->data_tail; tail < head;) {
            const struct perf_event_header *header = record_at(ring, tail);
            take_record(events, header, take, taker);
            tail += header->size;
            __atomic_store_n(&ring->control->data_tail, tail, __ATOMIC_RELEASE);
        }
    }
}
