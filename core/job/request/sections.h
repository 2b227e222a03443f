/* The parsers of a request's sections, in the order in which they run. Private to this folder. */
#pragma once

#include "core/job/request/job_parts.h"

void job_name_datasets(struct job *job, struct validation *validation);
void job_parse_metrics(struct job *job, struct validation *validation);
void job_parse_datasets(struct job *job, struct validation *validation);
void job_parse_variants(struct job *job, struct validation *validation);
void job_parse_slices(struct job *job, struct validation *validation);
void job_parse_thresholds(struct job *job, struct validation *validation);

/* The member, or NULL if it is absent or null. */
const json_t *request_member(const json_t *object, const char *key);

/* A top-level array or object of at most `limit` entries; NULL if it is absent or a fault. */
const json_t *request_section(const struct job *job, const char *key, json_type type, size_t limit,
                              struct validation *validation);

/* A member that is a ref, or NULL if it is absent. */
const json_t *request_ref(const json_t *object, const char *key, const struct place *place,
                          struct validation *validation);

/* Adds a fault unless the name of a result, dataset or variant is fit to show and to refer to. */
bool request_check_name(const char *name, const struct place *place, struct validation *validation);

/* Allocates in the faults' arena, and notes a failure there. */
void *request_alloc(struct validation *validation, size_t count, size_t size);
const char *request_join(struct validation *validation, const char *left, const char *middle,
                         const char *right);

/* The slicing by these columns, in any order, added if it is new. NOT_SET after a fault. */
size_t job_find_slicing(struct job *job, const char *const *columns, size_t count,
                        const struct place *place, struct validation *validation);
