/* The routes that list the metrics and the image transforms. */
#include "core/job/catalogue.h"

#include "api/paging.h"
#include "api/routes.h"
#include "core/base/suggestion.h"
#include "core/images/transform.h"
#include "core/job/schema.h"

void metrics_list(struct api_call *call)
{
    paging_reply_slice(call, catalogue_list(), PAGE_LIMIT);
}

static void reply_no_such_metric(struct api_call *call, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    const json_t *all = json_owned_by(call->arena, catalogue_list());
    size_t index;
    json_t *manifest;
    json_array_foreach (all, index, manifest) {
        suggestion_offer(&suggestion, json_string_at(manifest, "name"));
    }
    if (!all || suggestion.is_known) {
        reply_out_of_memory(call);
    } else if (suggestion.best) {
        reply_problem(call, PROBLEM_NOT_FOUND, "there is no such metric; did you mean \"%s\"?",
                      suggestion.best);
    } else {
        reply_problem(call, PROBLEM_NOT_FOUND,
                      "there is no such metric; names are such as object_detection.map");
    }
}

void metrics_show(struct api_call *call)
{
    json_t *manifest = catalogue_manifest(call->arguments[0]);
    if (manifest) {
        reply_json(call, 200, manifest);
    } else {
        reply_no_such_metric(call, call->arguments[0]);
    }
}

void schema_show(struct api_call *call)
{
    reply_json(call, 200, schema_of_settings());
}

void warnings_list(struct api_call *call)
{
    paging_reply_slice(call, catalogue_warnings(), PAGE_LIMIT);
}

void transforms_list(struct api_call *call)
{
    paging_reply_slice(call, transforms_to_json(), PAGE_LIMIT);
}
