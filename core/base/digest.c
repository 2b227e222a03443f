#include "core/base/digest.h"

#include <gnutls/crypto.h>

struct hasher *hasher_start(void)
{
    gnutls_hash_hd_t handle;
    return gnutls_hash_init(&handle, GNUTLS_DIG_SHA256) == 0 ? (struct hasher *)handle : NULL;
}

void hasher_add(struct hasher *hasher, const void *bytes, size_t size)
{
    gnutls_hash((gnutls_hash_hd_t)hasher, bytes, size);
}

void hasher_finish(struct hasher *hasher, struct digest *digest)
{
    gnutls_hash_deinit((gnutls_hash_hd_t)hasher, digest ? digest->bytes : NULL);
}

bool digest_of(const void *bytes, size_t size, struct digest *digest)
{
    return gnutls_hash_fast(GNUTLS_DIG_SHA256, bytes, size, digest->bytes) == 0;
}

void digest_to_hex(const struct digest *digest, char hex[DIGEST_HEX_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < DIGEST_BYTES; i++) {
        hex[2 * i] = digits[digest->bytes[i] >> 4];
        hex[2 * i + 1] = digits[digest->bytes[i] & 15];
    }
    hex[DIGEST_HEX_SIZE - 1] = '\0';
}
