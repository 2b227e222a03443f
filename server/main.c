#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "core/base/suggestion.h"
#include "core/base/text.h"
#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/runtime/json_guard.h"

static const struct command {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary;
} commands[] = {
    {"run", run_command, "Evaluate one job, here or on a server, and exit with its verdict"},
    {"serve", serve_command, "Serve the HTTP API and the web page"},
    {"transform", transform_command, "Write corrupted copies of a folder of images"},
    {"backup", backup_command, "Copy a server's state, even while it serves"},
    {"import", import_command, "Copy a server's state into PostgreSQL"},
    {"health", health_command, "Ask a server whether it is ready"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: assay COMMAND [FLAGS]\n\n"
          "Assay scores a model's predictions and judges them against your limits.\n\n"
          "Commands:\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        fprintf(out, "  %-11s%s\n", commands[i].name, commands[i].summary);
    }
    fputs(
        "\n`assay COMMAND --help` lists a command's flags; `assay --version` gives the version.\n",
        out);
}

static int dispatch(int argc, char **argv)
{
    struct suggestion suggestion = {.typed = argv[0]};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(argv[0], commands[i].name) == 0) {
            return commands[i].run(argc, argv);
        }
        suggestion_offer(&suggestion, commands[i].name);
    }
    if (text_ends_with_any_case(text_of(argv[0]), ".json")) {
        return terminal_error("expected a command; did you mean `assay run %s`?", argv[0]);
    }
    if (suggestion.best) {
        return terminal_error("unknown command \"%s\"; did you mean \"%s\"?", argv[0],
                              suggestion.best);
    }
    return terminal_error("unknown command \"%s\" (see `assay --help`)", argv[0]);
}

static int run_program(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_CODE_ERROR;
    }
    struct text word = text_of(argv[1]);
    if (text_is(word, "--version") || text_is(word, "version")) {
        puts("assay " ASSAY_VERSION);
        return EXIT_CODE_OK;
    }
    if (text_is(word, "help") && argc > 2) {
        return dispatch(2, (char *[]){argv[2], "--help", NULL});
    }
    if (text_is(word, "help") || text_is(word, "--help") || text_is(word, "-h")) {
        print_usage(stdout);
        return EXIT_CODE_OK;
    }
    return dispatch(argc - 1, argv + 1);
}

/* As `head` does. That changes no verdict. */
static bool reader_has_left(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

int main(int argc, char **argv)
{
    /* A closed pipe or a file past its size limit is an error to report, not a way to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    json_guard_install();
    int exit_code = run_program(argc, argv);
    if ((fflush(stdout) != 0 || ferror(stdout)) && !reader_has_left()) {
        return terminal_error("cannot write to standard output");
    }
    return exit_code;
}
