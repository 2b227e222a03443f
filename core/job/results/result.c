#include "core/job/results/result.h"

struct metric_value *value_map_find(struct value_map map, struct text name)
{
    uint32_t index = map.names ? intern_find(map.names, name) : INTERN_NONE;
    return index == INTERN_NONE ? NULL : &map.values[index];
}

const struct set_values *result_set(const struct result *result, const char *variant)
{
    if (!variant) {
        return &result->clean;
    }
    const struct intern *names = result->variant_names;
    uint32_t index = names ? intern_find(names, text_of(variant)) : INTERN_NONE;
    return index == INTERN_NONE ? NULL : &result->variants[index];
}

const struct slice_values *set_slice(const struct set_values *set, const char *name)
{
    for (size_t i = 0; i < set->slice_count; i++) {
        if (strcmp(set->slices[i].name, name) == 0) {
            return &set->slices[i];
        }
    }
    return NULL;
}

static struct metric_value absent(enum key_miss what, const char *reason, enum key_miss *miss)
{
    if (miss) {
        *miss = what;
    }
    return value_undefined(reason);
}

/* A class shares the units and the warnings of the value that it is a class of. */
static struct metric_value class_value(const struct set_values *set, struct metric_value value,
                                       struct text name, enum key_miss *miss)
{
    const struct metric_value *class = value_map_find(value.classes, name);
    if (class) {
        value.score = class->score;
        value.resamples = class->resamples;
        return value;
    }
    if (value.score.reason && !value.classes.names) {
        return value_undefined(value.score.reason);
    }
    return value_map_find(set->overall.classes, name)
               ? value_undefined("the group has nothing of this class")
               : absent(MISS_CLASS, "the data has no such class", miss);
}

struct metric_value result_value_at(const struct result *result, struct value_key key,
                                    enum key_miss *miss)
{
    if (miss) {
        *miss = MISS_NONE;
    }
    const struct set_values *set = result_set(result, key.variant);
    if (!set) {
        return absent(MISS_VARIANT, "the run has no such variant", miss);
    }
    if (set->missing) {
        return value_undefined(set->missing);
    }
    const struct metric_value *value = &set->overall;
    if (key.slice) {
        const struct slice_values *slice = set_slice(set, key.slice);
        if (!slice) {
            return absent(MISS_SLICE, "the run was not sliced this way", miss);
        }
        value = value_map_find(slice->groups, key.group);
        if (!value) {
            return absent(MISS_GROUP, "the data has no such group", miss);
        }
    }
    return key.class_name.data ? class_value(set, *value, key.class_name, miss) : *value;
}
