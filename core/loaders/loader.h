/* A loader makes a dataset of one kind: it reads the inputs through their formats, applies the
 * sample, and joins predictions to truth. */
#pragma once

#include "core/base/option.h"
#include "core/data/dataset.h"
#include "core/data/table.h"
#include "core/input/source.h"
#include "core/loaders/sample.h"

struct load_request {
    /* Either `table`, or `truth` and `predictions`. A variant's `truth` is the very source that
     * the clean input's truth came from, which may have been its `table`. */
    struct source *truth;
    struct source *predictions;
    struct source *table;
    const struct config *options; /* of the loader's `options` */

    const char *const *slice_columns;
    size_t slice_count;
    const struct sample *sample; /* NULL: every unit */

    /* Set for a variant, whose parsed truth and slices are to be reused. The result has the same
     * units in the same order; other samples or other labels are an error. */
    const struct dataset *clean;

    /* List the sampled units and no more: `ids`, `file_names` and the counts. No predictions are
     * read, and `content` need not be fit for metrics. */
    bool units_only;
    bool keep_ids; /* else a loader may drop ids that it does not need itself */

    /* For tables: lets every metric choose its columns. */
    bool (*plan_columns)(void *user_data, struct column_plan *plan, struct error *error);
    void *plan_user_data;
};

struct loader {
    const char *units;                   /* such as "images" */
    const struct option *const *options; /* the dataset fields that it reads */
    const char *const *roles;            /* its own keys of `columns`, such as "id"; or NULL */
    bool accepts_table;                  /* one input may hold both truth and predictions */
    bool can_slice;
    /* Fills a zeroed dataset from the work's arena. */
    bool (*load)(const struct context *context, const struct load_request *request,
                 struct dataset *dataset, struct error *error);
};

extern const struct loader table_loader;
extern const struct loader boxes_loader;
extern const struct loader tracks_loader;
extern const struct loader poses_loader;

const struct loader *loader_of(enum data_kind kind);
