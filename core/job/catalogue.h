/* The metrics' manifests and the list of warnings, made from their tables. Each function returns a
 * new reference. */
#pragma once

#include <jansson.h>

/* An array of every manifest, or NULL when memory is short. */
json_t *catalogue_list(void);

/* NULL if there is no such "family.name". */
json_t *catalogue_manifest(const char *full_name);

/* [{"code", "effect", "meaning", "remedy"}], or NULL when memory is short. */
json_t *catalogue_warnings(void);
