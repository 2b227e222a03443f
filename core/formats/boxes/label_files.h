/* Inputs with one small file for each image, which is known by the file's stem. */
#pragma once

#include "core/formats/boxes/collector.h"
#include "core/input/lines.h"

enum {
    LABEL_FILE_LIMIT = 64 << 20
};

struct label_file {
    struct text content;
    const struct shape_kind *kind;
    enum box_side side;
    struct box_thread *thread;
    size_t thread_index;

    bool is_for_class; /* a parser found that it lists one class's boxes, on any image */

    struct box_image image; /* a parser may add its size */
};

struct label_syntax {
    const char *extension;
    bool (*parse)(void *data, struct label_file *file, struct error *error);
    bool omits_backgrounds; /* an image without objects needs no file */
};

/* Whether any of the listed files has the extension, be it compressed or not. */
bool label_files_present(const struct source_probe *probe, const char *extension);

/* Whether it may be a set of text files although none is listed: they may come later, as in an
 * archive that starts with images, or it may be empty. */
bool label_files_possible(const struct source_probe *probe);

/* It is an error if there is no such file. */
bool label_files_read(const struct context *context, struct source *source,
                      struct box_request *request, const struct label_syntax *syntax, void *data,
                      struct error *error);

/* Adds a box that is on the given line, with its area if it is an object. It is an error if a shape
 * is needed and `shape` is NULL. */
bool label_file_add(struct label_file *file, uint64_t line, struct text label, struct box *box,
                    struct shape *shape, struct error *error);

/* The same for a polygon of `count` points, which also gives the box its place. */
bool label_file_add_polygon(struct label_file *file, uint64_t line, struct text label,
                            struct box *box, const double *points, size_t count,
                            struct error *error);
