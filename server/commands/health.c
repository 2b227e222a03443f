/* `assay health`: a readiness probe for images that carry no HTTP client. */
#include "server/cli/flags.h"
#include "server/cli/terminal.h"
#include "server/commands/commands.h"
#include "server/outbound/call.h"
#include "server/outbound/url.h"

struct health_settings {
    const char *listen;
    const char *server;
};

static const struct flag flags[] = {
    {"listen", FLAG_TEXT, offsetof(struct health_settings, listen), "HOST:PORT",
     "The address that the server was given", .fallback = "127.0.0.1:8080"},
    {"server", FLAG_TEXT, offsetof(struct health_settings, server), "URL",
     .help = "Ask this URL instead, as a server with TLS needs"},
};

static const struct command_syntax syntax = {
    .name = "health",
    .about = "Exits 0 if a server is ready for jobs, and 1 if it is not.",
    .flags = flags,
    .flag_count = COUNT_OF(flags)};

static bool probe(struct arena *arena, const struct health_settings *settings, struct error *error)
{
    struct call call = {.url = settings->server
                                   ? url_join(arena, settings->server, "/readyz")
                                   : arena_printf(arena, "http://%s/readyz", settings->listen),
                        .trusted = true,
                        .timeout_seconds = 3};
    struct http_session *http = http_session_create();
    struct call_reply reply;
    bool ready = http && call.url ? call_succeeds(http, &call, &reply, error) : FAIL_MEMORY(error);
    http_session_destroy(http);
    return ready;
}

int health_command(int argc, char **argv)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return terminal_error("out of memory");
    }
    struct health_settings settings = {0};
    struct error error;
    int exit_code = EXIT_CODE_OK;
    if (flags_read(arena, &syntax, argc, argv, &settings, NULL, &exit_code) &&
        !probe(arena, &settings, &error)) {
        terminal_note("not ready: %s", error.message);
        exit_code = EXIT_CODE_FAIL;
    }
    arena_destroy(arena);
    return exit_code;
}
