#include "server/cli/flags.h"

#include <stdlib.h>

#include "core/base/suggestion.h"
#include "server/cli/exit_code.h"
#include "server/cli/flag_value.h"
#include "server/cli/terminal.h"

enum {
    HELP_COLUMN = 28,
    HELP_WIDTH = 100
};

struct flag_parser {
    struct arena *arena;
    const struct command_syntax *syntax;
    void *settings;
    bool *given; /* for each flag, whether the command line has it */
    char **words;
    int word_count;
    int next;
};

static const struct flag *find_flag(const struct command_syntax *syntax, const char *word,
                                    struct error *error)
{
    char name[64];
    const char *begin = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(begin, "="), begin);
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < syntax->flag_count; i++) {
        if (begin == word + 2 && strcmp(name, syntax->flags[i].name) == 0) {
            return &syntax->flags[i];
        }
        suggestion_offer(&suggestion, syntax->flags[i].name);
    }
    int length = (int)strcspn(word, "=");
    const char *meant = suggestion.is_known ? name : suggestion.best;
    if (meant) {
        error_set(error, ERROR_INPUT, "unknown flag %.*s; did you mean --%s?", length, word, meant);
    } else {
        error_set(error, ERROR_INPUT, "unknown flag %.*s", length, word);
    }
    return NULL;
}

/* NULL if there is none. A following flag is never taken for a forgotten value. */
static const char *take_value(struct flag_parser *parser, const struct flag *flag, const char *word)
{
    const char *equals = strchr(word, '=');
    if (equals) {
        return equals + 1;
    }
    if (flag->type == FLAG_SWITCH) {
        return "true";
    }
    if (parser->next == parser->word_count || strncmp(parser->words[parser->next], "--", 2) == 0) {
        return NULL;
    }
    return parser->words[parser->next++];
}

static bool read_flag(struct flag_parser *parser, const char *word, struct error *error)
{
    const struct flag *flag = find_flag(parser->syntax, word, error);
    if (!flag) {
        return false;
    }
    /* An empty value is most often an unset shell variable, and must not turn a guard off. */
    const char *value = take_value(parser, flag, word);
    if (!value || !*value) {
        return FAIL(error, "--%s needs a value", flag->name);
    }
    bool *given = &parser->given[flag - parser->syntax->flags];
    if (*given && flag->type != FLAG_LIST) {
        return FAIL(error, "--%s is given twice", flag->name);
    }
    *given = true;
    return flag_store(parser->arena, flag, value, parser->settings, error) ||
           FAIL_WITHIN(error, "--%s", flag->name);
}

static bool read_words(struct flag_parser *parser, const char **operands, struct error *error)
{
    size_t operand_count = 0;
    bool flags_ended = false;
    while (parser->next < parser->word_count) {
        const char *word = parser->words[parser->next++];
        if (flags_ended || word[0] != '-' || word[1] == '\0') {
            if (operand_count == parser->syntax->operand_count) {
                return FAIL(error, "unexpected argument \"%s\"", word);
            }
            operands[operand_count++] = word;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (!read_flag(parser, word, error)) {
            return false;
        }
    }
    return operand_count == parser->syntax->operand_count ||
           FAIL(error, "expected %s", parser->syntax->operands);
}

/* For variables and defaults, where one string holds all of a list's items. */
static bool store_all(const struct flag_parser *parser, const struct flag *flag, const char *value,
                      struct error *error)
{
    if (flag->type != FLAG_LIST) {
        return flag_store(parser->arena, flag, value, parser->settings, error);
    }
    char *rest = arena_printf(parser->arena, "%s", value);
    if (!rest) {
        return FAIL_MEMORY(error);
    }
    for (const char *item; (item = strsep(&rest, " \t\r\n"));) {
        if (*item && !flag_store(parser->arena, flag, item, parser->settings, error)) {
            return false;
        }
    }
    return true;
}

static bool read_absent_flag(const struct flag_parser *parser, const struct flag *flag,
                             struct error *error)
{
    struct flag_variable variable = flag_variable(flag);
    const char *value = getenv(variable.name);
    if (value && *value) {
        return store_all(parser, flag, value, error) || FAIL_WITHIN(error, "%s", variable.name);
    }
    return !flag->fallback || store_all(parser, flag, flag->fallback, error);
}

bool flags_parse(struct arena *arena, const struct command_syntax *syntax, int argc, char **argv,
                 void *settings, const char **operands, struct error *error)
{
    struct flag_parser parser = {.arena = arena,
                                 .syntax = syntax,
                                 .settings = settings,
                                 .given = ARENA_NEW(arena, bool, syntax->flag_count),
                                 .words = argv,
                                 .word_count = argc,
                                 .next = 1};
    if (!parser.given) {
        return FAIL_MEMORY(error);
    }
    if (!read_words(&parser, operands, error)) {
        return false;
    }
    for (size_t i = 0; i < syntax->flag_count; i++) {
        if (!parser.given[i] && !read_absent_flag(&parser, &syntax->flags[i], error)) {
            return false;
        }
    }
    return true;
}

static void print_flag(const struct flag *flag)
{
    int column = printf("  --%s %s", flag->name, flag_value_name(flag));
    if (column >= HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    printf("%*s", HELP_COLUMN - column, "");
    char help[512];
    snprintf(help, sizeof help, "%s%s%s%s%s", flag->help,
             flag->type == FLAG_LIST ? " (repeatable)" : "", flag->fallback ? " (default " : "",
             flag->fallback ? flag->fallback : "", flag->fallback ? ")" : "");
    terminal_wrap(stdout, help, HELP_COLUMN, HELP_WIDTH);
}

static void print_help(const struct command_syntax *syntax)
{
    printf("Usage: assay %s %s%s[FLAGS]\n\n", syntax->name,
           syntax->operands ? syntax->operands : "", syntax->operands ? " " : "");
    terminal_wrap(stdout, syntax->about, 0, HELP_WIDTH);
    for (size_t i = 0; i < syntax->flag_count; i++) {
        const struct flag *flag = &syntax->flags[i];
        if (flag->heading || i == 0) {
            printf("\n%s:\n", flag->heading ? flag->heading : "Flags");
        }
        print_flag(flag);
    }
    if (syntax->flag_count > 0) {
        printf("\nEvery flag is also a variable: --%s is %s.\n", syntax->flags[0].name,
               flag_variable(&syntax->flags[0]).name);
    }
    if (syntax->epilogue) {
        printf("\n%s", syntax->epilogue);
    }
}

static bool asks_for_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            return true;
        }
    }
    return false;
}

bool flags_read(struct arena *arena, const struct command_syntax *syntax, int argc, char **argv,
                void *settings, const char **operands, int *exit_code)
{
    if (asks_for_help(argc, argv)) {
        print_help(syntax);
        *exit_code = EXIT_CODE_OK;
        return false;
    }
    struct error error;
    if (!flags_parse(arena, syntax, argc, argv, settings, operands, &error)) {
        *exit_code = terminal_error("%s (see `assay %s --help`)", error.message, syntax->name);
        return false;
    }
    return true;
}
