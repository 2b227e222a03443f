/* Adds small pictures of their images to a run's samples, as data: URLs of JPEG files. */
#pragma once

#include "core/job/samples/samples.h"

/* Gives the first samples of each list of the main dataset a "thumbnail", and a variant's samples
 * a "clean_thumbnail" too. A variant whose transform is not one of ours gets only the clean one.
 * An image that is absent or damaged is skipped. `images` may be NULL. */
bool thumbnails_add(const struct run_samples *samples, struct source *images, struct error *error);
