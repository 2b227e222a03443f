#include "core/input/upload_ref.h"

#include "core/input/origin.h"

bool upload_ref_of_file(const struct context *context, int descriptor, struct upload_ref *ref,
                        struct error *error)
{
    struct digest digest;
    if (!origin_digest(context, (struct origin){.descriptor = descriptor}, &digest, error)) {
        return false;
    }
    *ref = (struct upload_ref){UPLOAD_SCHEME};
    digest_to_hex(&digest, ref->text + strlen(UPLOAD_SCHEME));
    return true;
}
