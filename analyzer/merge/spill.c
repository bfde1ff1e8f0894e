#include "analyzer/merge/spill.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/uio.h>
#include <unistd.h>

enum { PARTS = 4 };

static bool cannot_write(const struct spill *spill, struct error *error)
{
    error_set_errno(error, "%s: cannot write", spill->beside);
    return error_set_cure(error, "with -o, name a file in a writable folder that has room");
}

bool spill_init(struct spill *spill, const char *beside, struct error *error)
{
    SCOPED(free_pointer) char *name = xasprintf("%s.XXXXXX", beside);
    int descriptor = mkostemp(name, O_CLOEXEC);
    *spill = (struct spill){.beside = beside};
    if (descriptor < 0)
        return cannot_write(spill, error);
    unlink(name);
    spill->file = fdopen(descriptor, "r+");
    return spill->file || cannot_write(spill, error);
}

void spill_deinit(struct spill *spill)
{
    if (spill->file)
        fclose(TAKE(spill->file));
}

#define PART(vec) ((struct iovec){(vec).items, (vec).count * sizeof *(vec).items})

/* Returns their total size. */
static size_t list_parts(const struct costs *costs, struct iovec parts[PARTS])
{
    parts[0] = PART(costs->functions);
    parts[1] = PART(costs->arcs);
    parts[2] = PART(costs->sites);
    parts[3] = PART(costs->stacks);
    return parts[0].iov_len + parts[1].iov_len + parts[2].iov_len + parts[3].iov_len;
}

bool spill_write(struct spill *spill, const struct costs *costs, struct spilled *where,
                 struct error *error)
{
    struct iovec parts[PARTS];
    ssize_t size = list_parts(costs, parts);
    *where = (struct spilled){atomic_fetch_add(&spill->size, size), costs->functions.count,
                              costs->arcs.count, costs->sites.count, costs->stacks.count};
    errno = ENOSPC; /* a short write sets none */
    return pwritev(fileno(spill->file), parts, PARTS, where->offset) == size ||
           cannot_write(spill, error);
}

#define SET_COUNT(vec, wanted) (VEC_RESERVE(vec, wanted), (vec).count = (wanted))

bool spill_read(const struct spill *spill, const struct spilled *where, struct costs *costs,
                struct error *error)
{
    SET_COUNT(costs->functions, where->functions);
    SET_COUNT(costs->arcs, where->arcs);
    SET_COUNT(costs->sites, where->sites);
    SET_COUNT(costs->stacks, where->stacks);
    struct iovec parts[PARTS];
    ssize_t size = list_parts(costs, parts);
    errno = EIO;
    return preadv(fileno(spill->file), parts, PARTS, where->offset) == size ||
           cannot_write(spill, error);
}
