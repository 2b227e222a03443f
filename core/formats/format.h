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
    /* `request` says what to read and where to put it. Each kind of data has its own type for it,
     * which its loader passes. */
    bool (*read)(const struct context *context, struct source *source, void *request,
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

/* Fails if the dataset states a `format` that neither input is in. One is enough, since the truth
 * and the predictions may differ. Either source may be NULL. */
bool format_check_stated(enum data_kind kind, const struct source *truth,
                         const struct source *predictions, const struct config *options,
                         struct error *error);
