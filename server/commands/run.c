/* `assay run`: one job, from its file to an exit code. Whatever goes wrong once the flags are read
 * becomes a failed run, so that every requested report says so too. */
#include <unistd.h>

#include "core/base/timestamp.h"
#include "core/input/data_root.h"
#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/commands/run/interrupt.h"
#include "server/commands/run/local_names.h"
#include "server/commands/run/outputs.h"
#include "server/commands/run/progress.h"
#include "server/commands/run/saved_predictions.h"
#include "server/commands/run/table.h"
#include "server/runtime/clock.h"

#define AT(field) .offset = offsetof(struct run_settings, field)

static const struct flag flags[] = {
    {"data-root", FLAG_TEXT, AT(data_root), "DIR",
     "The folder that file: refs lead into (default the job file's folder)", .heading = "The job"},
    {"model-version", FLAG_TEXT, AT(model_version), .help = "Replace the job's model_version"},
    {"tag", FLAG_LIST, AT(tags), "NAME=VALUE", .help = "Add a tag to the job"},
    {"policy", FLAG_TEXT, AT(policy_path), "FILE",
     .help = "Take the truth, the metrics and the thresholds from this policy, without a server"},
    {"compare-to", FLAG_TEXT, AT(compare_to), "RUN",
     .help = "The run that regression limits compare to: a file saved by --output or, with "
             "--server, also run:ID or alias:NAME"},
    {"dry-run", FLAG_SWITCH, AT(dry_run),
     .help = "Check the job and find its files, but score, upload and write nothing"},

    {"json", FLAG_SWITCH, AT(json), .help = "Print the run as JSON instead of a table",
     .heading = "Results (a FILE of - is standard output)"},
    {"details", FLAG_SWITCH, AT(details), .help = "Show every class and group in the table"},
    {"output", FLAG_TEXT, AT(output_paths[OUTPUT_RUN]), "FILE", .help = "Save the run as JSON"},
    {"junit", FLAG_TEXT, AT(output_paths[OUTPUT_JUNIT]), "FILE",
     .help = "Write the checks as JUnit XML"},
    {"summary", FLAG_TEXT, AT(output_paths[OUTPUT_SUMMARY]), "FILE",
     .help = "Write Markdown for a pull request"},
    {"report", FLAG_TEXT, AT(output_paths[OUTPUT_REPORT]), "FILE",
     .help = "Write the report as one HTML file"},
    {"history", FLAG_TEXT, AT(output_paths[OUTPUT_HISTORY]), "FILE",
     .help = "Write the model's runs as CSV: the server's, or else this run alone"},

    {"server", FLAG_TEXT, AT(server), "URL",
     "Run the job on this server, uploading the files that it lacks", .heading = "On a server"},
    {"token", FLAG_TEXT, AT(token), "TOKEN",
     .help = "The bearer token; prefer ASSAY_TOKEN, since other users can see a command line"},
    {"token-file", FLAG_TEXT, AT(token_file), "FILE", .help = "Read the token from a file"},
    {"promote", FLAG_TEXT, AT(promote), "ALIAS",
     .help = "If the run passes, point this alias of its model at it"},

    {"workers", FLAG_INTEGER, AT(workers), .help = "Threads to use (default one for each core)",
     .min = 1, .max = 1024, .heading = "Without a server"},
    {"job-memory", FLAG_BYTES, AT(memory_limit),
     .help = "The memory that the job may use (default three quarters of what there is)",
     .min = 1 << 20},
    {"allow-url", FLAG_LIST, AT(allowed_urls), "PREFIX",
     .help = "Let the job read refs and call models beneath this URL"},
    {"max-download", FLAG_BYTES, AT(download_limit), .help = "The largest file that a URL may give",
     .fallback = "16GiB", .min = 1},
    {"credentials-file", FLAG_TEXT, AT(credentials_file), "FILE",
     .help = "The secrets that the job's inference may name"},
    {"predictions", FLAG_TEXT, AT(predictions_folder), "DIR",
     "Where a model's predictions are kept, and sha256: refs are found",
     .fallback = "assay-predictions"},
};

static const struct command_syntax syntax = {
    .name = "run",
    .operands = "JOB.json",
    .operand_count = 1,
    .about = "Evaluates one job and prints its values, checks and verdict. JOB.json may be - for "
             "standard input.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
    .epilogue =
        "A small job:\n"
        "  {\"dataset\": {\"truth\": \"file:truth.json\", \"predictions\": \"file:found.json\"},\n"
        "   \"metrics\": [\"object_detection.map\"],\n"
        "   \"thresholds\": [{\"metric\": \"map\", \"min\": 0.5}]}\n"
        "\n"
        "Exit codes:\n"
        "  0  pass: every check passed\n"
        "  1  fail: a check failed\n"
        "  2  error: the job was refused, failed or was cancelled, an output cannot be written,\n"
        "     or the run passed but --promote was refused\n"
        "  3  na: a check could not be judged, or the job has no thresholds\n"
        "\n"
        "Examples:\n"
        "  assay run job.json\n"
        "  assay run job.json --junit junit.xml --summary summary.md --report report.html\n"
        "  assay run job.json --server https://assay.example.com --tag branch=main\n"
        "  assay run job.json --server https://assay.example.com --promote champion\n"};

