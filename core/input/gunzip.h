/* Decompresses gzip through ISA-L. libarchive's own filter checks no CRC and drops whatever follows
 * a member, so a damaged file would pass for another one. Private to this folder. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

struct gunzip;

static inline bool is_gzip(struct text head)
{
    return text_starts_with(head, "\x1f\x8b\x08");
}

/* NULL when memory is short. */
struct gunzip *gunzip_create(struct arena *arena);

/* Consumes some of `input`, which is empty only at the file's end. `output` may be empty, and is
 * valid until the next call. Members may follow one another, and zero bytes may follow a member. */
bool gunzip_step(struct gunzip *gunzip, struct text *input, struct text *output,
                 struct error *error);
