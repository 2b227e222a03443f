#include "server/commands/run/outputs.h"

#include <sys/stat.h>

#include "server/commands/run/files.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

bool outputs_prepare(const struct session *session, struct error *error)
{
    const struct run_settings *settings = session->settings;
    for (size_t kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        const char *path = settings->output_paths[kind];
        /* A run that replaced its own baseline would pass when tried again. */
        if (is_same_file(path, settings->job_path) || is_same_file(path, settings->compare_to)) {
            return FAIL(error, "%s is an input of this run, so it cannot be an output too", path);
        }
        for (size_t earlier = 0; earlier < kind; earlier++) {
            if (is_same_file(path, settings->output_paths[earlier])) {
                return FAIL(error, "two outputs are both %s", path);
            }
        }
        if (path && !file_write(session->work.arena, path, TEXT(""), error)) {
            return false;
        }
    }
    return true;
}

/* A run in the columns of a server's history. */
static json_t *history_of_one(const json_t *run)
{
    static const char *const keys[] = {
        "id",   "status",     "verdict",    "score",       "model",           "model_version",
        "tags", "created_at", "started_at", "finished_at", "duration_seconds"};
    json_t *item = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        json_t *value = json_object_get(run, keys[i]);
        json_put(&item, keys[i], value ? json_incref(value) : json_null());
    }
    json_t *values = json_object();
    const char *key;
    json_t *result;
    json_object_foreach (json_object_get(run, "results"), key, result) {
        json_put(&values, key, json_incref(json_object_get(result, "value")));
    }
    json_put(&item, "values", values);
    return json_pack("[o]", item);
}

static bool render_history(struct buffer *out, const struct session *session)
{
    if (session->history.data) {
        buffer_append(out, session->history);
        return !out->failed;
    }
    const json_t *items = json_owned_by(out->arena, history_of_one(session->run));
    return items && report_history_csv(out, items);
}

static bool render(struct buffer *out, const struct session *session, enum output_kind kind)
{
    switch (kind) {
    case OUTPUT_JUNIT:
        return report_junit(out, session->run);
    case OUTPUT_SUMMARY:
        return report_summary(out, session->run);
    case OUTPUT_REPORT:
        return report_html(out, session->run, session->samples);
    case OUTPUT_HISTORY:
        return render_history(out, session);
    default:
        json_write(out, session->run, 2);
        buffer_puts(out, "\n");
        return !out->failed;
    }
}

bool outputs_write(const struct session *session, struct error *error)
{
    for (enum output_kind kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        const char *path = session->settings->output_paths[kind];
        struct buffer out = {.arena = session->work.arena};
        if (path && !((render(&out, session, kind) || FAIL_MEMORY(error)) &&
                      file_write(out.arena, path, buffer_text(&out), error))) {
            return false;
        }
    }
    return true;
}
