/* `assay run`: one job, from its file to an exit code. Whatever goes wrong once the flags are read
 * becomes a failed run, so that every requested report says so too. */
#include <unistd.h>

#include "core/base/timestamp.h"
#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/commands/run/interrupt.h"
#include "server/commands/run/kept.h"
#include "server/commands/run/local_names.h"
#include "server/commands/run/outputs.h"
#include "server/commands/run/progress.h"
#include "server/commands/run/table.h"
#include "server/runtime/clock.h"

#define AT(field) .offset = offsetof(struct run_settings, field)

static const struct flag flags[] = {
    {"data-root", FLAG_TEXT, AT(data_root), "DIR",
     "The folder that file: refs lead into (default the job file's folder)", .heading = "The job"},
    {"model-version", FLAG_TEXT, AT(model_version), .help = "Replace the job's model_version"},
    {"tag", FLAG_LIST, AT(tags), "NAME=VALUE", .help = "Add a tag to the job"},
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
        "  2  error: the job was refused, failed or was cancelled, or an output cannot be written\n"
        "  3  na: a check could not be judged, or the job has no thresholds\n"
        "\n"
        "Examples:\n"
        "  assay run job.json\n"
        "  assay run job.json --junit junit.xml --summary summary.md --report report.html\n"
        "  assay run job.json --server https://assay.example.com --tag branch=main\n"};

/* Gives a run that no server has seen the id and times that a server would. */
static json_t *identified(json_t *run, const char *id, int64_t started)
{
    int64_t finished = clock_now();
    json_t *whole =
        json_pack("{sssssssssf}", "id", id, "created_at", clock_format(started).text, "started_at",
                  clock_format(started).text, "finished_at", clock_format(finished).text,
                  "duration_seconds", clock_seconds(finished - started));
    if (json_object_update(whole, run) != 0) {
        json_decref(whole);
        return NULL;
    }
    return whole;
}

static bool execute(struct session *session, struct error *error)
{
    session->context.cancelled = interrupt_watch();
    bool succeeded = progress_start(error) &&
                     (session->settings->server ? remote_run : local_run)(session, error);
    progress_stop();
    return succeeded;
}

/* Leaves the session with a run, also after a `failure`. False only when memory is short. */
static bool settle_run(struct session *session, const struct error *failure, int64_t started)
{
    struct arena *arena = session->context.arena;
    if (failure) {
        json_t *problem =
            session->refusal ? json_incref(session->refusal) : problem_of_error(failure);
        const char *status = failure->kind == ERROR_CANCELLED ? "cancelled" : "failed";
        session->run = json_owned_by(arena, run_without_results(session->request, status, problem));
    }
    if (session->run && !session->settings->dry_run && !json_object_get(session->run, "id")) {
        session->run = json_owned_by(arena, identified(session->run, session->id, started));
    }
    session->shown_run = session->local_names
                             ? local_names_restore(arena, session->local_names, session->run)
                             : session->run;
    return session->shown_run != NULL;
}

/* The default is easily taken for the working folder, and messages about refs do not name it. */
static void name_data_root(const struct session *session)
{
    const json_t *problem = json_object_get(session->run, "error");
    const char *detail = json_string_at(problem, "detail");
    if (detail && strstr(detail, "data root") && session->data_root >= 0 &&
        !session->settings->data_root) {
        terminal_note("The data root is \"%s\", the job file's folder; --data-root sets another.",
                      session->data_root_path);
    }
}

static int exit_code_of(const struct run_text *shown)
{
    static const int codes[] = {
        [SHOWN_FAIL] = EXIT_CODE_FAIL, [SHOWN_NA] = EXIT_CODE_NA, [SHOWN_PASS] = EXIT_CODE_OK};
    return shown->completed ? codes[shown->verdict] : EXIT_CODE_ERROR;
}

/* Prints and writes the session's run, and returns the exit code. */
static int present(struct session *session, bool succeeded)
{
    const struct run_settings *settings = session->settings;
    struct run_text shown;
    if (!run_text_build(session->context.arena, session->shown_run, settings->details, &shown)) {
        return terminal_error("out of memory");
    }
    bool is_valid_dry_run = settings->dry_run && succeeded;
    if (is_valid_dry_run) {
        terminal_note("The job is valid. Nothing was scored.");
    } else if (!shown.completed) {
        table_print(stderr, &shown);
        name_data_root(session);
    } else if (outputs_on_stdout(settings) == 0) {
        table_print(stdout, &shown);
    }
    struct error error;
    if (!outputs_write(session, &error) || (!settings->server && !kept_save_job(session, &error))) {
        return terminal_error("%s", error.message);
    }
    if (session->hint) {
        terminal_note("%s", session->hint);
    }
    return is_valid_dry_run ? EXIT_CODE_OK : exit_code_of(&shown);
}

static int run_job(struct session *session)
{
    int64_t started = clock_now();
    uuid_t id;
    uuid_generate_random(id);
    uuid_unparse_lower(id, session->id);
    struct error failure;
    bool loaded = request_load(session, &failure);
    struct error error;
    if (!outputs_prepare(session, &error)) {
        return terminal_error("%s", error.message);
    }
    bool succeeded = loaded && execute(session, &failure);
    return settle_run(session, succeeded ? NULL : &failure, started)
               ? present(session, succeeded)
               : terminal_error("out of memory");
}

int run_command(int argc, char **argv)
{
    struct run_settings settings = {0};
    struct session session = {
        .settings = &settings, .context = {.arena = arena_create(SIZE_MAX, NULL)}, .data_root = -1};
    if (!session.context.arena) {
        return terminal_error("out of memory");
    }
    int exit_code;
    if (flags_read(session.context.arena, &syntax, argc, argv, &settings, &settings.job_path,
                   &exit_code)) {
        exit_code = run_job(&session);
    }
    if (session.data_root >= 0) {
        close(session.data_root);
    }
    arena_destroy(session.context.arena);
    return exit_code;
}
