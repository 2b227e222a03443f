/* assay transform: corrupted copies of a folder, for people who run their model elsewhere. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/images/transform.h"
#include "core/input/ref.h"
#include "core/job/images/image_files.h"
#include "server/cli/flags.h"
#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/runtime/files.h"
#include "server/runtime/machine.h"
#include "server/runtime/pool.h"

struct transform_settings {
    struct flag_list transforms;
    struct flag_list severities;
    int64_t seed;
    bool jpeg;
    int64_t threads;
};

static const struct flag FLAGS[] = {
    {"transform", FLAG_LIST, offsetof(struct transform_settings, transforms), "NAME",
     .help = "A transform to apply, or several with commas. The default is all of them."},
    {"severity", FLAG_LIST, offsetof(struct transform_settings, severities), "N",
     .help = "A severity from 1 to 5, or several with commas. The default is all five."},
    {"seed", FLAG_INTEGER, offsetof(struct transform_settings, seed),
     .help = "A job with this seed sends its model the same pixels.", .fallback = "0",
     .min = INT64_MIN},
    {"jpeg", FLAG_SWITCH, offsetof(struct transform_settings, jpeg),
     .help = "Write JPEG at quality 95: smaller than PNG, but not exact."},
    {"threads", FLAG_INTEGER, offsetof(struct transform_settings, threads),
     .help = "How many images to work on at once. The default is one for each core.", .min = 1,
     .max = 1024},
};

/* One folder of the output. */
struct output_folder {
    const struct transform *transform; /* NULL for the clean images */
    int severity;
    const char *folder;
};

struct transform_batch {
    struct context context;
    struct transform_settings settings;
    struct output_folder *copies;
    size_t copy_count;
    size_t copy_capacity;
    atomic_size_t written; /* images of the input */
    atomic_size_t skipped;
};

/* Calls `take` with each comma-separated word of each item. */
static bool each_word(struct arena *arena, struct flag_list list,
                      bool (*take)(const char *word, uint64_t *chosen,
                                   struct validation *validation),
                      uint64_t *chosen, struct error *error)
{
    *chosen = list.count == 0 ? UINT64_MAX : 0;
    struct validation validation = {.arena = arena};
    for (size_t i = 0; i < list.count; i++) {
        char *rest = arena_printf(arena, "%s", list.items[i]);
        if (!rest) {
            return FAIL_MEMORY(error);
        }
        while (rest) {
            if (!take(strsep(&rest, ","), chosen, &validation)) {
                const json_t *detail =
                    json_object_get(json_array_get(validation.list, 0), "detail");
                return detail ? FAIL(error, "%s", json_string_value(detail)) : FAIL_MEMORY(error);
            }
        }
    }
    return true;
}

static bool take_transform(const char *word, uint64_t *chosen, struct validation *validation)
{
    const struct transform *transform = transform_require(word, NULL, validation);
    for (size_t i = 0; transforms[i]; i++) {
        *chosen |= (uint64_t)(transforms[i] == transform) << i;
    }
    return transform != NULL;
}

static bool take_severity(const char *word, uint64_t *chosen, struct validation *validation)
{
    int severity = word[0] - '0';
    if (severity < 1 || severity > SEVERITY_COUNT || word[1] != '\0') {
        validation_error(validation, NULL, "--severity: expected 1 to %d, not \"%s\"",
                         SEVERITY_COUNT, word);
        return false;
    }
    *chosen |= UINT64_C(1) << severity;
    return true;
}

/* Old copies among new ones would be scored as if they were new, so the folder must be fresh. */
static bool add_copy(struct transform_batch *batch, const char *output,
                     const struct transform *transform, int severity, struct error *error)
{
    struct arena *arena = batch->context.arena;
    const char *folder = transform
                             ? arena_printf(arena, "%s/%s-%d", output, transform->name, severity)
                             : arena_printf(arena, "%s/clean", output);
    if (!folder ||
        !ARRAY_RESERVE(arena, batch->copies, batch->copy_capacity, batch->copy_count + 1)) {
        return FAIL_MEMORY(error);
    }
    batch->copies[batch->copy_count++] = (struct output_folder){transform, severity, folder};
    return access(folder, F_OK) != 0 ||
           FAIL(error, "%s exists already: remove it or choose another output", folder);
}

static bool plan_copies(struct transform_batch *batch, const char *output, struct error *error)
{
    uint64_t names;
    uint64_t severities;
    if (!each_word(batch->context.arena, batch->settings.transforms, take_transform, &names,
                   error) ||
        !each_word(batch->context.arena, batch->settings.severities, take_severity, &severities,
                   error) ||
        !add_copy(batch, output, NULL, 0, error)) {
        return false;
    }
    for (size_t i = 0; transforms[i]; i++) {
        for (int severity = 1; severity <= SEVERITY_COUNT; severity++) {
            if ((names >> i & severities >> severity & 1) &&
                !add_copy(batch, output, transforms[i], severity, error)) {
                return false;
            }
        }
    }
    return true;
}

static bool write_new_file(struct arena *arena, const char *path, struct text bytes,
                           struct error *error)
{
    const char *folder = text_copy(arena, text_between(path, strrchr(path, '/'))).data;
    if (!(folder || FAIL_MEMORY(error)) || !folder_create(arena, folder, error)) {
        return false;
    }
    FILE *file = fopen(path, "wxe");
    if (!file && errno == EEXIST) {
        return FAIL(error, "another image has the same stem, and both would be %s", path);
    }
    bool written = file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size;
    if (file && fclose(file) != 0) {
        written = false;
    }
    return written || FAIL_ON_FILE(error, "write", path);
}

