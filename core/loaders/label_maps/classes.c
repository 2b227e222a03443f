#include "core/loaders/label_maps/classes.h"

enum {
    BINARY_FOREGROUND = 255,
    LEAST_VISIBLE_GREY = 50
};

/* Where a pixel value occurs. */
struct value_use {
    bool in_truth;
    bool in_predictions;
    bool in_unsampled_truth;
    uint32_t pair; /* one that has it */
    uint32_t class_index;
};

struct value_uses {
    struct value_use *of_value; /* up to and including LABEL_IGNORED */
    uint32_t end;               /* no class has this value or a higher one */
};

static void find_uses(const struct label_map_pair *pairs, size_t count, size_t unit_count,
                      struct value_uses *uses)
{
    for (size_t i = count; i-- > 0;) {
        for (uint32_t entry = 0; entry < pairs[i].counts.class_count; entry++) {
            const struct class_pixels *pixels = &pairs[i].counts.classes[entry];
            struct value_use *use = &uses->of_value[pixels->class_index];
            use->in_truth |= i < unit_count && pixels->truth > 0;
            use->in_predictions |= i < unit_count && pixels->predicted > 0;
            use->in_unsampled_truth |= i >= unit_count;
            use->pair = pairs[i].truth;
            if (pixels->class_index != LABEL_IGNORED && pixels->class_index >= uses->end) {
                uses->end = pixels->class_index + 1;
            }
        }
    }
}

/* Masks that are made to be looked at spread their classes over the grey levels, as in 0 and 255,
 * or 0, 128 and 255. Ignoring 255 would then leave a class out. */
static bool check_not_binary(const struct label_settings *settings, const struct value_uses *uses,
                             struct error *error)
{
    const struct value_use *ignored = &uses->of_value[LABEL_IGNORED];
    uint32_t least = 1;
    while (least < uses->end && !uses->of_value[least].in_truth &&
           !uses->of_value[least].in_unsampled_truth) {
        least++;
    }
    bool is_binary = least >= uses->end;
    if (settings->states_ignore_index || !(ignored->in_truth || ignored->in_unsampled_truth) ||
        !(is_binary || (least >= LEAST_VISIBLE_GREY && uses->of_value[0].in_truth))) {
        return true;
    }
    return FAIL(error,
                "the truth holds %s, but %d is ignored by default: set \"ignore_index\" to null to "
                "score it as a class",
                is_binary ? "only 0 and 255, as a binary mask does"
                          : "grey levels that are far apart, as a mask for viewing does",
                BINARY_FOREGROUND);
}

static void warn_of_predictions(const struct context *context,
                                const struct label_settings *settings,
                                const struct value_uses *uses)
{
    size_t shared = 0, only_true = 0, only_predicted = 0;
    uint32_t true_example = 0, predicted_example = settings->ignore_index;
    for (uint32_t value = uses->end; value-- > 0;) {
        const struct value_use *use = &uses->of_value[value];
        shared += use->in_truth && use->in_predictions;
        if (use->in_truth && !use->in_predictions) {
            only_true++;
            true_example = value;
        } else if (use->in_predictions && !use->in_truth) {
            only_predicted++;
            predicted_example = value;
        }
    }
    only_predicted += uses->of_value[LABEL_IGNORED].in_predictions;
    if (shared <= 1 && only_true > 0 && only_predicted > 0) {
        context_warn(
            context, WARNING_PIXEL_VALUES_DIFFER,
            "the predictions seem to number their classes differently: they have the value "
            "%u and never the truth's %u. If so, give a label_map",
            predicted_example, true_example);
    } else if (shared == 1 && only_true > 0) {
        context_warn(context, WARNING_ONE_CLASS_EVERYWHERE,
                     "every pixel is predicted to be of the same class, although the truth has %zu",
                     shared + only_true);
    }
}

static bool name_class(struct arena *arena, const struct label_settings *settings, uint32_t value,
                       struct text image, struct text *name, struct error *error)
{
    if (settings->classes) {
        *name = label_settings_name(settings, value);
        return name->data ||
               FAIL(error,
                    "%.*s or its prediction has the value %u, which \"classes\" does not name",
                    TEXT_ARGS(image), value);
    }
    const char *digits = arena_printf(arena, "%u", value);
    *name = text_of(digits ? digits : "");
    return digits || FAIL_MEMORY(error);
}

static bool name_classes(struct arena *arena, const struct label_settings *settings,
                         const struct label_map_files *truth, const struct value_uses *uses,
                         struct label_maps *maps, struct dataset *dataset, struct error *error)
{
    struct text *names = ARENA_NEW(arena, struct text, uses->end);
    struct text *removed = ARENA_NEW(arena, struct text, uses->end);
    if (!names || !removed) {
        return FAIL_MEMORY(error);
    }
    for (uint32_t value = 0; value < uses->end; value++) {
        struct value_use *use = &uses->of_value[value];
        struct text name;
        if (!use->in_truth && !use->in_predictions && !use->in_unsampled_truth) {
            continue;
        }
        if (!name_class(arena, settings, value, truth->paths[use->pair], &name, error)) {
            return false;
        }
        if (use->in_truth || use->in_predictions) {
            use->class_index = (uint32_t)maps->class_count;
            names[maps->class_count++] = name;
        }
        if (use->in_unsampled_truth && !use->in_truth) {
            removed[dataset->removed_class_count++] = name;
        }
    }
    maps->class_names = names;
    dataset->removed_classes = removed;
    return true;
}

static void index_counts(const struct value_uses *uses, struct label_map_counts *counts)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < counts->class_count; i++) {
        struct class_pixels pixels = counts->classes[i];
        if (pixels.class_index != LABEL_IGNORED) {
            pixels.class_index = uses->of_value[pixels.class_index].class_index;
            counts->classes[kept++] = pixels;
        }
    }
    counts->class_count = kept;
}

bool label_maps_index_classes(const struct context *context, const struct label_settings *settings,
                              const struct label_map_files *truth, struct label_map_pair *pairs,
                              size_t pair_count, bool is_variant, struct label_maps *maps,
                              struct dataset *dataset, struct error *error)
{
    struct value_uses uses = {ARENA_NEW(context->arena, struct value_use, LABEL_IGNORED + 1), 0};
    if (!uses.of_value) {
        return FAIL_MEMORY(error);
    }
    find_uses(pairs, pair_count, dataset->unit_count, &uses);
    if ((!is_variant && !check_not_binary(settings, &uses, error)) ||
        !name_classes(context->arena, settings, truth, &uses, maps, dataset, error)) {
        return false;
    }
    warn_of_predictions(context, settings, &uses);
    for (size_t unit = 0; unit < dataset->unit_count; unit++) {
        index_counts(&uses, &pairs[unit].counts);
    }
    return true;
}
