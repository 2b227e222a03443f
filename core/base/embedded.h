/* Files compiled into the binary by assay_embed() in CMakeLists.txt. */
#pragma once

struct embedded_file {
    const char *name; /* NULL in the row that ends a table */
    const char *begin;
    const char *end; /* points at a NUL byte */
};
