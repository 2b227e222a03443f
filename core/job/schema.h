/* Describes a job's settings, from the tables that validate them. The page builds its form from
 * this. */
#pragma once

#include <jansson.h>

/* {"job", "threshold", "inference", "families": {NAME: {"dataset", "roles"}}}. All but the roles
 * hold a JSON Schema for each setting. A new reference, or NULL when memory is short. */
json_t *schema_of_settings(void);
