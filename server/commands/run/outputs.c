#include "server/commands/run/outputs.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "server/commands/run/named_file.h"
#include "server/jobs/run_record.h"
#include "server/reports/html.h"
#include "server/reports/reports.h"

/* Devices such as /dev/null may be named twice. */
static bool is_same_file(const struct stat *file, int folder, const char *path)
{
    struct stat other;
    return path && fstatat(folder, path, &other, 0) == 0 && S_ISREG(other.st_mode) &&
           file->st_dev == other.st_dev && file->st_ino == other.st_ino;
}

struct file_search {
    const struct stat *file;
    int data_root;
};

static bool is_another_file(void *data, json_t *holder, const char *key, const struct place *place)
{
    (void)place;
    const struct file_search *search = data;
    const char *ref = json_string_at(holder, key);
    return !ref || !text_starts_with(text_of(ref), "file:") ||
           !is_same_file(search->file, search->data_root, ref + strlen("file:"));
}

/* The champion's file counts as an input. If a run overwrote it, a retry would compare the
 * candidate with itself and pass. */
static bool is_input(const struct run_state *state, const struct stat *file)
{
    const struct run_settings *settings = state->settings;
    const char *paths[] = {settings->job_path, settings->policy_path, settings->compare_to,
                           settings->token_file, settings->credentials_file};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (is_same_file(file, AT_FDCWD, paths[i])) {
            return true;
        }
    }
    return !job_visit_refs(state->request, is_another_file,
                           &(struct file_search){file, state->data_root});
}

static bool empty_output(const struct run_state *state, size_t kind, struct error *error)
{
    const char *const *paths = state->settings->output_paths;
    struct stat file;
    if (stat(paths[kind], &file) == 0) {
        if (is_input(state, &file)) {
            return FAIL(error, "%s is an input of this run, so it cannot be an output too",
                        paths[kind]);
        }
        for (size_t earlier = 0; earlier < kind; earlier++) {
            if (is_same_file(&file, AT_FDCWD, paths[earlier])) {
                return FAIL(error, "two outputs are both %s", paths[kind]);
            }
        }
    }
    return named_file_write(state->context.arena, paths[kind], TEXT(""), error);
}

size_t outputs_on_stdout(const struct run_settings *settings)
{
    size_t count = settings->json;
    for (size_t kind = 0; kind < OUTPUT_KIND_COUNT; kind++) {
        count += settings->output_paths[kind] && strcmp(settings->output_paths[kind], "-") == 0;
    }
    return count;
}

bool outputs_prepare(const struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    for (size_t kind = 0; kind < OUTPUT_KIND_COUNT && !settings->dry_run; kind++) {
        if (settings->output_paths[kind] && !empty_output(state, kind, error)) {
            return false;
        }
    }
    return outputs_on_stdout(settings) <= 1 ||
           FAIL(error, "only one output can go to standard output, and --json is one");
}

/* A run in the columns of a server's history. */
static bool render_history(struct buffer *out, const struct run_state *state)
{
    if (state->history.data) {
        buffer_append(out, state->history);
        return !out->failed;
    }
    const json_t *items =
        json_owned_by(out->arena, json_pack("[o]", history_item_of_run(state->run)));
    return items && report_history_csv(out, items);
}

static bool render(struct buffer *out, const struct run_state *state, enum output_kind kind)
{
    switch (kind) {
    case OUTPUT_JUNIT:
        return report_junit(out, state->shown_run);
    case OUTPUT_SUMMARY:
        return report_summary(out, state->shown_run);
    case OUTPUT_REPORT:
        return report_html(out, state->shown_run, state->samples);
    case OUTPUT_HISTORY:
        return render_history(out, state);
    default:
        json_write(out, state->run, 2);
        buffer_puts(out, "\n");
        return !out->failed;
    }
}

static bool write_output(const struct run_state *state, enum output_kind kind, const char *path,
                         struct error *error)
{
    struct buffer out = {.arena = state->context.arena};
    return render(&out, state, kind) ? named_file_write(out.arena, path, buffer_text(&out), error)
                                     : FAIL_MEMORY(error);
}

bool outputs_write(const struct run_state *state, struct error *error)
{
    const struct run_settings *settings = state->settings;
    if (settings->json && !write_output(state, OUTPUT_RUN, "-", error)) {
        return false;
    }
    for (enum output_kind kind = 0; kind < OUTPUT_KIND_COUNT && !settings->dry_run; kind++) {
        const char *path = settings->output_paths[kind];
        if (path && !write_output(state, kind, path, error)) {
            return false;
        }
    }
    return true;
}
