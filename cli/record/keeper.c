/* runtime/process/keeping.h has the protocol.
 *
 * An open descriptor outlasts a deletion, but not a write in place. It also keeps a volume from
 * being unmounted, and on NFS its folder from being removed. So a file is copied at once and let
 * go, unless that would be dear or the file is the system's or our own. */
#include "cli/record/keeper.h"

#include "analyzer/symbols/elf_file.h"
#include "analyzer/symbols/origin.h"
#include "base/text.h"
#include "base/vec.h"
#include "cli/record/copy.h"
#include "cli/record/receive.h"
#include "formats/dump/folder.h"
#include "runtime/process/keeping.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    LARGEST_COPY = 16 << 20,
    COPY_BUDGET = 256 << 20,
    SHARE_OF_DISK = 8,       /* copies take at most one part in this many of the free space */
    SPARE_DESCRIPTORS = 128, /* for the rest of `record` */
};

struct kept {
    char name[2 * sizeof(uint64_t) + 1];
    char *path;
    struct stat status;
    int file; /* -1 if it was copied */
};

struct keeper {
    char *dump_folder, *path;
    int folder, listener;
    pthread_t thread;
    uint64_t budget;
    VEC(struct kept) binaries;
};

static bool is_systems(const struct kept *kept)
{
    return path_is_systems(kept->path) || starts_with(lbasename(kept->path), "libmtgprof.so");
}

static bool copy_now(struct keeper *keeper, const struct kept *kept)
{
    uint64_t size = kept->status.st_size;
    if (size > LARGEST_COPY || size > keeper->budget || is_systems(kept) ||
        !copy_to_new_file(kept->file, keeper->folder, kept->name, 0600))
        return false;
    keeper->budget -= size;
    return true;
}

/* The command has started by now, and so keeps the limit that it was given. */
static bool can_hold(int file)
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    if (limit.rlim_cur < limit.rlim_max && (rlim_t)file + SPARE_DESCRIPTORS >= limit.rlim_cur) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    return (rlim_t)file + SPARE_DESCRIPTORS < limit.rlim_cur;
}

/* Takes the descriptor over. */
static void keep(struct keeper *keeper, const struct keeping_message *message, int file)
{
    struct kept kept = {.path = (char *)message->path, .file = file};
    snprintf(kept.name, sizeof kept.name, "%" PRIx64, message->key);
    bool is_new = faccessat(keeper->folder, kept.name, F_OK, 0) && !fstat(file, &kept.status) &&
                  S_ISREG(kept.status.st_mode);
    bool is_copied = is_new && copy_now(keeper, &kept);
    bool is_held = is_new && !is_copied && can_hold(file) &&
                   !mknodat(keeper->folder, kept.name, S_IFREG | 0600, 0);
    if (!is_held) {
        close(file);
        kept.file = -1;
    }
    if (is_copied || is_held) {
        kept.path = xstrdup(message->path);
        VEC_PUSH(keeper->binaries, kept);
    }
}

static void receive(struct keeper *keeper, int connection)
{
    struct keeping_message message = {0};
    int file = receive_file(connection, &message, sizeof message - 1);
    if (file >= 0)
        keep(keeper, &message, file);
}

/* After a shutdown, accept gives the connections that were waiting and then fails. */
static void *serve(void *argument)
{
    struct keeper *keeper = argument;
    for (int connection;
         (connection = accept4(keeper->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 || errno == EINTR;)
        if (connection >= 0) {
            receive(keeper, connection);
            close(connection);
        }
    return NULL;
}

/* Whoever may write a dump may connect. A socket's address holds only a short path. */
static bool listen_in_folder(struct keeper *keeper)
{
    struct sockaddr_un address = {AF_UNIX};
    struct stat dumps;
    if ((size_t)snprintf(address.sun_path, sizeof address.sun_path, "%s/" KEEPER_SOCKET,
                         keeper->path) >= sizeof address.sun_path)
        snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/" KEEPER_SOCKET,
                 keeper->folder);
    keeper->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    return !bind(keeper->listener, (struct sockaddr *)&address, sizeof address) &&
           !stat(keeper->dump_folder, &dumps) &&
           !fchmodat(keeper->folder, KEEPER_SOCKET, dumps.st_mode & 0666, 0) &&
           !fchmod(keeper->folder, 0711) && !listen(keeper->listener, INT_MAX);
}

/* Signals are for the main thread to take. */
static bool start_thread(struct keeper *keeper)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&keeper->thread, NULL, serve, keeper);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return !error;
}

