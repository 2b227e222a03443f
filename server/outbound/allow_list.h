/* The URLs that jobs may make Assay call: those beneath an --allow-url prefix. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

/* Immutable, so threads may share one. It lives in its arena. */
struct allow_list;

/* Each prefix is an http://, https:// or s3:// URL with no user, query or fragment. With no
 * prefixes, nothing is allowed. NULL on failure. */
const struct allow_list *allow_list_create(struct arena *arena, const char *const *prefixes,
                                           size_t count, struct error *error);

/* True if the normalised URL has a prefix's scheme, host and port, and a path at or beneath the
 * prefix's, by whole segments. A NULL list allows nothing. Makes no call. */
bool allow_list_check(const struct allow_list *list, const char *text, struct error *error);

/* A URL may end with this fragment and a list of prefixes, each followed by a comma. Its redirects
 * must then stay beneath those too. A server adds it for a token that is limited to some URLs. */
#define REDIRECT_FENCE "#redirects-beneath="

/* allow_list_check() for a URL that `first_url` was redirected to. */
bool allow_list_check_redirect(const struct allow_list *list, const char *first_url,
                               const char *location, struct error *error);
