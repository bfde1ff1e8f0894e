#include "analyzer/symbols/elf_file.h"

#include "analyzer/symbols/lost_sections.h"
#include "analyzer/symbols/pe_to_elf.h"
#include "base/cursor.h"
#include "base/file.h"

#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <unistd.h>

#define NAME_THE_PROGRAM "name the executable or shared library that was profiled"

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static struct elf_file *create_file(const char *path)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_libelf);
    struct elf_file *file = xcalloc(1, sizeof *file);
    file->path = xstrdup(path);
    return file;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    elf_end(file->mapping);
    if (file->owns_image)
        free(file->image);
    vec_deinit(&file->sections);
    vec_deinit(&file->loaded);
    free(file->build_id);
    free(file->path);
    free(file);
}

static bool damaged(const struct elf_file *file, const char *cause, struct error *error)
{
    error_set(error, "%s: cut short or damaged: %s", file->path, cause);
    return error_set_cure(error, "copy or build it again");
}

static bool holds(const struct elf_file *file, uint64_t offset, uint64_t size)
{
    return offset <= file->size && size <= file->size - offset;
}

static bool read_sections(struct elf_file *file, struct error *error)
{
    size_t count = 0, names = 0;
    if (elf_getshdrnum(file->elf, &count) || (file->header.e_shoff && !count) ||
        (count && elf_getshdrstrndx(file->elf, &names)))
        return damaged(file, "its section table is not all there", error);
    VEC_RESIZE(file->sections, count);
    VEC_FOREACH (section, file->sections) {
        GElf_Shdr *header = &section->header;
        section->handle = elf_getscn(file->elf, section - file->sections.items);
        if (!gelf_getshdr(section->handle, header))
            return damaged(file, elf_errmsg(-1), error);
        section->name = names ? elf_strptr(file->elf, names, header->sh_name) : "";
        if (!section->name)
            return damaged(file, "a section has no valid name", error);
        if (header->sh_type == SHT_NOBITS || header->sh_type == SHT_NULL || !header->sh_size)
            continue;
        if (!holds(file, header->sh_offset, header->sh_size))
            return damaged(file, "a section lies past its end", error);
        section->bytes = file->image + header->sh_offset;
    }
    return true;
}

/* In an object file every section starts at 0, and only code is of interest. */
static void index_sections(struct elf_file *file)
{
    VEC_FOREACH (section, file->sections)
        if (section->bytes && (section->header.sh_flags & SHF_ALLOC) &&
            (file->header.e_type != ET_REL || elf_section_is_code(section)))
            VEC_PUSH(file->loaded, {section->header.sh_addr, elf_section_end(section),
                                    section - file->sections.items});
    spans_flatten(&file->loaded, true);
}

char *build_id_text(const unsigned char *bytes, size_t size)
{
    char *text = xcalloc(size + 1, 2);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes[i]);
    return text;
}

static char *build_id_in(Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, id;
    for (size_t next = 0; notes && (next = gelf_getnote(notes, next, &note, &name, &id));) {
        const unsigned char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            !memcmp(bytes + name, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU))
            return build_id_text(bytes + id, note.n_descsz);
    }
    return NULL;
}

/* libdw's function for this would bring all of libdwfl and its decompressors into the program. */
static char *read_build_id(const struct elf_file *file)
{
    char *id = NULL;
    VEC_FOREACH (section, file->sections)
        if (!id && section->header.sh_type == SHT_NOTE)
            id = build_id_in(elf_getdata(section->handle, NULL));
    return id;
}

static bool read_header(struct elf_file *file, struct error *error)
{
    if (!file->owns_image)
        file->image = (unsigned char *)elf_rawfile(file->elf, &file->size);
    if (!gelf_getehdr(file->elf, &file->header)) {
        if (file->image && file->size >= SELFMAG && !memcmp(file->image, ELFMAG, SELFMAG))
            return damaged(file, "its ELF header is not valid", error);
        bool is_script = file->image && file->size > 2 && !memcmp(file->image, "#!", 2);
        error_set(error, "%s: %s", file->path,
                  is_script ? "a script, not an ELF executable" : "not an ELF executable");
        return error_set_cure(error, NAME_THE_PROGRAM);
    }
    if (file->header.e_type == ET_CORE) {
        error_set(error, "%s: a core file, not an executable", file->path);
        return error_set_cure(error, NAME_THE_PROGRAM);
    }
    if (!read_sections(file, error))
        return false;
    index_sections(file);
    file->build_id = read_build_id(file) ?: xstrdup("");
    return true;
}

