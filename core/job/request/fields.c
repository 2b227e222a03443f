#include "core/job/request/fields.h"

const json_t *request_section(const struct job *job, const char *key, json_type type, size_t limit,
                              struct validation *validation)
{
    const json_t *section = json_member(job->request, key);
    if (section && json_typeof(section) != type) {
        validation_error(validation, PLACE_KEY(NULL, key), "%s: expected %s", key,
                         type == JSON_ARRAY ? "an array" : "an object");
        return NULL;
    }
    if (json_array_size(section) + json_object_size(section) > limit) {
        validation_error(validation, PLACE_KEY(NULL, key), "%s: the limit is %zu entries", key,
                         limit);
        return NULL;
    }
    return section;
}

const json_t *request_ref(const json_t *object, const char *key, const struct place *place,
                          struct validation *validation)
{
    const json_t *ref = json_member(object, key);
    const char *expected = ref ? ref_check(ref) : NULL;
    if (expected) {
        validation_error(validation, PLACE_KEY(place, key), "%s: expected %s", key, expected);
    }
    return ref;
}

bool request_check_name(const char *name, const struct place *place, struct validation *validation)
{
    bool is_fit = name[0] && strlen(name) <= NAME_LIMIT && !is_every(name);
    if (!is_fit) {
        validation_error(validation, place, "expected a name of 1 to %d bytes, other than \"*\"",
                         NAME_LIMIT);
    }
    return is_fit;
}

void *request_alloc(struct validation *validation, size_t count, size_t size)
{
    void *memory = arena_alloc(validation->arena, count, size);
    if (!memory) {
        validation_out_of_memory(validation);
    }
    return memory;
}

const char *request_join(struct validation *validation, const char *left, const char *middle,
                         const char *right)
{
    const char *joined = arena_printf(validation->arena, "%s%s%s", left, middle, right);
    if (!joined) {
        validation_out_of_memory(validation);
    }
    return joined ? joined : "";
}