/* Gives a run that no server has seen the id and times that a server would. */
static json_t *with_id_and_times(const struct run_state *state, int64_t started)
{
    json_t *policy = json_object_get(state->request, "policy");
    int64_t finished = clock_now();
    json_t *whole = json_pack("{sssssssssf}", "id", state->id, "created_at",
                              clock_format(started).text, "started_at", clock_format(started).text,
                              "finished_at", clock_format(finished).text, "duration_seconds",
                              clock_seconds(finished - started));
    json_put(&whole, "policy", json_is_object(policy) ? json_incref(policy) : json_null());
    if (json_object_update(whole, state->run) != 0) {
        json_decref(whole);
        return NULL;
    }
    return whole;
}

static bool execute(struct run_state *state, struct error *error)
{
    state->context.cancelled = interrupt_watch();
    bool succeeded =
        progress_start(error) && (state->settings->server ? remote_run : local_run)(state, error);
    progress_stop();
    return succeeded;
}

/* Leaves the state with a run, also after a `failure`. False only when memory is short. */
static bool finish_run(struct run_state *state, const struct error *failure, int64_t started)
{
    struct arena *arena = state->context.arena;
    if (failure) {
        json_t *problem = state->problem ? json_incref(state->problem) : problem_of_error(failure);
        const char *status = failure->kind == ERROR_CANCELLED ? "cancelled" : "failed";
        state->run = json_owned_by(arena, run_without_results(state->request, status, problem));
    }
    if (state->run && !state->settings->dry_run && !json_object_get(state->run, "id")) {
        state->run = json_owned_by(arena, with_id_and_times(state, started));
    }
    state->shown_run = state->local_names
                           ? local_names_restore(arena, state->local_names, state->run)
                           : state->run;
    return state->shown_run != NULL;
}

/* False for a file: ref that cannot be opened. */
static bool can_open_ref(void *data_root, json_t *holder, const char *key,
                         const struct place *place)
{
    (void)place;
    const char *ref = json_string_at(holder, key);
    if (!ref || !text_starts_with(text_of(ref), "file:")) {
        return true;
    }
    int file;
    struct stat status;
    struct error ignored;
    return data_root_open(*(int *)data_root, ref + strlen("file:"), &file, &status, &ignored) &&
           close(file) == 0;
}

/* Users often expect file: refs to start from the working folder. */
static void explain_data_root(struct run_state *state)
{
    if (state->data_root >= 0 && !state->settings->data_root &&
        !job_visit_refs(state->request, can_open_ref, &state->data_root)) {
        terminal_note("The data root is \"%s\", the job file's folder; --data-root sets another.",
                      state->data_root_path);
    }
}

static int exit_code_of(const struct run_text *shown)
{
    static const int codes[] = {
        [SHOWN_FAIL] = EXIT_CODE_FAIL, [SHOWN_NA] = EXIT_CODE_NA, [SHOWN_PASS] = EXIT_CODE_OK};
    return shown->completed ? codes[shown->verdict] : EXIT_CODE_ERROR;
}

static int report_promotion(const struct run_state *state, int exit_code)
{
    const char *alias = state->settings->promote;
    if (state->is_promoted) {
        terminal_note("Promoted: \"%s\" now points to this run.", alias);
    } else if (exit_code == EXIT_CODE_OK) {
        return terminal_error("the run passed, but was not promoted to \"%s\": %s", alias,
                              state->promotion_error.message);
    } else {
        terminal_note("Not promoted to \"%s\", since the run did not pass.", alias);
    }
    return exit_code;
}

/* Prints and writes the run, and returns the exit code. */
static int present(struct run_state *state, bool succeeded)
{
    const struct run_settings *settings = state->settings;
    struct run_text shown;
    if (!run_text_build(state->context.arena, state->shown_run, settings->details, &shown)) {
        return terminal_error("out of memory");
    }
    bool is_valid_dry_run = settings->dry_run && succeeded;
    if (is_valid_dry_run) {
        terminal_note("The job is valid. Nothing was scored.");
    } else if (!shown.completed) {
        table_print(stderr, &shown);
        explain_data_root(state);
    } else if (outputs_on_stdout(settings) == 0) {
        table_print(stdout, &shown);
    }
    struct error error;
    if (!outputs_write(state, &error) ||
        (!settings->server && !saved_predictions_write_job(state, &error))) {
        return terminal_error("%s", error.message);
    }
    if (state->hint) {
        terminal_note("%s", state->hint);
    }
    const int exit_code = is_valid_dry_run ? EXIT_CODE_OK : exit_code_of(&shown);
    return settings->promote && !settings->dry_run ? report_promotion(state, exit_code) : exit_code;
}

static int run_job(struct run_state *state)
{
    int64_t started = clock_now();
    uuid_t id;
    uuid_generate_random(id);
    uuid_unparse_lower(id, state->id);
    struct error failure;
    bool loaded = job_file_load(state, &failure);
    struct error error;
    if (!outputs_prepare(state, &error)) {
        return terminal_error("%s", error.message);
    }
    bool succeeded = loaded && execute(state, &failure);
    return finish_run(state, succeeded ? NULL : &failure, started)
               ? present(state, succeeded)
               : terminal_error("out of memory");
}

int run_command(int argc, char **argv)
{
    struct run_settings settings = {0};
    struct run_state state = {
        .settings = &settings, .context = {.arena = arena_create(SIZE_MAX, NULL)}, .data_root = -1};
    if (!state.context.arena) {
        return terminal_error("out of memory");
    }
    int exit_code;
    if (flags_read(state.context.arena, &syntax, argc, argv, &settings, &settings.job_path,
                   &exit_code)) {
        exit_code = run_job(&state);
    }
    if (state.data_root >= 0) {
        close(state.data_root);
    }
    arena_destroy(state.context.arena);
    return exit_code;
}
