#include "server/runtime/memory.h"

#include <unistd.h>

#include "core/base/number.h"
#include "server/runtime/files.h"

/* `limit` is lowered to the number in a control group's file, if it holds one. */
static void apply_memory_limit(struct arena *arena, const char *path, double *limit)
{
    struct text text;
    struct error ignored;
    double number;
    if (path && file_read_small(arena, path, &text, &ignored) &&
        number_scan(text.data, text.data + text.size, '.', &number) && number < *limit) {
        *limit = number;
    }
}

int64_t memory_usable(struct arena *arena)
{
    double limit = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    apply_memory_limit(arena, "/sys/fs/cgroup/memory.max", &limit);
    apply_memory_limit(arena, "/sys/fs/cgroup/memory/memory.limit_in_bytes", &limit);
    /* Outside a container, such as under systemd, the process's group is not the root. */
    struct text groups;
    struct error ignored;
    if (file_read_small(arena, "/proc/self/cgroup", &groups, &ignored) &&
        text_starts_with(groups, "0::")) {
        const char *group = groups.data + strlen("0::");
        apply_memory_limit(
            arena,
            arena_printf(arena, "/sys/fs/cgroup%.*s/memory.max", (int)strcspn(group, "\n"), group),
            &limit);
    }
    return (int64_t)limit;
}
