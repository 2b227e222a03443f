#include "core/input/upload_ref.h"

#include "core/input/stored_bytes.h"

bool upload_ref_of_file(const struct context *context, int descriptor, struct upload_ref *ref,
                        struct error *error)
{
    struct digest digest;
    if (!stored_bytes_digest(context, (struct stored_bytes){.descriptor = descriptor}, &digest,
                             error)) {
        return false;
    }
    *ref = (struct upload_ref){UPLOAD_SCHEME};
    digest_to_hex(&digest, ref->text + strlen(UPLOAD_SCHEME));
    return true;
}
