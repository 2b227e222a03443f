/* Walks a folder or archive of label files, and hands each to its format's parser. */
#include "core/formats/boxes/label_files.h"

#include <inttypes.h>
#include <pthread.h>

#include "core/formats/boxes/merge.h"
#include "core/formats/boxes/unsupported.h"
#include "core/input/image_names.h"

struct label_files_reader {
    const struct context *context;
    struct box_request *request;
    const struct label_syntax *syntax;
    void *data;
    bool lists_backgrounds;
    atomic_bool found_any;
    pthread_mutex_t mutex;     /* guards what follows */
    struct intern image_paths; /* of the image files among the labels */
    bool out_of_memory;
};

/* Labelling tools leave these notes among the labels. */
static bool is_label_file(struct text name, const char *extension)
{
    struct text file = text_file_name(name);
    return text_ends_with_any_case(file, extension) &&
           !text_equal_any_case(file, TEXT("classes.txt")) &&
           !text_is(file, "predefined_classes.txt") &&
           !text_equal_any_case(file, TEXT("readme.txt")) && !text_starts_with(file, "README.");
}

bool label_files_present(const struct source_probe *probe, const char *extension)
{
    for (size_t i = 0; i < probe->path_count; i++) {
        struct text name = probe->paths[i];
        if (text_ends_with_any_case(name, ".gz") || text_ends_with_any_case(name, ".zst")) {
            name = text_file_stem(name);
        }
        if (is_label_file(name, extension)) {
            return true;
        }
    }
    return false;
}

bool label_files_possible(const struct source_probe *probe)
{
    return probe->is_collection && probe->path_count != 1 && !label_files_present(probe, ".xml");
}

/* Opens no file. */
static bool list_image(void *data, struct text name)
{
    struct label_files_reader *files = data;
    if (files->lists_backgrounds && image_name_has_extension(name)) {
        pthread_mutex_lock(&files->mutex);
        files->out_of_memory |= intern_add(&files->image_paths, name) == INTERN_NONE;
        pthread_mutex_unlock(&files->mutex);
    }
    return false;
}

static bool wants(void *data, struct text name)
{
    const struct label_files_reader *files = data;
    return is_label_file(name, files->syntax->extension) || list_image(data, name);
}

/* CVAT and Darknet keep lists of image paths, such as train.txt, beside the labels. */
static bool lists_images(struct text content)
{
    const char *newline = memchr(content.data, '\n', content.size);
    struct text line = text_trim(newline ? text_between(content.data, newline) : content);
    return image_name_has_extension(line);
}

static bool take_file(struct label_files_reader *files, struct label_file *file,
                      struct error *error)
{
    if (lists_images(file->content)) {
        return true;
    }
    atomic_store_explicit(&files->found_any, true, memory_order_relaxed);
    if (!unsupported_check_label_file(file->content, error) ||

        !files->syntax->parse(files->data, file, error)) {
        return false;
    }
    return file->is_for_class || box_thread_add_image(file->thread, file->image, 0, error);
}

static bool read_file(void *data, const struct source_file *source_file, size_t thread,
                      struct error *error)
{
    struct label_files_reader *files = data;
    struct label_file file = {
        .kind = files->request->kind,
        .side = files->request->side,
        .thread = &files->request->threads[thread],
        .thread_index = thread,
        .image = {.id = text_file_stem(source_file->name), .file_name = source_file->path},
    };
    file.image.has[file.side] = true;
    struct context scratch;
    if (!context_with_scratch(files->context, &scratch, error)) {
        return false;
    }

    bool read = stream_read_all(source_file->stream, scratch.arena, LABEL_FILE_LIMIT, &file.content,
                                error) &&
                take_file(files, &file, error);
    arena_destroy(scratch.arena);
    return read;
}

static bool append_file(void *data, size_t thread, struct error *error)
{
    const struct label_files_reader *files = data;
    return box_merge_append(files->request->merge, thread, error);
}

/* Adds every picture beside the labels or in the dataset's `images`. They come after all label
 * files, so that merging keeps only those that have none. */
static bool add_backgrounds(struct label_files_reader *files, struct error *error)
{
    static const struct file_reader lister = {.wants = list_image};
    struct source *images = files->request->images;
    if (files->lists_backgrounds && images && source_probe(images)->is_collection &&
        !source_each_file(files->context, images, &lister, files, error)) {
        return false;
    }
    struct box_thread *thread = &files->request->threads[0];
    bool added = !files->out_of_memory || FAIL_MEMORY(error);
    for (size_t i = 0; added && i < files->image_paths.count; i++) {
        struct text path = files->image_paths.texts[i];
        struct box_image image = {.id = text_file_stem(path),
                                  .file_name = path,
                                  .has[SIDE_OBJECTS] = true,
                                  .is_implied = true};
        added = box_thread_add_image(thread, image, 0, error);
    }
    return added && box_merge_append(files->request->merge, 0, error);
}

bool label_files_read(const struct context *context, struct source *source,
                      struct box_request *request, const struct label_syntax *syntax, void *data,
                      struct error *error)
{
    static const struct file_reader reader = {.wants = wants, .read = read_file};
    struct label_files_reader files = {.context = context,
                                       .request = request,
                                       .syntax = syntax,
                                       .data = data,
                                       .mutex = PTHREAD_MUTEX_INITIALIZER,
                                       .image_paths.arena = context->arena};
    files.lists_backgrounds = syntax->omits_backgrounds && request->side == SIDE_OBJECTS;
    request->traits.is_files = request->traits.has_text_ids = true;
    if (!source_each_file_in_order(context, source, &reader, append_file, &files, error) ||
        !add_backgrounds(&files, error)) {
        return false;
    }
    /* A detector writes no file for an image on which it finds nothing. */
    if (request->side == SIDE_DETECTIONS && !source_probe(source)->path_count) {
        context_warn(context, WARNING_NO_PREDICTION_FILES,
                     "the predictions hold no files, so nothing was detected on any image");
        return true;
    }
    return files.found_any || FAIL(error, "%s: expected one %s file for each image, but found none",
                                   source_name(source), syntax->extension);
}

bool label_file_add(struct label_file *file, uint64_t line, struct text label, struct box *box,
                    struct shape *shape, struct error *error)
{
    if (file->kind && !shape) {
        return FAIL(
            error, "line %" PRIu64 ": expected %s; use the object_detection metrics to score boxes",
            line,
            file->kind == &mask_kind   ? "a polygon, as a segmentation needs"
            : file->kind == &quad_kind ? "the four corners of an oriented box"
                                       : "a box and its keypoints");
    }
    if (file->side == SIDE_OBJECTS) {
        box->area = box_area(box);
    }
    if (text_utf8_prefix(label) < label.size || memchr(label.data, 0, label.size)) {
        return FAIL(error, "line %" PRIu64 ": the class name is not UTF-8 text", line);
    }
    return box_thread_add(file->thread, file->side, file->image.id, label, box, shape, error) ||
           FAIL_WITHIN(error, "line %" PRIu64, line);
}

bool label_file_add_polygon(struct label_file *file, uint64_t line, struct text label,
                            struct box *box, const double *points, size_t count,
                            struct error *error)
{
    box_place_at(box, corners_around(points, count));
    file->thread->seen.polygon_count++;
    file->thread->seen.quad_count += count == 4;
    struct shape *shape = NULL;
    if ((file->kind == &mask_kind || (file->kind == &quad_kind && count == 4)) &&
        !(shape = box_thread_keep_points(file->thread, points, count))) {
        return FAIL_MEMORY(error);
    }
    return label_file_add(file, line, label, box, shape, error);
}
