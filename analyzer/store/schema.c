#include "analyzer/store/schema.h"

const char store_schema[] = {
#include "data/schema.sql.inc"
    0};
