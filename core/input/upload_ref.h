/* The ref that names a file by its bytes. */
#pragma once

#include "core/base/digest.h"
#include "core/base/work.h"

#define UPLOAD_SCHEME "sha256:"

struct upload_ref {
    char text[sizeof UPLOAD_SCHEME - 1 + DIGEST_HEX_SIZE];
};

/* Leaves the file's offset alone. */
bool upload_ref_of_file(const struct work *work, int descriptor, struct upload_ref *ref,
                        struct error *error);
