/* A job's `inference` object, and the interface through which the host calls the model. */
#pragma once

#include "core/base/option.h"
#include "core/data/dataset.h"
#include "core/images/codec.h"
#include "core/input/source.h"
#include "core/job/tensors.h"

enum inference_protocol {
    PROTOCOL_HUGGING_FACE,
    PROTOCOL_OPEN_INFERENCE
};

/* A job's `inference` object, checked. It borrows from the request. */
struct inference {
    bool detects; /* else it classifies */
    const char *url;
    const char *credential; /* a name, or NULL */
    enum inference_protocol protocol;
    enum image_encoding encoding;
    const json_t *parameters; /* passed on to the model, or NULL */
    const json_t *label_map;  /* from the model's labels to the truth's, or NULL */
    size_t concurrency;
    int retries;
    double timeout_seconds;
    double startup_seconds;   /* how long to wait for the first answer */
    double min_score;         /* -infinity: no floor */
    double duplicate_overlap; /* infinity: no suppression */
    struct tensor_input input;
    struct tensor_outputs outputs;
    json_t *protocol_json; /* those of the settings that shape the predictions */
};

/* The settings of how the model is called, and those that shape its predictions. */
extern const struct option *const *const inference_calling_options;
extern const struct option *const *const inference_shaping_options;

/* NULL if it added a validation error. The model is a detector if `detects`, else a classifier. */
const struct inference *inference_parse(const json_t *object, bool detects,
                                        const struct place *place, struct validation *validation);

/* Adds a validation error, with the nearest name, unless Assay can apply this transform at this
 * severity. */
void inference_check_transform(const char *transform, double severity, const struct place *variant,
                               struct validation *validation);

/* The clean images, or one variant of them. */
struct inference_set {
    const char *name;      /* NULL for the clean images, which come first */
    const char *transform; /* NULL for the clean images */
    int severity;
};

struct inference_request {
    const struct inference *inference;
    struct source *images;
    const struct dataset *units; /* the sampled truth: `kind`, `ids` and `file_names` */
    const struct inference_set *sets;
    size_t set_count;
    int64_t seed;
    void (*progress)(void *user_data, double fraction);
    void *progress_user_data;
};

/* What the model gave for one prediction set. */
struct inference_predictions {
    const char *ref;     /* the kept predictions, which the job's resolver can open */
    const char *missing; /* if any image has no prediction: how many, and why */
};

/* Everything is in the context's arena. */
struct inference_result {
    struct inference_predictions *sets; /* one for each prediction set; the job allocates it */
    const char *log_ref;     /* the calls, as a request log: the dataset "inference"; or NULL */
    const char *log_warning; /* why the log may flatter the model, or why there is none */
    json_t *protocol;        /* settings that shaped the predictions, added to each result's */
};
