/* assay import */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>

#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/settings.h"
#include "server/store/import.h"

static const struct flag flags[] = {
    {"state", FLAG_TEXT, offsetof(struct store_settings, folder), "DIR",
     "The state folder to copy. Its server must be stopped", .fallback = DEFAULT_STATE_FOLDER},
    {"database", FLAG_TEXT, offsetof(struct store_settings, database), "URL",
     .help = "An empty PostgreSQL database, as postgresql://USER@HOST/NAME"},
    {"uploads", FLAG_TEXT, offsetof(struct store_settings, uploads), "PLACE",
     .help = "The folder or s3://BUCKET/PREFIX that takes the uploads"},
};

static const struct command_syntax syntax = {
    .name = "import",
    .about = "Copies a state folder into PostgreSQL, so that several servers can share it. The "
             "folder is left as it was. An import that was interrupted can be run again.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

static int import(const struct store_settings *settings)
{
    struct import_counts counts;
    struct error error;
    if (!settings->database || !settings->uploads) {
        return terminal_error("--database and --uploads are required");
    }
    if (!store_import(settings, &counts, &error)) {
        return terminal_error("%s", error.message);
    }
    printf("%s %" PRId64 " jobs and %" PRId64 " uploads.\n",
           counts.was_done ? "An earlier import already copied these" : "Imported", counts.jobs,
           counts.uploads);
    return EXIT_CODE_OK;
}

int import_command(int argc, char **argv)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return terminal_error("out of memory");
    }
    struct store_settings settings = {0};
    int exit_code = EXIT_CODE_OK;
    umask(S_IRWXG | S_IRWXO);
    if (flags_read(arena, &syntax, argc, argv, &settings, NULL, &exit_code)) {
        exit_code = import(&settings);
    }
    arena_destroy(arena);
    return exit_code;
}
