#include "server/outbound/webhook.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <stdio.h>
#include <time.h>

#include "core/base/digest.h"

enum {
    SECRET_MIN_BYTES = 24,
    TIMEOUT_SECONDS = 15,
    HEADER_SIZE = 256
};

bool webhook_secret_parse(struct text text, struct webhook_secret *secret, struct error *error)
{
    text = text_trim(text);
    size_t skipped = text_starts_with(text, "whsec_") ? strlen("whsec_") : 0;
    gnutls_datum_t encoded = {(unsigned char *)text.data + skipped,
                              (unsigned)(text.size - skipped)};
    gnutls_datum_t decoded = {0};
    bool decodes = gnutls_base64_decode2(&encoded, &decoded) == GNUTLS_E_SUCCESS;
    bool fits = decodes && decoded.size >= SECRET_MIN_BYTES && decoded.size <= sizeof secret->bytes;
    if (fits) {
        memcpy(secret->bytes, decoded.data, decoded.size);
        secret->size = decoded.size;
    }
    if (decodes) {
        gnutls_free(decoded.data);
    }
    return fits || FAIL(error, "expected whsec_ and the base64 of 24 to 64 bytes; "
                               "`echo whsec_$(openssl rand -base64 32)` makes such a secret");
}

/* The signed text is "ID.TIMESTAMP.BODY". */
static bool sign(const struct webhook *webhook, long long timestamp, char header[HEADER_SIZE])
{
    char start[HEADER_SIZE];
    snprintf(start, sizeof start, "%s.%lld.", webhook->id, timestamp);
    gnutls_hmac_hd_t mac;
    if (gnutls_hmac_init(&mac, GNUTLS_MAC_SHA256, webhook->secret->bytes, webhook->secret->size)) {
        return false;
    }
    bool hashed = gnutls_hmac(mac, start, strlen(start)) == GNUTLS_E_SUCCESS &&
                  gnutls_hmac(mac, webhook->body.data, webhook->body.size) == GNUTLS_E_SUCCESS;
    struct digest digest;
    gnutls_hmac_deinit(mac, digest.bytes);
    gnutls_datum_t encoded;
    if (!hashed || gnutls_base64_encode2(&(gnutls_datum_t){digest.bytes, DIGEST_BYTES}, &encoded)) {
        return false;
    }
    snprintf(header, HEADER_SIZE, "webhook-signature: v1,%.*s", (int)encoded.size,
             (const char *)encoded.data);
    gnutls_free(encoded.data);
    return true;
}

bool webhook_deliver(struct caller *caller, const struct webhook *webhook, struct error *error)
{
    long long now = time(NULL);
    char id[HEADER_SIZE];
    char timestamp[HEADER_SIZE];
    char signature[HEADER_SIZE];
    snprintf(id, sizeof id, "webhook-id: %s", webhook->id);
    snprintf(timestamp, sizeof timestamp, "webhook-timestamp: %lld", now);
    if (!sign(webhook, now, signature)) {
        return FAIL_MEMORY(error);
    }
    const char *headers[] = {"Content-Type: application/json", id, timestamp, signature, NULL};
    struct call call = {.url = webhook->url,
                        .trusted = true,
                        .headers = headers,
                        .body = webhook->body,
                        .timeout_seconds = TIMEOUT_SECONDS,
                        .cancelled = webhook->cancelled};
    struct call_reply reply;
    return call_succeeds(caller, &call, &reply, error);
}
