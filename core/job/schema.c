#include "core/job/schema.h"

#include "core/input/ref.h"
#include "core/job/inference.h"
#include "core/job/request/parsed_job.h"

static json_t *add_options(json_t *schemas, const struct option *const *options)
{
    for (const struct option *const *option = options; option && *option; option++) {
        json_t *schema = option_to_schema(*option);
        if ((*option)->check == ref_check) {
            json_put(&schema, "x-ref", json_true());
        }
        json_put(&schemas, (*option)->name, schema);
    }
    return schemas;
}

static json_t *family_schema(const struct family *family)
{
    const struct loader *loader = loader_of(family->data);
    json_t *roles = json_array();
    for (const struct role *const *role = family->roles; role && *role; role++) {
        json_push(&roles, json_string((*role)->name));
    }
    for (const char *const *name = loader->roles; name && *name; name++) {
        json_push(&roles, json_string(*name));
    }
    return json_pack("{so so}", "dataset", add_options(json_object(), loader->options), "roles",
                     roles);
}

json_t *schema_of_settings(void)
{
    json_t *families = json_object();
    for (const struct metric_set *const *set = metric_sets; *set; set++) {
        if (!json_object_get(families, (*set)->family->name)) {
            json_put(&families, (*set)->family->name, family_schema((*set)->family));
        }
    }
    json_t *inference = add_options(json_object(), inference_calling_options);
    return json_pack("{so so so so}", "job", add_options(json_object(), job_options), "threshold",
                     add_options(json_object(), threshold_options), "inference",
                     add_options(inference, inference_shaping_options), "families", families);
}
