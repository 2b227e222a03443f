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
    struct source *history;       /* earlier values of the truth's series, or NULL */
    struct source *images;        /* if the dataset has them */
    const struct config *options; /* of the loader's `options` */

    const char *const *slice_columns;
    size_t slice_count;
    const struct sample *sample; /* NULL: every unit */
    /* The column that gives the dataset's `clusters`. NULL: the loader's default, if it has one. */
    const char *resample_by;
    /* The predictions may supply only ids and the model's output, as under a policy. */
    bool truth_is_authoritative;

    /* Set for a variant, whose parsed truth and slices are to be reused. The result has the same
     * units in the same order; other samples or other labels are an error. */
    const struct dataset *clean;

    /* List the sampled units and no more: `ids`, `file_names` and the counts. No predictions are
     * read, and `content` need not be fit for metrics. */
    bool units_only;
    bool counts_units;   /* a verdict rests on how many units there are; needs `keep_ids` */
    bool shares_options; /* another kind's loader reads the same dataset fields */
    bool keep_ids;       /* else a loader may drop ids that it does not need itself */

    const struct role *const *roles; /* all that the metrics may read, ending with NULL; or NULL */
    /* For tables: lets every metric choose its columns. */
    bool (*plan_columns)(void *user_data, struct column_plan *plan, struct error *error);
    void *plan_user_data;
};

struct loader {
    const char *units;                   /* such as "images" */
    const struct option *const *options; /* the dataset fields that it reads */
    const char *const *roles;            /* its own keys of `columns`, such as "id"; or NULL */
    bool accepts_table;                  /* one input may hold both truth and predictions */
    bool accepts_history;
    bool can_slice;    /* and takes `resample_by` */
    bool can_sample;   /* and honours `units_only` */
    bool can_infer;    /* a model that Assay calls can give its predictions */
    bool infers_boxes; /* that model is a detector, and not a classifier */
    bool reads_logs;   /* it can read the log of those calls */
    /* Fills a zeroed dataset from the context's arena. */
    bool (*load)(const struct context *context, const struct load_request *request,
                 struct dataset *dataset, struct error *error);

    /* The rest are optional. */

    /* The names of the columns of `request->table`, as a new reference. It reads only the head. */
    bool (*list_columns)(const struct context *context, const struct load_request *request,
                         json_t **names, struct error *error);
    bool (*is_weighted)(const struct dataset *dataset);
    /* The dataset's name for a class that a threshold names, such as "1" for "true". */
    struct text (*class_name)(const struct dataset *dataset, struct text written);
    /* What a family that requires these roles adds to the truth's fingerprint, such as the groups
     * that fairness compares. Runs store it, so the way it is computed must never change. */
    uint64_t (*fingerprint_roles)(const struct dataset *dataset, const char *const *roles);
    /* Adds a hash of each unit's content to its entry. It orders units that have no ids. */
    void (*hash_units)(const struct dataset *dataset, uint64_t *hashes);
    /* Whether a variant repeats the clean scores more exactly than a real model would on changed
     * inputs. Without it, a variant is a copy if it has the same bytes. */
    bool (*copies_scores)(const struct dataset *variant, const struct dataset *clean);
};

#define DATA_KIND(name, symbol) extern const struct loader symbol;
#include "core/data/kinds.def"
#undef DATA_KIND

const struct loader *loader_of(enum data_kind kind);
