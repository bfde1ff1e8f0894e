#include "formats/gprof/tables.h"

void gprof_tables_deinit(struct gprof_tables *tables)
{
    VEC_FOREACH (entry, tables->entries)
        free(entry->label);
    vec_deinit(&tables->entries);
    vec_deinit(&tables->arcs);
    vec_deinit(&tables->blocks);
    vec_deinit(&tables->links);
    vec_deinit(&tables->flat);
    vec_deinit(&tables->graph);
    vec_deinit(&tables->index);
    vec_deinit(&tables->counts);
}
