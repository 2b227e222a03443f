/* RFC 9457 problem details. */
#include "core/job/job.h"

json_t *problem_create(int status, const char *code, const char *title, const char *detail)
{
    return json_pack("{ss+ ss si ss so}", "type", "urn:assay:problem:", code, "title", title,
                     "status", status, "code", code, "detail", json_of_string(detail));
}

json_t *problem_of_error(const struct error *error)
{
    static const struct {
        const char *code;
        int status;
        const char *title;
    } kinds[] = {
#define ERROR_ROW(name, code, status, title) [name] = {code, status, title},
        ERROR_KINDS(ERROR_ROW)
#undef ERROR_ROW
    };
    return problem_create(kinds[error->kind].status, kinds[error->kind].code,
                          kinds[error->kind].title, error->message);
}

json_t *problem_of_validation(const struct validation *validation)
{
    const char *first = json_string_at(json_array_get(validation->list, 0), "detail");
    struct error error;
    if (validation->out_of_memory || !first) {
        (void)FAIL_MEMORY(&error);
        return problem_of_error(&error);
    }
    if (validation->count == 1) {
        error_set(&error, ERROR_INPUT, "%s", first);
    } else {
        error_set(&error, ERROR_INPUT, "the job has %zu errors. The first: %s", validation->count,
                  first);
    }
    json_t *problem = problem_create(422, "invalid_job", "The job is not valid", error.message);
    json_put(&problem, "errors", json_deep_copy(validation->list));
    return problem;
}
