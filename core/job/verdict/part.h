/* One part of a check: one number, held to the threshold's limit. */
#pragma once

#include "core/job/verdict/interval.h"

/* In rising order of weight: combining verdicts takes the greatest. */
enum verdict {
    VERDICT_PASS,
    VERDICT_NA,
    VERDICT_FAIL
};

const char *verdict_name(enum verdict verdict);

enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_UNDEFINED,   /* there is no number; `cause` says why */
    OBSTACLE_DOUBT,       /* there is one, but it cannot be trusted; `cause` says why */
    OBSTACLE_FEW_SAMPLES, /* below min_samples */
    OBSTACLE_NO_INTERVAL, /* `cause` says why */
};

struct part {
    struct address address; /* for a gap, that of the group that kept it from being judged */
    double observed;        /* NaN if there is none */
    double samples;
    double before, after; /* what was compared: clean and variant, champion and candidate, or the
                             best group and the worst */
    struct text best_group, worst_group;
    enum obstacle obstacle;
    const char *cause;
    bool is_of_baseline; /* the obstacle lies in the clean input or the run to compare to */
    struct interval interval;
    enum verdict verdict;
};

/* Judges the number at `addresses`: one, or for a gap one for each group. */
bool part_judge(const struct judging *judging, const struct address *addresses, size_t count,
                struct part *part, struct error *error);

/* How far the part is beyond its limit; negative within it. */
double part_excess(const struct threshold *threshold, const struct part *part);

/* A sentence that a person can act on. */
void part_explain(const struct judging *judging, const struct part *part, struct buffer *out);

/* If the part's class or group is absent, adds some of those that the data has. */
void part_suggest(const struct judging *judging, const struct part *part, struct buffer *out);
