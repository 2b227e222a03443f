/* A format turns one source into the flat arrays of one kind of data. To add one, write a file
 * that defines `const struct format NAME_format` and add FORMAT(NAME) to formats.def. */
#pragma once

#include "core/base/option.h"
#include "core/data/dataset.h"
#include "core/input/source.h"

struct format {
    const char *name; /* as in a dataset's `format` */
    enum data_kind kind;
    /* Whether the source is in this format. `stated` is true if the dataset's `format` names it,
     * which settles what content cannot. Formats are asked in the order of formats.def, the stated
     * one first. */
    bool (*recognises)(const struct source_probe *probe, bool stated);
    /* `reading` says what to read and where to put it. By kind, it is a struct rows
     * (tables/rows.h), box_reading (boxes/reading.h), tracks_reading or trajectory (core/data). */
    bool (*read)(const struct context *context, struct source *source, void *reading,
                 struct error *error);
};

#define FORMAT(name) extern const struct format name##_format;
#include "core/formats/formats.def"
#undef FORMAT

/* Ends with NULL. */
extern const struct format *const formats[];

/* The dataset field `format`, which every loader lists. */
extern const struct option format_option;

/* The first format of `kind` that recognises the source, or NULL. */
const struct format *format_recognise(enum data_kind kind, const struct source *source,
                                      const struct config *options);
