#include "core/job/images/image_files.h"

struct image_listing {
    struct intern stems; /* of the units */
    struct intern *names;
    bool out_of_memory;
};

/* Cityscapes gives its photographs a suffix that their labels lack. */
static struct image_name name_of_image(struct text path_or_id)
{
    static const char suffix[] = "_leftImg8bit";
    struct image_name name = image_name_of_id(path_or_id);
    name.stem.size -= text_ends_with_any_case(name.stem, suffix) ? strlen(suffix) : 0;
    return name;
}

static bool list_file(void *data, struct text name)
{
    struct image_listing *listing = data;
    if (image_has_extension(name) &&
        intern_find(&listing->stems, name_of_image(name).stem) != INTERN_NONE) {
        listing->out_of_memory |= intern_add(listing->names, name) == INTERN_NONE;
    }
    return false;
}

/* Labels and their images usually lie in sibling folders, such as labels/ and images/. */
static bool is_label_folder(struct text folder)
{
    return text_ends_with_any_case(folder, "labels") ||
           text_ends_with_any_case(folder, "annotations");
}

static void warn_of_folders(const struct context *context, const struct dataset *units,
                            const struct image_files *files)
{
    for (size_t unit = 0; unit < units->unit_count; unit++) {
        if (files->file_of_unit[unit] >= IMAGE_NAME_AMBIGUOUS) {
            continue;
        }
        struct text named = unit_image_name(units, unit);
        struct text found = files->names.texts[files->file_of_unit[unit]];
        struct image_name name = image_name_of_id(named);
        if (image_name_folders_differ(name, image_name_of_path(found)) &&
            !is_label_folder(name.folder)) {
            context_warn(context, WARNING_IMAGE_FOLDER_DIFFERS,
                         "images were matched by file name although their folders differ: the "
                         "truth's %.*s is taken to be %.*s",
                         TEXT_ARGS(named), TEXT_ARGS(found));
            return;
        }
    }
}

static bool pair_files(struct arena *arena, struct arena *scratch, const struct image_name *wanted,
                       size_t unit_count, struct image_files *files)
{
    size_t count = files->names.count;
    struct image_name *found = ARENA_NEW(scratch, struct image_name, count);
    files->unit_of_file = ARENA_NEW(arena, uint32_t, count);
    files->file_of_unit = ARENA_NEW(arena, uint32_t, unit_count);
    if (!found || !files->unit_of_file || !files->file_of_unit) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        found[i] = name_of_image(files->names.texts[i]);
        files->unit_of_file[i] = INTERN_NONE;
    }
    if (!image_names_pair(scratch, wanted, unit_count, found, count, files->file_of_unit)) {
        return false;
    }
    for (uint32_t unit = 0; unit < unit_count; unit++) {
        if (files->file_of_unit[unit] < IMAGE_NAME_AMBIGUOUS) {
            files->unit_of_file[files->file_of_unit[unit]] = unit;
        }
    }
    return true;
}

bool image_files_find(const struct context *context, struct source *images,
                      const struct dataset *units, struct image_files *files, struct error *error)
{
    struct context scratch;
    if (!source_probe(images)->is_collection) {
        return FAIL(error, "%s: expected a folder or an archive of images", source_name(images));
    }
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    scratch.executor = NULL; /* list_file() is not thread-safe */
    *files = (struct image_files){.names = {.arena = context->arena}};
    struct image_name *wanted = ARENA_NEW(scratch.arena, struct image_name, units->unit_count);
    struct image_listing listing = {{.arena = scratch.arena}, &files->names, !wanted};
    for (size_t unit = 0; !listing.out_of_memory && unit < units->unit_count; unit++) {
        wanted[unit] = name_of_image(unit_image_name(units, unit));
        listing.out_of_memory = intern_add(&listing.stems, wanted[unit].stem) == INTERN_NONE;
    }
    const struct file_reader lister = {.wants = list_file};
    bool ok = source_each_file(&scratch, images, &lister, &listing, error) &&
              ((!listing.out_of_memory &&
                pair_files(context->arena, scratch.arena, wanted, units->unit_count, files)) ||
               FAIL_MEMORY(error));
    arena_destroy(scratch.arena);
    if (ok) {
        warn_of_folders(context, units, files);
    }
    return ok;
}

bool image_file_read(struct arena *arena, struct stream *stream, struct image *image,
                     struct error *error)
{
    struct arena *scratch = arena_scratch(arena);
    if (!scratch) {
        return FAIL_MEMORY(error);
    }
    struct text bytes;
    bool read = stream_read_all(stream, scratch, IMAGE_BYTE_LIMIT, &bytes, error) &&
                image_decode(arena, bytes, image, error);
    arena_destroy(scratch);
    return read;
}
