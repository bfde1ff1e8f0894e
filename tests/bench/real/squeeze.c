/* Four threads compress and expand the start of the file argv[1], argv[2] times, at four levels. */
#include "../../programs/common.h"

#include <zlib.h>

enum { THREADS = 4, MOST_BYTES = 1 << 20 };

static unsigned char text[MOST_BYTES];
static size_t text_size;
static long rounds;

static void *squeeze(void *level)
{
    unsigned char *packed = malloc(compressBound(text_size)), *unpacked = malloc(text_size);
    REPEAT (rounds) {
        uLongf packed_size = compressBound(text_size), size = text_size;
        REQUIRE(compress2(packed, &packed_size, text, text_size, (long)level) == Z_OK);
        REQUIRE(uncompress(unpacked, &size, packed, packed_size) == Z_OK);
        REQUIRE(crc32(0, unpacked, size) == crc32(0, text, text_size));
    }
    free(packed);
    free(unpacked);
    return NULL;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 3);
    FILE *file = fopen(argv[1], "rb");
    REQUIRE(file && (text_size = fread(text, 1, sizeof text, file)) && !fclose(file));
    rounds = atol(argv[2]);
    pthread_t threads[THREADS];
    REPEAT (THREADS)
        REQUIRE(!pthread_create(&threads[i_], NULL, squeeze, (void *)(2 * i_ + 1)));
    REPEAT (THREADS)
        pthread_join(threads[i_], NULL);
    return 0;
}
