/* The parsers of a request's sections, in the order in which they run. Private to this folder. */
#pragma once

#include "core/job/request/fields.h"

/* The keys of a dataset or variant that hold refs. */
extern const char *const *const job_input_keys;

void job_name_datasets(struct job *job, struct validation *validation);
void job_parse_metrics(struct job *job, struct validation *validation);
void job_parse_datasets(struct job *job, struct validation *validation);
void job_parse_variants(struct job *job, struct validation *validation);
void job_parse_slices(struct job *job, struct validation *validation);
void job_parse_thresholds(struct job *job, struct validation *validation);

/* The slice by these columns, in any order, added if it is new. NOT_SET after an error. */
size_t job_find_slice(struct job *job, const char *const *columns, size_t count,
                      const struct place *place, struct validation *validation);
