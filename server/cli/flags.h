/* A command's flags as data. Parsing, ASSAY_* variables, defaults and --help all read one table.
 * A flag beats its variable (--data-root is ASSAY_DATA_ROOT), which beats the default. */
#pragma once

#include <stdint.h>

#include "core/base/error.h"
#include "core/base/text.h"

/* Each with the type of its destination. */
enum flag_type {
    FLAG_TEXT,    /* const char *; NULL if unset */
    FLAG_LIST,    /* struct flag_list; the flag repeats, and its variable is split at blanks */
    FLAG_SWITCH,  /* bool; --name, or --name=false */
    FLAG_INTEGER, /* int64_t */
    FLAG_BYTES,   /* int64_t; 512, 64KiB, 1.5G, 10MB */
    FLAG_DURATION /* int64_t microseconds; 30s, 5m, 8h, 90d, or bare seconds */
};

struct flag_list {
    const char **items;
    size_t count;
};

struct flag {
    const char *name; /* without the dashes */
    enum flag_type type;
    size_t offset;          /* of the destination, within the command's settings */
    const char *value_name; /* such as "DIR"; NULL for the type's own */
    const char *help;
    const char *fallback; /* the default, as a user would type it; NULL leaves the destination */
    int64_t min, max;     /* inclusive, in the destination's unit; a `max` of 0 is no maximum */
    const char *heading;  /* starts a new section of the help */
};

struct command_syntax {
    const char *name;     /* "run" */
    const char *operands; /* "JOB.json"; NULL if there are none */
    size_t operand_count; /* exactly this many are required */
    const char *about;
    const struct flag *flags;
    size_t flag_count;
    const char *epilogue; /* printed as it is, after the flags; may be NULL */
};

/* Fills `settings` and `operands` (NULL if there are none) from the words after argv[0]. Values
 * borrow from argv, the environment and the arena. */
bool flags_parse(struct arena *arena, const struct command_syntax *syntax, int argc, char **argv,
                 void *settings, const char **operands, struct error *error);

/* flags_parse() for a command's first line. False means that the help or an error was printed and
 * the command should return `*exit_code`. */
bool flags_read(struct arena *arena, const struct command_syntax *syntax, int argc, char **argv,
                void *settings, const char **operands, int *exit_code);
