/* SHA-256. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum {
    DIGEST_BYTES = 32,
    DIGEST_HEX_SIZE = 2 * DIGEST_BYTES + 1
};

struct digest {
    unsigned char bytes[DIGEST_BYTES];
};

struct hasher;

/* NULL when memory is short. Every hasher must be finished; `digest` may then be NULL. */
struct hasher *hasher_start(void);
void hasher_add(struct hasher *hasher, const void *bytes, size_t size);
void hasher_finish(struct hasher *hasher, struct digest *digest);

bool digest_of(const void *bytes, size_t size, struct digest *digest);
void digest_to_hex(const struct digest *digest, char hex[DIGEST_HEX_SIZE]);
