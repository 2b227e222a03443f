/* Helpers that read the fields of a request and report what is wrong with them. */
#pragma once

#include "core/job/request/parsed_job.h"

enum {
    NAME_LIMIT = 200
};

/* A top-level array or object of at most `limit` entries; NULL if it is absent or is not valid. */
const json_t *request_section(const struct job *job, const char *key, json_type type, size_t limit,
                              struct validation *validation);

/* A member that is a ref, or NULL if it is absent. */
const json_t *request_ref(const json_t *object, const char *key, const struct place *place,
                          struct validation *validation);

/* Reports an error unless the name of a result, dataset or variant is fit to show and to refer to.
 */
bool request_check_name(const char *name, const struct place *place, struct validation *validation);

/* Allocates in the validation's arena, and notes a failure there. */
void *request_alloc(struct validation *validation, size_t count, size_t size);
const char *request_join(struct validation *validation, const char *left, const char *middle,
                         const char *right);
