/* The dataset fields that say what a label map's numbers mean. */
#pragma once

#include "core/base/option.h"
#include "core/images/label_image.h"

/* Stands for a pixel that has no class. */
#define LABEL_IGNORED ((uint32_t)LABEL_VALUE_COUNT)

extern const struct option *const label_settings_options[];

struct label_settings {
    uint32_t ignore_index; /* LABEL_IGNORED if there is none */
    bool states_ignore_index;
    const json_t *classes;   /* or NULL */
    const json_t *label_map; /* or NULL */
    uint16_t *renamed;       /* for each predicted value; NULL without a label_map */
};

bool label_settings_read(struct arena *arena, const struct config *options,
                         struct label_settings *settings, struct error *error);

/* The name that `classes` gives a value. Its data is NULL if there is none. */
struct text label_settings_name(const struct label_settings *settings, uint32_t value);
