/* Writes the part of a run that comes from its request alone, with the queries of URLs hidden. */
#include "core/base/number.h"
#include "core/job/job.h"

static bool hide_signature(void *data, json_t *holder, const char *key, const struct place *place)
{
    (void)data;
    (void)place;
    const json_t *ref = json_object_get(holder, key);
    return !json_is_string(ref) ||
           json_object_set_new(holder, key, json_of_text(ref_shown(ref))) == 0;
}

json_t *request_as_shown(const json_t *request)
{
    json_t *copy = request ? json_deep_copy(request) : json_null();
    if (!job_visit_refs(copy, hide_signature, NULL) ||
        !hide_signature(NULL, json_object_get(copy, "inference"), "url", NULL)) {
        json_decref(copy);
        return NULL;
    }
    return copy;
}

/* A version may have been written as a number, but is a label. */
static json_t *label_of(const json_t *value)
{
    if (json_is_number(value)) {
        return json_string(number_exact(json_number_value(value)).text);
    }
    return json_of_string(json_is_boolean(value) ? json_is_true(value) ? "true" : "false"
                                                 : json_string_value(value));
}

/* Every run has these keys, in this order; a completed one then fills them in. */
json_t *run_without_results(const json_t *request, const char *status, json_t *problem)
{
    const json_t *tags = json_object_get(request, "tags");
    const json_t *accept = json_object_get(request, "accept");
    return json_pack("{ss ss sn sn so so so s[] s{} s[] so so s{} sn s{} s{} so ss}", "status",
                     status, "verdict", "na", "score", "compared_to", "model",
                     label_of(json_object_get(request, "model")), "model_version",
                     label_of(json_object_get(request, "model_version")), "tags",
                     json_is_object(tags) ? json_deep_copy(tags) : json_object(), "checks",
                     "results", "warnings", "accept",
                     json_is_array(accept) ? json_deep_copy(accept) : json_array(), "error",
                     problem, "datasets", "sample", "inputs", "details", "request",
                     request_as_shown(request), "assay_version", ASSAY_VERSION);
}
