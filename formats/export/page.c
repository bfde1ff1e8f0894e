/* The page: data/page/ with the packed profile inside it.
 *
 * Users' text is only ever in the base64, so none of it can be taken for markup. */
#include "formats/export/page_data.h"

#define DATA_MARK "@DATA@"

static const unsigned char page[] = {
#include "page.html.inc"
    0};

enum { GROUPS_PER_LINE = 1024 };

static void write_base64(const unsigned char *bytes, size_t size, FILE *stream)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t done = 0; done < size; done += 3) {
        size_t left = size - done;
        const unsigned char *at = bytes + done;
        uint32_t group = at[0] << 16 | (left > 1 ? at[1] << 8 : 0) | (left > 2 ? at[2] : 0);
        if (done / 3 % GROUPS_PER_LINE == 0)
            putc_unlocked('\n', stream);
        for (size_t digit = 0; digit < 4; digit++)
            putc_unlocked(digit <= left ? digits[group >> (18 - 6 * digit) & 63] : '=', stream);
    }
}

bool page_write(const struct export_input *input, FILE *stream, struct error *error)
{
    SCOPED(packer_deinit) struct packer packer;
    packer_init(&packer);
    if (!page_data_pack(input, &packer, error))
        return false;
    packer_finish(&packer);
    const char *text = (const char *)page, *mark = strstr(text, DATA_MARK);
    fwrite(text, 1, mark - text, stream);
    write_base64(packer.compressed.items, packer.compressed.count, stream);
    fputs(mark + strlen(DATA_MARK), stream);
    return true;
}
