#include "server/inference/infer.h"

#include "core/job/images/image_files.h"
#include "server/inference/request_pool.h"
#include "server/runtime/clock.h"

struct image_feeder {
    const struct context *context;
    struct image_files files;
    bool *was_read; /* by unit */
    struct call_log *log;
    struct request_pool *pool;
};

void infer_check_request(const struct infer_host *host, const json_t *request,
                         struct validation *validation)
{
    const json_t *inference = json_object_get(request, "inference");
    const char *url = json_string_at(inference, "url");
    const char *name = json_string_at(inference, "credential");
    const struct credential *credential;
    const char *field;
    struct error error;
    if (url && !model_authorise(host, url, name, &credential, &field, &error)) {
        validation_error(validation, PLACE_KEY(PLACE_KEY(NULL, "inference"), field), "%s",
                         error.message);
    }
}

static bool wants_image(void *data, struct text name)
{
    const struct image_feeder *feeder = data;
    return image_files_unit(&feeder->files, name) != INTERN_NONE &&
           !call_log_model_is_down(feeder->log);
}

static bool feed_image(void *data, const struct source_file *file, size_t thread,
                       struct error *error)
{
    (void)thread;
    struct image_feeder *feeder = data;
    uint32_t unit = image_files_unit(&feeder->files, file->name);
    struct arena *arena = arena_scratch(feeder->context->arena);
    if (!arena) {
        return FAIL_MEMORY(error);
    }
    feeder->was_read[unit] = true;
    struct image image;
    if (image_file_read(arena, file->stream, &image, error)) {
        return request_pool_add_image(feeder->pool, arena, unit, &image, error);
    }
    arena_destroy(arena);
    if (!image_file_is_bad(error)) {
        return false;
    }
    call_log_add_missing_image(feeder->log, unit, MISSING_UNREADABLE, error->message);
    return true;
}

/* Images are read on this thread alone, because it blocks while the model is busy. */
static bool feed_images(struct image_feeder *feeder, struct source *images, struct error *error)
{
    struct context one_thread = *feeder->context;
    one_thread.executor = NULL;
    const struct file_reader reader = {wants_image, feed_image};
    bool fed = source_each_file(&one_thread, images, &reader, feeder, error);
    return request_pool_finish(feeder->pool, !fed, error) && fed;
}

static void note_unread(const struct image_feeder *feeder, size_t unit_count)
{
    for (size_t unit = 0; unit < unit_count; unit++) {
        uint32_t file = feeder->files.file_of_unit[unit];
        enum missing_cause cause = file == IMAGE_NAME_ABSENT      ? MISSING_ABSENT
                                   : file == IMAGE_NAME_AMBIGUOUS ? MISSING_AMBIGUOUS
                                                                  : MISSING_NOT_SENT;
        if (!feeder->was_read[unit]) {
            call_log_add_missing_image(feeder->log, unit, cause, "");
        }
    }
}

static bool predict(const struct infer_host *host, const struct context *context,
                    const struct inference_request *request, struct inference_result *result,
                    struct error *error)
{
    const struct inference *inference = request->inference;
    const struct dataset *units = request->units;
    atomic_bool has_answered = false;
    struct model_endpoint model = {
        .inference = inference, .allowed = host->allowed, .has_answered = &has_answered};
    const char *field;
    if (!model_authorise(host, inference->url, inference->credential, &model.credential, &field,
                         error)) {
        return FAIL_WITHIN(error, "inference.%s", field);
    }

    struct image_feeder feeder = {context,
                                  .was_read = ARENA_NEW(context->arena, bool, units->unit_count)};
    if (!feeder.was_read) {
        return FAIL_MEMORY(error);
    }
    if (!image_files_find(context, request->images, units, &feeder.files, error)) {
        return false;
    }
    model.startup_deadline = clock_steady() + clock_duration(inference->startup_seconds);
    if (!call_log_open(host, context, request, &feeder.log, error) ||
        !request_pool_start(context, request, &model, feeder.log, &feeder.pool, error) ||
        !feed_images(&feeder, request->images, error)) {
        return false;
    }
    note_unread(&feeder, units->unit_count);
    return call_log_close(feeder.log, result, error);
}

/* The rows of a table that has file names and no ids go by their number. */
static bool number_units(struct arena *arena, struct dataset *units, struct error *error)
{
    if (!units->file_names) {
        return FAIL(error, "dataset.truth needs a column \"file_name\" or \"id\" that names each "
                           "row's image; \"columns\" can make another the id");
    }
    struct text *ids = ARENA_NEW(arena, struct text, units->unit_count);
    for (size_t unit = 0; unit < units->unit_count; unit++) {
        const char *digits = ids ? arena_printf(arena, "%zu", unit) : NULL;
        if (!digits) {
            return FAIL_MEMORY(error);
        }
        ids[unit] = text_of(digits);
    }
    units->ids = ids;
    return true;
}

bool infer_run(const struct infer_host *host, const struct context *context,
               const struct inference_request *request, struct inference_result *result,
               struct error *error)
{
    struct dataset units = *request->units;
    struct inference_request with_ids = *request;
    with_ids.units = &units;
    return (units.ids || number_units(context->arena, &units, error)) &&
           predict(host, context, &with_ids, result, error);
}
