/* Lists the first few of many names in a message, and counts the rest. Start one zeroed. */
#pragma once

#include "core/base/text.h"

struct name_list {
    size_t count;
    size_t shown;
    char text[400];
};

void name_list_add(struct name_list *list, struct text name);

/* Such as `"a", "b" and 12 more`. Call it once. */
const char *name_list_finish(struct name_list *list);
