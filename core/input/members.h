/* Walks the files of a tar or zip archive. Private to this folder. */
#pragma once

#include "core/input/origin.h"

struct member {
    struct text path;
    bool is_link; /* or a device: it has no bytes of its own */
    struct origin origin;
};

/* Sets `*stop` to end the walk early. */
typedef bool (*member_visitor)(void *data, struct member *member, bool *stop, struct error *error);

/* If the origin is not an archive, visits nothing and clears `*is_archive`. */
bool members_walk(const struct context *context, struct origin origin, uint64_t expanded_limit,
                  member_visitor visit, void *data, bool *is_archive, struct error *error);
