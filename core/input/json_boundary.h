/* Finds where JSON records end, by following only quotes and brackets, 64 bytes at a time. It
 * checks nothing: if invalid JSON misleads it, the cursor meets and reports the mistake first. */
#pragma once

#include "core/base/text.h"

struct json_boundary {
    size_t size;      /* up to the last record's closing bracket; 0 if none closes */
    const char *list; /* the bracket that opened that record's list, if it is within the bytes */
};

/* Records are the values inside `record_depth` brackets, of which the innermost is a list's. The
 * bytes start outside any string, either before all brackets or (`resumed`) between records. */
struct json_boundary json_boundary_find(struct text bytes, int record_depth, bool resumed);
