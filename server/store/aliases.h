/* Aliases, which name a model's runs, and the rules for promoting a run to one. */
#pragma once

#include "server/store/policies.h"

struct alias_name {
    const char *model;
    const char *alias;
};

/* `*run` is NULL if there is no such alias. */
bool store_find_alias(struct store *store, struct arena *arena, struct alias_name name,
                      const char **run, struct error *error);

/* What promotion needs from a run's document. A run never changes, so it is read beforehand. */
struct run_checks {
    const bool *passed; /* for each check */
    size_t count;
    const char *compared_alias; /* the alias that `compare_to` named, or NULL */
    const char *compared_run;   /* the run that it was compared to, or NULL if there was none */
};

struct promotion {
    struct alias_name name;
    const char *run;
    struct run_checks checks; /* needed only for a run that was made under a policy */
    const char *actor;        /* these two may be NULL */
    const char *reason;
    bool may_roll_back;
    bool is_dry_run;
};

enum promotion_refusal {
    PROMOTION_ALLOWED,
    PROMOTION_UNFIT_RUN, /* it is not a completed run of the model */
    PROMOTION_NOT_COMPLETED,
    PROMOTION_NOT_UNDER_POLICY,
    PROMOTION_OLD_VERSION,
    PROMOTION_CHECK_NOT_PASSED,
    PROMOTION_CHAMPION_MOVED
};

struct promotion_result {
    enum promotion_refusal refusal;
    struct policy_version policy; /* the one that covers the model; its name may be NULL */
    size_t check;                 /* the first that neither passed nor was waived */
};

/* Points the alias at the run, if the rules allow it. */
bool store_promote(struct store *store, struct arena *arena, const struct promotion *promotion,
                   struct promotion_result *result, struct error *error);

struct alias_removal {
    struct alias_name name;
    const char *actor; /* these two may be NULL */
    const char *reason;
};

bool store_delete_alias(struct store *store, struct arena *arena,
                        const struct alias_removal *removal, enum store_status *status,
                        struct error *error);
