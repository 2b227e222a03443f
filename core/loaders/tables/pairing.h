/* Checks that rows were paired rightly, by the columns that both inputs have. */
#pragma once

#include "core/loaders/tables/join.h"

bool pairing_check(const struct context *context, const struct bindings *bindings,
                   const struct joined_rows *rows, bool is_variant, struct error *error);
