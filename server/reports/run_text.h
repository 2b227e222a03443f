/* Turns a run's JSON into the lines of text that the terminal's table, summary.md, junit.xml and
 * the HTML report lay out. Each string is one printable line, and is "" rather than NULL. */
#pragma once

#include "core/base/json.h"

enum shown_verdict {
    SHOWN_FAIL,
    SHOWN_NA,
    SHOWN_PASS
};

struct line_list {
    const char **items;
    size_t count;
    size_t capacity;
};

struct check_text {
    enum shown_verdict verdict;
    const char *title; /* "NAME: map: degradation at most 20%", if the threshold has a name */
    const char *observed;
    const char *reason;
    const char *named_reason; /* for where the title is not shown */
    struct line_list notes;   /* the warnings that made it na, and its waiver */
    struct line_list parts;   /* the variants, classes or groups that did not pass */
    size_t omitted_parts;     /* that a run_excerpt() left out */
};

struct value_row {
    bool is_part; /* a variant, class or group of the result above it */
    const char *label;
    const char *value;
    const char *samples;
    const char *note; /* how it compares, or why it has no value */
};

struct run_text {
    bool completed;
    enum shown_verdict verdict;
    const char *id;
    const char *model;
    const char *headline;        /* "1 of 3 checks failed", or why the job did not complete */
    const char *subject;         /* "helmet-yolo version 3, 40 images" */
    const char *terms;           /* the policy, the submitter and the accepted warnings */
    struct line_list validation; /* of a refused job */
    struct line_list warnings;
    struct check_text *checks;
    size_t check_count;
    size_t counts[SHOWN_PASS + 1]; /* of checks, by verdict */
    struct value_row *rows;
    size_t row_count;
    size_t omitted_rows; /* that a run_excerpt() left out */
};

/* With `detailed`, the rows include each class and group. False when memory is short. */
bool run_text_build(struct arena *arena, const json_t *run, bool detailed, struct run_text *shown);

/* "PASS", "FAIL" or "NA" */
const char *shown_verdict_word(enum shown_verdict verdict);

/* The run's verdict, or "ERROR" if the job did not complete. */
const char *run_text_verdict_word(const struct run_text *shown);
