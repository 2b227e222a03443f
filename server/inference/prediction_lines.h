/* Writes a model's answers as JSON Lines. Answers arrive in any order and are spooled to disk. Each
 * prediction set is then written in the truth's order, so the same answers give the same bytes. */
#pragma once

#include "server/inference/answer.h"
#include "server/inference/output_file.h"

/* One image's line in one prediction set, without its closing brace. Empty if there was no answer.
 */
struct prediction_line {
    struct text text;
    size_t size_without_scores; /* its size without a classifier's score for each class */
    uint64_t classes;           /* a hash of the classes that those scores cover */
};

bool prediction_line_write(struct arena *arena, bool detects, struct text id,
                           const struct image *image, const struct model_answer *answer,
                           struct prediction_line *entry);

/* Not thread-safe. */
struct prediction_spool {
    const struct inference_request *request;
    struct output_file *file;
    off_t *offsets; /* by unit: where its next line starts in the file, or -1 */
    uint64_t classes;
    bool has_classes;
    bool classes_vary;
};

bool prediction_spool_open(struct arena *arena, const struct infer_host *host,
                           const struct inference_request *request, struct prediction_spool *spool,
                           struct error *error);

/* Takes one line for each prediction set. */
bool prediction_spool_add(struct prediction_spool *spool, size_t unit,
                          const struct prediction_line *by_set, struct error *error);

/* After the last prediction_spool_add(), call it once for each prediction set, in order. */
bool prediction_spool_keep_next_set(struct prediction_spool *spool, const struct infer_host *host,
                                    const struct context *context, const char **ref,
                                    struct error *error);
