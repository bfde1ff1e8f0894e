#include "analyzer/suggest.h"

#include "base/memory.h"

#include <ctype.h>
#include <sys/param.h>

/* Only this much of what was typed is compared, and a name's length only breaks ties. */
enum { LONGEST_WANTED = 64, EDIT = 1024 };

/* The fewest edits that turn `wanted` into some part of `name`, case and stars aside. */
static size_t edits_to_part(const char *wanted, const char *name)
{
    size_t length = strnlen(wanted, LONGEST_WANTED), edits[LONGEST_WANTED + 1] = {0};
    for (size_t i = 0; i < length; i++)
        edits[i + 1] = edits[i] + (wanted[i] != '*');
    size_t fewest = edits[length];
    for (; *name; name++) {
        size_t diagonal = 0;
        for (size_t i = 0; i < length; i++) {
            size_t cost = wanted[i] != '*';
            size_t replaced =
                diagonal + (tolower((unsigned char)wanted[i]) != tolower((unsigned char)*name));
            diagonal = edits[i + 1];
            edits[i + 1] = MIN(replaced, MIN(edits[i], diagonal) + cost);
        }
        fewest = MIN(fewest, edits[length]);
    }
    return fewest;
}

void suggestions_offer(struct suggestions *suggestions, const char *name)
{
    struct suggestion *best = suggestions->best;
    size_t distance = edits_to_part(suggestions->wanted, name) * EDIT + strnlen(name, EDIT - 1);
    size_t place = 0;
    for (; place < suggestions->count && best[place].distance <= distance; place++)
        if (!strcmp(best[place].name, name))
            return;
    if (place == MOST_SUGGESTIONS)
        return;
    if (suggestions->count == MOST_SUGGESTIONS)
        free(best[--suggestions->count].name);
    memmove(best + place + 1, best + place, (suggestions->count++ - place) * sizeof *best);
    best[place] = (struct suggestion){xstrdup(name), distance};
}

char *suggestions_list(const struct suggestions *suggestions)
{
    if (!suggestions->count)
        return NULL;
    const struct suggestion *best = suggestions->best;
    char *list = xstrdup(best->name);
    for (size_t i = 1; i < suggestions->count; i++)
        if (best[i].distance / EDIT <= best->distance / EDIT + 1)
            list = reconcat(list, list, ", ", best[i].name, NULL);
    return list;
}

void suggestions_deinit(struct suggestions *suggestions)
{
    while (suggestions->count)
        free(suggestions->best[--suggestions->count].name);
}
