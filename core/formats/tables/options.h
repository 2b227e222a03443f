/* The dataset fields that say how a table's files are written and which columns to use. */
#pragma once

#include "core/base/option.h"

extern const struct option columns_option, header_option, delimiter_option, encoding_option,
    decimal_option, sheet_option;

/* What `columns` gives for a role: a name, a list of names, or NULL. */
const json_t *columns_entry(const struct config *options, const char *role);

/* The same if it is one name, else NULL. */
const char *columns_mapped_name(const struct config *options, const char *role);