static bool write_copy(struct arena *arena, const struct transform_settings *settings,
                       const struct output_folder *copy, struct text name,
                       const struct image *clean, struct error *error)
{
    struct text bare = image_without_extension(name);
    char *path = arena_printf(arena, "%s/%.*s.%s", copy->folder, (int)bare.size, bare.data,
                              settings->jpeg ? "jpg" : "png");
    if (!path) {
        return FAIL_MEMORY(error);
    }
    struct image image = *clean;
    uint64_t seed = transform_seed(settings->seed, image_stem(name));
    struct text bytes;
    return (!copy->transform ||
            transform_apply(arena, copy->transform, copy->severity, seed, clean, &image, error)) &&
           image_encode(arena, &image, settings->jpeg ? ENCODING_JPEG : ENCODING_PNG, &bytes,
                        error) &&
           write_new_file(arena, path, bytes, error);
}

static bool write_copies(struct transform_batch *batch, struct arena *arena,
                         const struct source_file *file, struct error *error)
{
    struct image image;
    if (!image_file_read(arena, file->stream, &image, error)) {
        if (!image_file_is_bad(error)) {
            return false;
        }
        terminal_error("skipped %.*s: %s", TEXT_ARGS(file->path), error->message);
        batch->skipped++;
        return true;
    }
    bool written = true;
    for (size_t i = 0; written && i < batch->copy_count; i++) {
        struct arena *scratch = arena_scratch(arena);
        written = scratch ? write_copy(scratch, &batch->settings, &batch->copies[i], file->name,
                                       &image, error)
                          : FAIL_MEMORY(error);
        arena_destroy(scratch);
    }
    batch->written += written;
    return written;
}

static bool is_image(void *data, struct text name)
{
    (void)data;
    return image_has_extension(name);
}

static bool copy_image(void *data, const struct source_file *file, size_t thread,
                       struct error *error)
{
    (void)thread;
    struct transform_batch *batch = data;
    struct arena *arena = arena_scratch(batch->context.arena);
    bool copied = arena ? write_copies(batch, arena, file, error) : FAIL_MEMORY(error);
    arena_destroy(arena);
    return copied;
}

/* The folder is listed before anything is written, so the output may lie inside it. */
static bool copy_folder(struct transform_batch *batch, const char *input, struct error *error)
{
    struct ref_resolver resolver = {.data_root = open(input, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    if (resolver.data_root < 0) {
        return FAIL_ON_FILE(error, "open the folder", input);
    }
    const json_t *ref = json_owned_by(batch->context.arena, json_string("file:."));
    const struct file_reader reader = {is_image, copy_image};
    struct source *source;
    bool copied = (ref || FAIL_MEMORY(error)) &&
                  ref_open(&batch->context, &resolver, ref, input, &source, error) &&
                  source_each_file(&batch->context, source, &reader, batch, error);
    close(resolver.data_root);
    return copied && (batch->written + batch->skipped > 0 ||
                      FAIL(error, "%s holds no .jpg, .jpeg or .png file", input));
}

static int run_batch(struct transform_batch *batch, const char *input, const char *output)
{
    struct executor *pool = pool_create((size_t)batch->settings.threads);
    if (!pool) {
        return terminal_error("cannot start the threads");
    }
    batch->context.executor = pool;
    struct error error;
    bool finished = plan_copies(batch, output, &error) && copy_folder(batch, input, &error);
    pool_destroy(pool);
    if (!finished) {
        return terminal_error("%s", error.message);
    }
    size_t written = batch->written;
    size_t skipped = batch->skipped;
    printf("Wrote %zu image%s to each of %zu folders in %s\n", written, written == 1 ? "" : "s",
           batch->copy_count, output);
    return skipped == 0
               ? EXIT_CODE_OK
               : terminal_error("%zu of %zu images could not be read", skipped, written + skipped);
}

static const char *list_transforms(struct arena *arena)
{
    struct buffer list = {.arena = arena};
    buffer_puts(&list, "Transforms:");
    for (size_t i = 0; transforms[i]; i++) {
        buffer_printf(&list, "%s%s", i % 5 == 0 ? "\n  " : " ", transforms[i]->name);
    }
    buffer_puts(&list, "\n");
    return buffer_text(&list).data;
}

int transform_command(int argc, char **argv)
{
    struct transform_batch batch = {.context.arena = arena_create(SIZE_MAX, NULL),
                                    .settings.threads = (int64_t)machine_core_count()};
    if (!batch.context.arena) {
        return terminal_error("out of memory");
    }
    const struct command_syntax syntax = {
        .name = "transform",
        .operands = "INPUT OUTPUT",
        .operand_count = 2,
        .about = "Writes corrupted copies of the JPEG and PNG images beneath the folder INPUT, in "
                 "folders such as OUTPUT/fog-3. OUTPUT/clean gets the images upright and in the "
                 "same encoding, to compare with.",
        .flags = FLAGS,
        .flag_count = COUNT_OF(FLAGS),
        .epilogue = list_transforms(batch.context.arena),
    };
    const char *folders[2];
    int exit_code;
    if (flags_read(batch.context.arena, &syntax, argc, argv, &batch.settings, folders,
                   &exit_code)) {
        exit_code = folders[1][0] ? run_batch(&batch, folders[0], folders[1])
                                  : terminal_error("OUTPUT is empty: name a folder");
    }
    arena_destroy(batch.context.arena);
    return exit_code;
}
