#include "core/loaders/label_maps/files.h"

#include "core/base/intern.h"
#include "core/images/label_image.h"

/* The words that data sets and models append to an image's name, after "_", "-" or ".". */
static const char *const SUFFIXES[] = {
    "leftImg8bit", "gtFine", "gtCoarse",   "labelIds",  "labelTrainIds", "trainIds", "train_id",
    "gt",          "label",  "labels",     "lab",       "mask",          "seg",      "segmentation",
    "pred",        "preds",  "prediction", "predicted", "predictions"};

/* Cityscapes keeps these beside each label map. */
static const char *const NOT_LABEL_MAPS[] = {
    "_gtFine_color",   "_gtFine_instanceIds",   "_gtFine_instanceTrainIds",
    "_gtCoarse_color", "_gtCoarse_instanceIds", "_gtCoarse_instanceTrainIds"};

static size_t suffix_size(struct text stem)
{
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++) {
        size_t size = strlen(SUFFIXES[i]) + 1;
        if (stem.size > size && text_ends_with_any_case(stem, SUFFIXES[i]) &&
            strchr("_-.", stem.data[stem.size - size])) {
            return size;
        }
    }
    return 0;
}

static struct text without_suffixes(struct text stem)
{
    for (size_t size; (size = suffix_size(stem)) > 0;) {
        stem.size -= size;
    }
    return stem;
}

/* Cityscapes' train ids are what models predict, so they replace its label ids beside them. */
static bool is_label_map(struct text path, bool has_train_ids)
{
    struct text stem = text_file_stem(path);
    for (size_t i = 0; i < COUNT_OF(NOT_LABEL_MAPS); i++) {
        if (text_ends_with_any_case(stem, NOT_LABEL_MAPS[i])) {
            return false;
        }
    }
    return label_image_has_extension(path) &&
           !(has_train_ids && text_ends_with_any_case(stem, "_labelIds"));
}

static struct text folder_and_stem(struct image_name name)
{
    return name.folder.size > 0 ? text_between(name.folder.data, name.stem.data + name.stem.size)
                                : name.stem;
}

/* Fills `seen` with the maps' stems without suffixes, each after its folder if `with_folders`. */
static bool collect_names(const struct label_map_files *files, bool with_folders,
                          struct intern *seen)
{
    for (size_t i = 0; i < files->count; i++) {
        struct image_name name = files->names[i];
        name.stem = without_suffixes(name.stem);
        if (intern_add(seen, with_folders ? folder_and_stem(name) : name.stem) == INTERN_NONE) {
            return false;
        }
    }
    return true;
}

/* A photograph may lie beside its map. Any other image, and a map that Cityscapes' rule passed
 * over, would silently be left out unless a map of that name is read. */
static bool check_other_images(struct arena *arena, const struct label_map_files *files,
                               const struct text *paths, size_t count, struct error *error)
{
    struct intern stems = {.arena = arena};
    if (!collect_names(files, false, &stems)) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        bool is_map = is_label_map(paths[i], false);
        bool is_other = image_name_has_extension(paths[i]) && !label_image_has_extension(paths[i]);
        if ((is_map || is_other) &&
            intern_find(&stems, without_suffixes(image_name_of_path(paths[i]).stem)) ==
                INTERN_NONE) {
            return is_map ? FAIL(error, "%.*s has no labelTrainIds map beside it, as others have",
                                 TEXT_ARGS(paths[i]))
                          : FAIL(error,
                                 "%.*s is not a PNG: save label maps as PNG, since JPEG and the "
                                 "like can change class numbers",
                                 TEXT_ARGS(paths[i]));
        }
    }
    return files->count > 0 || FAIL(error, "it holds no .png label map");
}

static bool select_maps(struct arena *arena, const struct text *paths, size_t count,
                        struct label_map_files *files)
{
    files->paths = ARENA_NEW(arena, struct text, count);
    files->names = ARENA_NEW(arena, struct image_name, count);
    if (!files->paths || !files->names) {
        return false;
    }
    bool has_train_ids = false;
    for (size_t i = 0; i < count; i++) {
        has_train_ids |= text_ends_with_any_case(paths[i], "_labelTrainIds.png");
    }
    for (size_t i = 0; i < count; i++) {
        if (is_label_map(paths[i], has_train_ids)) {
            files->paths[files->count] = paths[i];
            files->names[files->count++] = image_name_of_path(paths[i]);
        }
    }
    return true;
}

bool label_map_files_list(const struct context *context, struct source *source,
                          const struct label_map_files *truth, struct label_map_files *files,
                          struct error *error)
{
    *files = (struct label_map_files){.source = source};
    if (!source_probe(source)->is_collection) {
        return FAIL(error, "%s: expected a folder or an archive of PNG label maps",
                    source_name(source));
    }
    const struct text *paths;
    size_t count;
    if (!source_list_members(context, source, &paths, &count, error)) {
        return false;
    }
    struct intern distinct = {.arena = context->arena};
    if (!select_maps(context->arena, paths, count, files) ||
        (!truth && !collect_names(files, true, &distinct))) {
        return FAIL_MEMORY(error);
    }
    files->keeps_suffixes = truth ? truth->keeps_suffixes : distinct.count < files->count;
    for (size_t i = 0; !files->keeps_suffixes && i < files->count; i++) {
        files->names[i].stem = without_suffixes(files->names[i].stem);
    }
    return check_other_images(context->arena, files, paths, count, error) ||
           FAIL_WITHIN(error, "%s", source_name(source));
}

const struct text *label_map_files_ids(struct arena *arena, const struct label_map_files *files)
{
    struct intern stems = {.arena = arena};
    struct text *ids = ARENA_NEW(arena, struct text, files->count);
    for (size_t i = 0; ids && i < files->count; i++) {
        if (intern_add(&stems, files->names[i].stem) == INTERN_NONE) {
            return NULL;
        }
    }
    for (size_t i = 0; ids && i < files->count; i++) {
        struct image_name name = files->names[i];
        ids[i] = text_copy(arena, stems.count == files->count ? name.stem : folder_and_stem(name));
        if (!ids[i].data) {
            return NULL;
        }
    }
    return ids;
}
