/* A run as the lines that people read. The terminal's table, summary.md and junit.xml only lay
 * these out. Every text is one visible line, and is "" rather than NULL. */
#pragma once

#include "core/base/json.h"

enum outline_verdict {
    OUTLINE_FAIL,
    OUTLINE_NA,
    OUTLINE_PASS
};

struct outline_lines {
    const char **items;
    size_t count;
    size_t capacity;
};

struct outline_check {
    enum outline_verdict verdict;
    const char *title; /* the criterion: "map: degradation at most 20%" */
    const char *observed;
    const char *reason;
    struct outline_lines parts; /* the variants, classes or groups that did not pass */
};

struct outline_row {
    bool is_part; /* a variant, class or group of the result above it */
    const char *label;
    const char *value;
    const char *samples;
    const char *note; /* how it compares, or why it has no value */
};

struct outline {
    bool completed;
    enum outline_verdict verdict;
    const char *id;
    const char *model;
    const char *headline;            /* "1 of 3 checks failed", or why the job did not complete */
    const char *subject;             /* "helmet-yolo version 3, 40 images" */
    struct outline_lines validation; /* of a refused job */
    struct outline_lines warnings;
    struct outline_check *checks;
    size_t check_count;
    size_t counts[OUTLINE_PASS + 1]; /* of checks, by verdict */
    struct outline_row *rows;
    size_t row_count;
};

/* With `detailed`, the rows include each class and group. False when memory is short. */
bool outline_build(struct arena *arena, const json_t *run, bool detailed, struct outline *outline);

/* "PASS", "FAIL" or "NA" */
const char *outline_verdict_word(enum outline_verdict verdict);

/* The run's verdict, or "ERROR" if the job did not complete. */
const char *outline_word(const struct outline *outline);
