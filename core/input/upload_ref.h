/* The ref that names a file by its bytes. */
#pragma once

#include "core/base/context.h"
#include "core/base/digest.h"

#define UPLOAD_SCHEME "sha256:"

struct upload_ref {
    char text[sizeof UPLOAD_SCHEME - 1 + DIGEST_HEX_SIZE];
};

/* Leaves the file's offset alone. */
bool upload_ref_of_file(const struct context *context, int descriptor, struct upload_ref *ref,
                        struct error *error);
