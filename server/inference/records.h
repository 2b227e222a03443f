/* Answers as lines of JSON. They arrive in any order and wait on disk; each branch's are then kept
 * in the truth's order, so the same answers are always the same bytes. */
#pragma once

#include "server/inference/answer.h"
#include "server/inference/draft.h"

/* One image's line in one branch, without its closing brace. Empty if there was no answer. */
struct record {
    struct text text;
    size_t essential; /* its size without a classifier's score for each class */
    uint64_t classes; /* a hash of the classes that those scores cover */
};

bool record_write(struct arena *arena, bool detects, struct text id, const struct image *image,
                  const struct answer *answer, struct record *record);

/* Not thread-safe. */
struct records {
    const struct inference_request *request;
    struct draft *spool;
    off_t *places; /* by unit: where its next branch's record is in the spool; -1 for nowhere */
    uint64_t classes;
    bool has_classes;
    bool classes_vary;
};

bool records_open(struct arena *arena, const struct infer_host *host,
                  const struct inference_request *request, struct records *records,
                  struct error *error);

/* One record for each branch. */
bool records_add(struct records *records, size_t unit, const struct record *by_branch,
                 struct error *error);

/* After the last records_add(), once for each branch in order. */
bool records_keep_branch(struct records *records, const struct infer_host *host,
                         const struct context *context, const char **ref, struct error *error);
