#include "server/outbound/webhook.h"

#include <gnutls/crypto.h>
#include <gnutls/gnutls.h>
#include <math.h>
#include <time.h>

#include "core/base/buffer.h"
#include "core/base/digest.h"

enum {
    SECRET_MIN_BYTES = 24,
    TIMEOUT_SECONDS = 15,
    LONGEST_DELAY_SECONDS = 24 * 3600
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

/* The signed text is "ID.TIMESTAMP.BODY". NULL when memory is short. */
static const char *signature_header(struct arena *arena, const struct webhook *webhook,
                                    long long timestamp)
{
    struct buffer text = {.arena = arena};
    buffer_printf(&text, "%s.%lld.", webhook->id, timestamp);
    buffer_append(&text, webhook->body);
    char mac[DIGEST_BYTES];
    if (text.failed || gnutls_hmac_fast(GNUTLS_MAC_SHA256, webhook->secret->bytes,
                                        webhook->secret->size, text.data, text.size, mac) != 0) {
        return NULL;
    }
    struct buffer header = {.arena = arena};
    buffer_puts(&header, "webhook-signature: v1,");
    buffer_base64(&header, (struct text){mac, sizeof mac});
    return header.failed ? NULL : header.data;
}

bool webhook_deliver(struct http_session *http, const struct webhook *webhook, struct error *error)
{
    struct arena *arena = arena_create(SIZE_MAX, NULL);
    if (!arena) {
        return FAIL_MEMORY(error);
    }
    long long now = time(NULL);
    const char *id = arena_printf(arena, "webhook-id: %s", webhook->id);
    const char *timestamp = arena_printf(arena, "webhook-timestamp: %lld", now);
    const char *signature = signature_header(arena, webhook, now);
    const char *headers[] = {"Content-Type: application/json", id, timestamp, signature, NULL};
    struct call call = {.url = webhook->url,
                        .trusted = true,
                        .headers = headers,
                        .body = webhook->body,
                        .timeout_seconds = TIMEOUT_SECONDS,
                        .cancelled = webhook->cancelled};
    struct call_reply reply = {0};
    bool delivered = id && timestamp && signature ? call_succeeds(http, &call, &reply, error)
                                                  : FAIL_MEMORY(error);
    if (webhook->refusal) {
        *webhook->refusal = (struct webhook_refusal){
            reply.status == 410, fmin(reply.retry_after_seconds, LONGEST_DELAY_SECONDS)};
    }
    arena_destroy(arena);
    return delivered;
}
