/* assay backup */
#include <sys/stat.h>

#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/settings.h"
#include "server/store/store.h"

static const struct flag flags[] = {
    {.name = "state",
     .type = FLAG_TEXT,
     .offset = offsetof(struct settings, state),
     .value_name = "DIR",
     .fallback = DEFAULT_STATE_FOLDER,
     .help = "The state folder to copy"},
};

static const struct command_syntax syntax = {
    .name = "backup",
    .operands = "DESTINATION",
    .operand_count = 1,
    .about = "Copies the database and the uploads to a new folder, as they stand at one moment. A "
             "server may be running. To restore, serve the copy: assay serve --state DESTINATION.",
    .flags = flags,
    .flag_count = COUNT_OF(flags),
};

int backup_command(int argc, char **argv)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return terminal_error("out of memory");
    }
    struct settings settings = {0};
    const char *destination;
    int exit_code = EXIT_CODE_OK;
    struct error error;
    umask(S_IRWXG | S_IRWXO);
    if (flags_read(arena, &syntax, argc, argv, &settings, &destination, &exit_code)) {
        exit_code = store_backup(settings.state, destination, &error)
                        ? EXIT_CODE_OK
                        : terminal_error("%s", error.message);
    }
    arena_destroy(arena);
    return exit_code;
}