static void keeper_destroy(struct keeper *keeper)
{
    VEC_FOREACH (kept, keeper->binaries) {
        unlinkat(keeper->folder, kept->name, 0);
        close(kept->file);
        free(kept->path);
    }
    unlinkat(keeper->folder, KEEPER_SOCKET, 0);
    rmdir(keeper->path);
    close(keeper->listener);
    close(keeper->folder);
    vec_deinit(&keeper->binaries);
    free(keeper->dump_folder);
    free(keeper->path);
    free(keeper);
}

struct keeper *keeper_start(const char *dump_folder, const char *run)
{
    struct keeper *keeper = xmalloc(sizeof *keeper);
    *keeper = (struct keeper){
        xstrdup(dump_folder),
        xasprintf("%s/" KEEPER_FOLDER "%.*s", dump_folder, 2 * KEEPER_RUN_BYTES, run), -1, -1};
    struct statvfs disk = {0};
    statvfs(dump_folder, &disk);
    uint64_t share = (uint64_t)disk.f_bavail * disk.f_frsize / SHARE_OF_DISK;
    keeper->budget = share < COPY_BUDGET ? share : COPY_BUDGET;
    if (!mkdir(keeper->path, 0700))
        keeper->folder = open(keeper->path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (keeper->folder >= 0 && listen_in_folder(keeper) && start_thread(keeper))
        return keeper;
    keeper_destroy(keeper);
    return NULL;
}

static bool is_gone(const struct kept *kept)
{
    struct stat now;
    return stat(kept->path, &now) || starts_with(kept->path, "/proc/") ||
           now.st_dev != kept->status.st_dev || now.st_ino != kept->status.st_ino ||
           now.st_size != kept->status.st_size ||
           file_modified_ns(&now) != file_modified_ns(&kept->status);
}

/* Descendants that are other users can write beside it, so it must be no link and not theirs. */
static int open_kept_folder(const struct keeper *keeper)
{
    SCOPED(free_pointer) char *path = concat(keeper->dump_folder, "/" KEPT_FOLDER, NULL);
    mkdir(path, 0777);
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (folder < 0 || (!fstat(folder, &status) && status.st_uid == geteuid()))
        return folder;
    close(folder);
    return -1;
}

static char *lasting_name(const struct keeper *keeper, const struct kept *kept)
{
    SCOPED(free_pointer) char *path = concat(keeper->path, "/", kept->name, NULL);
    SCOPED(error_deinit) struct error ignored = {0};
    SCOPED(elf_file_close_scoped) struct elf_file *file = elf_file_open(path, &ignored);
    if (file && *file->build_id)
        return xstrdup(file->build_id);
    return xasprintf(KEPT_NAME, (uint64_t)kept->status.st_size, file_modified_ns(&kept->status));
}

/* What is there under its name already is the same build. */
static void save(const struct keeper *keeper, const struct kept *kept)
{
    if (kept->file >= 0 && (unlinkat(keeper->folder, kept->name, 0) ||
                            !copy_to_new_file(kept->file, keeper->folder, kept->name, 0600)))
        return;
    SCOPED(free_pointer) char *name = lasting_name(keeper, kept);
    int folder = open_kept_folder(keeper);
    if (faccessat(folder, name, F_OK, 0))
        renameat(keeper->folder, kept->name, folder, name);
    close(folder);
}

void keeper_finish(struct keeper *keeper)
{
    if (!keeper)
        return;
    shutdown(keeper->listener, SHUT_RD);
    pthread_join(keeper->thread, NULL);
    VEC_FOREACH (kept, keeper->binaries)
        if (is_gone(kept))
            save(keeper, kept);
    keeper_destroy(keeper);
}
