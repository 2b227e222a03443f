/* Policies and their versions. A version is never changed or removed: deleting a policy only leaves
 * it with no current version. */
#pragma once

#include "server/store/store.h"

struct policy_version {
    const char *name;
    int64_t number;
};

struct policy_record {
    struct policy_version version; /* its name is NULL if there is no such policy or version */
    bool is_current;
    int64_t created_at;
    const char *created_by; /* NULL on a server without tokens */
    struct text document;   /* JSON: see core/job/policy.h */
};

struct policy_list {
    struct policy_record *items;
    size_t count;
    bool has_more;
};

/* Finds a version that covers a model of the scope. A number of 0 means the newest such version,
 * whether or not it is current. */
bool store_find_policy(struct store *store, struct arena *arena, const struct model_scope *scope,
                       struct policy_version version, struct policy_record *policy,
                       struct error *error);

/* `*name` is that of the current policy that covers the model, or NULL. */
bool store_find_covering_policy(struct store *store, struct arena *arena, const char *model,
                                const char **name, struct error *error);

/* The current policies that cover a model of the scope, by name, from the first after `after` (or
 * NULL). */
bool store_list_policies(struct store *store, struct arena *arena, const struct model_scope *scope,
                         const char *after, size_t limit, struct policy_list *list,
                         struct error *error);

/* The versions of a policy that cover a model of the scope. The page counts in version numbers. */
bool store_list_policy_versions(struct store *store, struct arena *arena,
                                const struct model_scope *scope, const char *name, struct page page,
                                struct policy_list *list, struct error *error);

struct policy_change {
    const char *name;
    const char *actor;
    /* The newest version, as the caller read it. If that is no longer so, the status is
     * STORE_POLICY_CHANGED, and the caller must read it again and decide again. */
    const struct policy_record *newest;

    /* The next version. A document with NULL data deletes the policy instead. */
    struct text document;
    struct model_scope models;
    const char *const *digests; /* of the uploads that it pins */
    size_t digest_count;
};

/* `policy` is the version that was written or deleted. With the status STORE_POLICY_OVERLAPS it is
 * the other policy, which already covers one of the models. */
bool store_change_policy(struct store *store, struct arena *arena,
                         const struct policy_change *change, struct policy_record *policy,
                         enum store_status *status, struct error *error);
