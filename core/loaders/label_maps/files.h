/* Lists the label maps in a folder or an archive, and names the image that each belongs to. */
#pragma once

#include "core/input/image_names.h"
#include "core/input/source.h"

struct label_map_files {
    struct source *source;
    struct text *paths;
    struct image_name *names; /* their stems have lost suffixes such as "_gtFine_labelIds" */
    size_t count;
    bool keeps_suffixes; /* they have not, since two maps would then share a name */
};

/* `truth` is NULL when listing the truth itself. Otherwise its rule for suffixes is followed. */
bool label_map_files_list(const struct context *context, struct source *source,
                          const struct label_map_files *truth, struct label_map_files *files,
                          struct error *error);

/* An id for each map: its stem, after its folder if the stems are not all different. NULL when
 * memory is short. */
const struct text *label_map_files_ids(struct arena *arena, const struct label_map_files *files);
