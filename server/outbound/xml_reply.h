/* Reads the small XML documents that S3 and STS answer with. */
#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

/* Called as each element ends. `text` is NUL-terminated, and lasts for the call. False means that
 * memory is short. */
typedef bool (*xml_element_visitor)(void *data, const char *parent, const char *name,
                                    struct text text);

bool xml_reply_walk(struct arena *arena, struct text xml, xml_element_visitor visit, void *data,
                    struct error *error);

/* The text of the first element `name` directly inside a `parent`, in the arena. NULL if there is
 * none, the reply is not XML or memory is short. */
const char *xml_reply_find(struct arena *arena, struct text xml, const char *parent,
                           const char *name);
