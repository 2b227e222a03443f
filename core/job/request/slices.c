/* The request's `slice_by`, and the slices that thresholds add to it. */
#include "core/job/request/sections.h"

static size_t find_column(struct job *job, const char *name)
{
    size_t index = 0;
    while (index < job->slice_column_count && strcmp(job->slice_columns[index], name) != 0) {
        index++;
    }
    if (index == job->slice_column_count) {
        job->slice_columns[job->slice_column_count++] = name;
    }
    return index;
}

static bool slices_by(const struct job *job, const struct job_slice *slice, const char *column)
{
    for (size_t i = 0; i < slice->column_count; i++) {
        if (strcmp(job->slice_columns[slice->columns[i]], column) == 0) {
            return true;
        }
    }
    return false;
}

size_t job_find_slice(struct job *job, const char *const *columns, size_t count,
                      const struct place *place, struct validation *validation)
{
    for (size_t i = 0; i < job->slice_count; i++) {
        const struct job_slice *slice = &job->slices[i];
        if (slice->column_count == count && slices_by(job, slice, columns[0]) &&
            slices_by(job, slice, columns[count - 1])) {
            return i;
        }
    }
    if (!columns[0][0] || !columns[count - 1][0]) {
        validation_error(validation, place, "a column's name cannot be empty");
    }
    for (enum data_kind kind = 0; kind < DATA_KIND_COUNT; kind++) {
        if (job->datasets[MAIN_DATASET].holds[kind] && !loader_of(kind)->can_slice) {
            validation_error(validation, place, "%s have no columns to slice by",
                             loader_of(kind)->units);
        }
    }
    if (job->slice_count == JOB_SLICE_LIMIT) {
        validation_error(validation, place, "the limit is %d ways to slice", JOB_SLICE_LIMIT);
        return NOT_SET;
    }
    struct job_slice *slice = &job->slices[job->slice_count];
    slice->name = count == 1 ? columns[0] : request_join(validation, columns[0], " & ", columns[1]);
    for (size_t i = 0; i < job->slice_count; i++) {
        if (strcmp(job->slices[i].name, slice->name) == 0) {
            validation_error(validation, place, "two ways to slice would have the key \"%s\"",
                             slice->name);
        }
    }
    for (; slice->column_count < count; slice->column_count++) {
        slice->columns[slice->column_count] = find_column(job, columns[slice->column_count]);
    }
    return job->slice_count++;
}

void job_parse_slices(struct job *job, struct validation *validation)
{
    for (enum data_kind kind = 0; job->resample_by && kind < DATA_KIND_COUNT; kind++) {
        const struct loader *loader = loader_of(kind);
        if (job->datasets[MAIN_DATASET].holds[kind] && !(loader->can_slice && loader->can_sample)) {
            validation_error(validation, PLACE_KEY(NULL, "resample_by"),
                             "%s cannot be resampled by a column", loader->units);
        }
    }
    const json_t *list = request_section(job, "slice_by", JSON_ARRAY, JOB_SLICE_LIMIT, validation);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const struct place *place = PLACE_INDEX(PLACE_KEY(NULL, "slice_by"), i);
        const json_t *entry = json_array_get(list, i);
        const char *column = json_string_value(entry);
        const char *pair[] = {json_string_value(json_array_get(entry, 0)),
                              json_string_value(json_array_get(entry, 1))};
        if (column) {
            job_find_slice(job, &column, 1, place, validation);
        } else if (json_array_size(entry) == 2 && pair[0] && pair[1] &&
                   strcmp(pair[0], pair[1]) != 0) {
            job_find_slice(job, pair, 2, place, validation);
        } else {
            validation_error(validation, place,
                             "expected a column's name, or a pair of two different ones");
        }
    }
}
