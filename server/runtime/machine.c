#include "server/runtime/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define GROUPS "/sys/fs/cgroup"

/* Leaves the line empty if the file has none that starts with `prefix`. */
static void read_line(const char *path, const char *prefix, char line[PATH_MAX])
{
    FILE *file = fopen(path, "re");
    bool is_found = false;
    while (file && !is_found && fgets(line, PATH_MAX, file)) {
        is_found = strncmp(line, prefix, strlen(prefix)) == 0;
    }
    line[is_found ? strcspn(line, "\n") : 0] = '\0';
    if (file) {
        fclose(file);
    }
}

/* A file holds a number, or a quota and its period. "max", -1 and a missing file mean no limit. */
static double read_limit(const char *path)
{
    char line[PATH_MAX];
    char *end;
    read_line(path, "", line);
    const long long amount = strtoll(line, &end, 10);
    const long long period = strtoll(end, NULL, 10);
    return amount > 0 ? (double)amount / (double)(period > 0 ? period : 1) : INFINITY;
}

/* The tightest limit in a file of version 2 control groups, from this process's up to the root. */
static double group_limit(const char *name)
{
    char line[PATH_MAX];
    read_line("/proc/self/cgroup", "0::", line);
    char *group = line[0] ? line + strlen("0::") : line;
    double limit = INFINITY;
    for (char *end = strchr(group, '\0'); end; end = strrchr(group, '/')) {
        char path[2 * PATH_MAX];
        *end = '\0';
        snprintf(path, sizeof path, GROUPS "%s/%s", group, name);
        limit = fmin(limit, read_limit(path));
    }
    return limit;
}

int64_t machine_memory(void)
{
    const double installed = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    const double version_1 = read_limit(GROUPS "/memory/memory.limit_in_bytes");
    return (int64_t)fmin(installed, fmin(group_limit("memory.max"), version_1));
}

/* fmin() passes over the NaN that comes of version 1's files being missing. */
size_t machine_core_count(void)
{
    cpu_set_t cores;
    const int allowed = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
    const double version_1 =
        read_limit(GROUPS "/cpu/cpu.cfs_quota_us") / read_limit(GROUPS "/cpu/cpu.cfs_period_us");
    return (size_t)ceil(fmin(allowed, fmin(group_limit("cpu.max"), version_1)));
}
