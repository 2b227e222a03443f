/* What this build can measure and apply. */
#include "core/job/catalogue.h"

#include "api/paging.h"
#include "api/routes.h"
#include "core/base/suggestion.h"
#include "core/images/transform.h"

void metrics_list(struct exchange *exchange)
{
    paging_reply_slice(exchange, catalogue_list(), PAGE_LIMIT);
}

static void reply_no_such_metric(struct exchange *exchange, const char *name)
{
    struct suggestion suggestion = {.typed = name};
    const json_t *all = json_owned_by(exchange->arena, catalogue_list());
    size_t index;
    json_t *manifest;
    json_array_foreach (all, index, manifest) {
        suggestion_offer(&suggestion, json_string_at(manifest, "name"));
    }
    if (!all || suggestion.is_known) {
        reply_out_of_memory(exchange);
    } else if (suggestion.best) {
        reply_problem(exchange, PROBLEM_NOT_FOUND, "there is no such metric; did you mean \"%s\"?",
                      suggestion.best);
    } else {
        reply_problem(exchange, PROBLEM_NOT_FOUND,
                      "there is no such metric; names are such as object_detection.map");
    }
}

void metrics_show(struct exchange *exchange)
{
    json_t *manifest = catalogue_manifest(exchange->arguments[0]);
    if (manifest) {
        reply_json(exchange, 200, manifest);
    } else {
        reply_no_such_metric(exchange, exchange->arguments[0]);
    }
}

void transforms_list(struct exchange *exchange)
{
    paging_reply_slice(exchange, transforms_to_json(), PAGE_LIMIT);
}
