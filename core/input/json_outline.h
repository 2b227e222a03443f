/* Finds where JSON records end by following quotes and brackets alone, 64 bytes at a time. It
 * checks nothing: text that misleads it has a fault before that point, which the cursor reports. */
#pragma once

#include "core/base/text.h"

struct outline_cut {
    size_t size;      /* up to the last record's closing bracket; 0 if none closes */
    const char *list; /* the bracket that opened that record's list, if it is within the bytes */
};

/* Records are the values inside `record_depth` brackets, of which the innermost is a list's. The
 * bytes start outside any string, either before all brackets or (`resumed`) between records. */
struct outline_cut outline_find_cut(struct text bytes, int record_depth, bool resumed);
