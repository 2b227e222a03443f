/* Uploads. Their bytes are kept once, under their SHA-256, however many names they have. */
#pragma once

#include "core/base/context.h"
#include "core/base/digest.h"
#include "server/store/store.h"

/* Who sends or asks for an upload. Zeroed, it sees every upload and the shared names. */
struct upload_owner {
    const char *name;  /* a token's name, or NULL */
    bool is_scoped;    /* it sees only its own uploads, and nobody else sees their names */
    bool is_submitter; /* a name that someone else has shared stays theirs */
};

struct dataset_record {
    const char *digest; /* in hex; NULL: there is no such dataset */
    const char *name;   /* may be NULL */
    int64_t bytes;
    int64_t created_at;
    int64_t number;          /* its sequence number */
    const char *uploaded_by; /* may be NULL */
};

struct dataset_list {
    struct dataset_record *items;
    size_t count;
    bool has_more;
};

/* Either the digest or the name is set. Where several uploads match, it means the newest. */
struct dataset_key {
    const char *digest;
    const char *name;
    struct upload_owner owner;
};

/* Moves the file at `path`, in the temporary folder, into the store. `dataset` gains its time. If
 * `job` is not NULL, retention spares the dataset for as long as that job's run, and it belongs to
 * the job's submitter. */
bool store_add_dataset(struct store *store, const char *path, struct upload_owner owner,
                       struct dataset_record *dataset, const char *job, struct error *error);

bool store_find_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                        struct dataset_record *dataset, struct error *error);

/* `name` may be NULL. */
bool store_list_datasets(struct store *store, struct arena *arena, struct upload_owner owner,
                         const char *name, struct page page, struct dataset_list *list,
                         struct error *error);

/* Opens the bytes, and fails unless they have the digest. A file that passed that check before and
 * has not been written since is trusted, unless `always_checks`. The descriptor is the caller's. */
bool store_open_dataset(struct store *store, const struct context *context, const char *digest,
                        bool always_checks, int *descriptor, struct error *error);

/* By digest, deletes the bytes under all their names; by name, only that upload. Bytes that a
 * queued or running job needs, that a current policy pins, or that a run used which has an alias or
 * was promoted under a policy, are never deleted. */
bool store_delete_dataset(struct store *store, struct arena *arena, struct dataset_key key,
                          enum store_status *status, struct error *error);

/* Deletes the next upload after `dataset` (zeroed at first) that is older than `age`, that no
 * stored job uses and that is not the newest of a name. Gives it in `dataset`, if there is one. */
bool store_expire_dataset(struct store *store, struct arena *arena, int64_t age,
                          struct dataset_record *dataset, struct error *error);

/* Removes the files that a crash or an outage left with no upload. */
bool store_remove_orphan_files(struct store *store, struct error *error);