static bool map_file(struct elf_file *file, int descriptor, struct error *error)
{
    struct stat status;
    if (fstat(descriptor, &status) || !S_ISREG(status.st_mode) || !status.st_size) {
        error_set(error, "%s: not an ELF executable: it is %s", file->path,
                  S_ISDIR(status.st_mode)   ? "a folder"
                  : S_ISREG(status.st_mode) ? "empty"
                                            : "a pipe or a device");
        return error_set_cure(error, NAME_THE_PROGRAM);
    }
    file->modified_ns = file_modified_ns(&status);
    file->elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (!file->elf || elf_cntl(file->elf, ELF_C_FDREAD))
        return damaged(file, elf_errmsg(-1), error);
    file->stored = (const unsigned char *)elf_rawfile(file->elf, &file->stored_size);
    return true;
}

static bool restate_pe(struct elf_file *file, struct error *error)
{
    if (!file->stored || !pe_has_magic(file->stored, file->stored_size))
        return true;
    SCOPED(pe_deinit) struct pe_file pe = {0};
    if (!pe_parse(&pe, file->path, file->stored, file->stored_size, error))
        return false;
    file->platform = pe.is_cygwin ? PLATFORM_CYGWIN : PLATFORM_MINGW;
    file->mapping = file->elf;
    file->elf = pe_to_elf(&pe, file->path, error);
    return file->elf;
}

static void adopt_image(struct elf_file *file, byte_vec *bytes)
{
    file->image = bytes->items;
    file->size = bytes->count;
    file->owns_image = true;
    file->elf = elf_memory((char *)file->image, file->size);
    *bytes = (byte_vec){0};
}

static void restore_sections(struct elf_file *file)
{
    GElf_Ehdr header;
    if (file->mapping || !gelf_getehdr(file->elf, &header) || header.e_shoff ||
        header.e_type == ET_CORE)
        return;
    byte_vec image = {0};
    lost_sections_restore(file->elf, &image);
    file->mapping = file->elf;
    file->lost_sections = true;
    adopt_image(file, &image);
}

struct elf_file *elf_file_open(const char *path, struct error *error)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        error_set_errno(error, "%s: cannot read", path);
        error_set_cure(error, "check the file's name and permissions");
        return NULL;
    }
    SCOPED(elf_file_close_scoped) struct elf_file *file = create_file(path);
    bool mapped = map_file(file, descriptor, error);
    close(descriptor);
    if (!mapped || !restate_pe(file, error))
        return NULL;
    restore_sections(file);
    return read_header(file, error) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_from_bytes(const char *path, byte_vec *bytes, struct error *error)
{
    SCOPED(elf_file_close_scoped) struct elf_file *file = create_file(path);
    adopt_image(file, bytes);
    file->stored = file->image;
    file->stored_size = file->size;
    return read_header(file, error) ? TAKE(file) : NULL;
}

struct elf_file *elf_file_open_vdso(void)
{
    const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);
    if (!header || !header->e_shoff)
        return NULL;
    SCOPED(error_deinit) struct error ignored = {0};
    size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
    return elf_file_from_bytes("[vdso]", &(byte_vec){xmemdup(header, size, size), size}, &ignored);
}

const struct elf_section *elf_section_named(const struct elf_file *file, const char *name)
{
    VEC_FOREACH (section, file->sections)
        if (!strcmp(section->name, name))
            return section;
    return NULL;
}

const struct elf_section *elf_section_of_type(const struct elf_file *file, unsigned type)
{
    VEC_FOREACH (section, file->sections)
        if (section->header.sh_type == type)
            return section;
    return NULL;
}

const struct elf_section *elf_section_at(const struct elf_file *file, uint64_t address)
{
    const struct span *span = span_at(&file->loaded, address);
    return span ? &file->sections.items[span->item] : NULL;
}

uint64_t elf_pointer_at(const struct elf_file *file, uint64_t address)
{
    const struct elf_section *section = elf_section_at(file, address);
    if (!section)
        return 0;
    struct cursor cursor = {section->bytes, section->header.sh_size,
                            address - section->header.sh_addr, elf_is_big_endian(file)};
    return cursor_number(&cursor, elf_pointer_size(file));
}
