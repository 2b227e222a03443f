/* Who makes a request, and which models and refs they may use. */
#pragma once

#include "server/outbound/allow_list.h"
#include "server/store/datasets.h"

/* Each role may do all that the earlier ones may. */
enum token_role {
    ROLE_READER,
    ROLE_SUBMITTER,
    ROLE_APPROVER,
    ROLE_ADMIN,
    TOKEN_ROLE_COUNT
};

extern const char *const token_role_names[TOKEN_ROLE_COUNT];

/* The file: and URL prefixes of a token's `refs`. */
struct ref_scope {
    const char *const *prefixes;
    size_t count;
    const struct allow_list *urls;
};

struct identity {
    const char *name; /* NULL on a server that has no tokens */
    enum token_role role;
    const struct model_scope *models; /* NULL: every model, and jobs that have none */
    const struct ref_scope *refs;     /* NULL: every ref that the server allows */
};

/* `model` may be NULL, for a job that has none. It may also be a pattern, and then every name that
 * the pattern covers must be in the scope. */
bool identity_has_model(const struct identity *identity, const char *model);

/* True if the pattern covers any model in the scope. */
bool identity_shares_models(const struct identity *identity, const char *pattern);

static inline struct upload_owner identity_upload_owner(const struct identity *identity)
{
    return (struct upload_owner){identity->name, identity->models != NULL,
                                 identity->role == ROLE_SUBMITTER};
}

/* NULL on failure. */
const struct ref_scope *ref_scope_create(struct arena *arena, const char *const *prefixes,
                                         size_t count, struct error *error);

/* Gives the ref to store for a file: ref or a URL that the scope allows, or NULL in `*confined` if
 * it does not. The stored ref cannot leave the scope later either, by a link or a redirect. False
 * when memory is short. */
bool ref_scope_confine(const struct ref_scope *scope, struct arena *arena, int data_root,
                       const char *ref, const char **confined);
