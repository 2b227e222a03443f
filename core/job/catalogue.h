/* The metrics' manifests, made from their descriptors. Both return new references. */
#pragma once

#include <jansson.h>

/* An array of every manifest, or NULL when memory is short. */
json_t *catalogue_list(void);

/* NULL if there is no such "family.name". */
json_t *catalogue_manifest(const char *full_name);
