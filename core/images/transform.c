#include "core/images/transform.h"

#include <assert.h>

#include "core/base/hash.h"
#include "core/base/suggestion.h"

#define TRANSFORM(name) extern const struct transform transform_##name;
#include "core/images/transforms.def"
#undef TRANSFORM

const struct transform *const transforms[] = {
#define TRANSFORM(name) &transform_##name,
#include "core/images/transforms.def"
#undef TRANSFORM
    NULL};

const struct transform *transform_find(const char *name)
{
    for (size_t i = 0; transforms[i]; i++) {
        if (strcmp(transforms[i]->name, name) == 0) {
            return transforms[i];
        }
    }
    return NULL;
}

const struct transform *transform_require(const char *name, const struct place *place,
                                          struct validation *validation)
{
    const struct transform *found = transform_find(name);
    if (found) {
        return found;
    }
    if (strcmp(name, "frost") == 0) {
        validation_error(
            validation, place,
            "frost needs photographs that Assay cannot ship: apply it yourself and give "
            "the variant its own predictions, in a job without \"inference\"");
        return NULL;
    }
    struct suggestion suggestion = {.typed = name};
    const char *completed = NULL;
    for (size_t i = 0; transforms[i]; i++) {
        suggestion_offer(&suggestion, transforms[i]->name);
        if (!completed && text_starts_with(text_of(transforms[i]->name), name)) {
            completed = transforms[i]->name;
        }
    }
    /* "elastic" and "jpeg" are what people say, and are too short to count as typos. */
    if (completed) {
        suggestion.best = completed;
    }
    validation_error_unknown(validation, place, "transform", &suggestion);
    return NULL;
}

uint64_t transform_seed(int64_t job_seed, struct text id)
{
    return hash_text(id, (uint64_t)job_seed);
}

bool transform_apply(struct arena *arena, const struct transform *transform, int severity,
                     uint64_t seed, const struct image *in, struct image *out, struct error *error)
{
    assert(severity >= 1 && severity <= SEVERITY_COUNT);
    if (!image_create(arena, in->width, in->height, out)) {
        return FAIL_MEMORY(error);
    }
    /* The severities share their noise, so a curve over them shows the severity and not the luck
     * of the draw. */
    struct transform_call call = {
        .scratch = arena_scratch(arena),
        .in = in,
        .out = out,
        .parameters = transform->parameters[severity - 1],
        .seed = hash_text(text_of(transform->name), seed),
    };
    bool applied = call.scratch && transform->apply(&call);
    arena_destroy(call.scratch);
    return applied || FAIL_MEMORY(error);
}

static json_t *parameters_to_json(const struct transform *transform, int severity)
{
    json_t *object = json_object();
    for (size_t i = 0; i < TRANSFORM_PARAMETER_LIMIT && transform->parameter_names[i]; i++) {
        json_put(&object, transform->parameter_names[i],
                 json_of_count(transform->parameters[severity - 1][i]));
    }
    return object;
}

static json_t *transform_to_json(const struct transform *transform)
{
    json_t *severities = json_array();
    for (int severity = 1; severity <= SEVERITY_COUNT; severity++) {
        json_push(&severities, json_pack("{si so}", "severity", severity, "parameters",
                                         parameters_to_json(transform, severity)));
    }
    return json_pack("{ss ss ss sb so}", "name", transform->name, "group", transform->group,
                     "description", transform->description, "random", transform->is_random,
                     "severities", severities);
}

json_t *transforms_to_json(void)
{
    json_t *list = json_array();
    for (size_t i = 0; transforms[i]; i++) {
        json_push(&list, transform_to_json(transforms[i]));
    }
    return list;
}
