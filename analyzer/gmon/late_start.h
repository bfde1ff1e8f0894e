/* Older versions of glibc, such as 2.31, profile from _start on. With -O2 the linker puts main and
 * the cold code before that, so their time and all the calls that they make are missing. */
#pragma once

#include "analyzer/symbols/binary.h"
#include "formats/gmon/gmon.h"

#define LATE_START_CURE                                                                            \
    "run the program under 'mtgprof record', or build it with -fno-reorder-functions"

bool gmon_starts_at_entry(const struct binary *binary, const struct gmon_histogram *histogram);
/* The last function built with -pg that the file leaves out so, or null. */
const struct symbol *gmon_function_left_out(const struct binary *binary, const struct gmon *gmon);
