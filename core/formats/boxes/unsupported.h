/* Recognises annotation formats that we do not read, so that an error can name them. */
#pragma once

#include "core/base/error.h"
#include "core/input/source.h"

/* Fails if the source is in such a format. */
bool unsupported_check_source(const struct source_probe *probe, struct error *error);

/* Fails if a text file of labels is KITTI's. */
bool unsupported_check_label_file(struct text content, struct error *error);
