#include "server/commands/run/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "server/commands/run/named_file.h"
#include "server/jobs/ending.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"

/* Devices such as /dev/null may be named twice. */
static bool is_same_file(const struct stat *file, int folder, const char *path)
{
    struct stat other;
    return path && fstatat(folder, path, &other, 0) == 0 && S_ISREG(other.st_mode) &&
           file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

struct search {
    const struct stat *file;
    int data_root;
};

static bool is_another_file(void *data, json_t *holder, const char *key, const struct place *place)
{
    (void)place;
    const struct search *search = data;
    const char *ref = json_string_at(holder, key);
    return !ref || !text_starts_with(text_of(ref), "file:") ||
           !is_same_file(search->file, search->data_root, ref + strlen("file:"));
}

/* The baseline counts: a run that replaced it would pass when tried again. */
static bool is_input(const struct session *session, const struct stat *file)
{
    const struct run_settings *settings = session->settings;
    const char *paths[] = {settings->job_path, settings->compare_to, settings->token_file,
                           settings->credentials_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (is_same_file(file, AT_FDCWD, paths[i])) {
            return true;
        }
    }
    return !job_visit_refs(session->request, is_another_file,
                           &(struct search){file, session->data_root});
}

static bool empty_output(const struct session *session, size_t kind, struct error *error)
{
    const char *const *paths = session->settings->output_paths;
    struct stat file;
    if (stat(paths[kind], &file) == 0) {
        if (is_input(session, &file)) {
            return FAIL(error, "%s is an input of this run, so it cannot be an output too",
                        paths[kind]);
        }
        for (size_t earlier = 0; earlier < kind; earlier++) {
            if (is_same_file(&file, AT_FDCWD, paths[earlier])) {
                return FAIL(error, "two outputs are both %s", paths[kind]);
            }
        }
    }
    return named_file_write(session->context.arena, paths[kind], TEXT(""), error);
}

size_t outputs_on_stdout(const struct run_settings *settings)
{
    size_t count = settings->json;
    for (size_t kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        count += settings->output_paths[kind] && strcmp(settings->output_paths[kind], "-") == 0;
    }
    return count;
}

bool outputs_prepare(const struct session *session, struct error *error)
{
    const struct run_settings *settings = session->settings;
    for (size_t kind = 0; kind < OUTPUT_KIND_COUNT && !settings->dry_run; kind++) {
        if (settings->output_paths[kind] && !empty_output(session, kind, error)) {
            return false;
        }
    }
    return outputs_on_stdout(settings) <= 1 ||
           FAIL(error, "only one output can go to standard output, and --json is one");
}

/* A run in the columns of a server's history. */
static bool render_history(struct buffer *out, const struct session *session)
{
    if (session->history.data) {
        buffer_append(out, session->history);
        return !out->failed;
    }
    const json_t *items =
        json_owned_by(out->arena, json_pack("[o]", history_item_of_run(session->run)));
    return items && report_history_csv(out, items);
}

static bool render(struct buffer *out, const struct session *session, enum output_kind kind)
{
    switch (kind) {
    case OUTPUT_JUNIT:
        return report_junit(out, session->shown_run);
    case OUTPUT_SUMMARY:
        return report_summary(out, session->shown_run);
    case OUTPUT_REPORT:
        return report_html(out, session->shown_run, session->samples);
    case OUTPUT_HISTORY:
        return render_history(out, session);
    default:
        json_write(out, session->run, 2);
        buffer_puts(out, "\n");
        return !out->failed;
    }
}

static bool write_output(const struct session *session, enum output_kind kind, const char *path,
                         struct error *error)
{
    struct buffer out = {.arena = session->context.arena};
    return render(&out, session, kind) ? named_file_write(out.arena, path, buffer_text(&out), error)
                                       : FAIL_MEMORY(error);
}

bool outputs_write(const struct session *session, struct error *error)
{
    const struct run_settings *settings = session->settings;
    if (settings->json && !write_output(session, OUTPUT_RUN, "-", error)) {
        return false;
    }
    for (enum output_kind kind = 0; kind < OUTPUT_KIND_COUNT && !settings->dry_run; kind++) {
        const char *path = settings->output_paths[kind];
        if (path && !write_output(session, kind, path, error)) {
            return false;
        }
    }
    return true;
}
