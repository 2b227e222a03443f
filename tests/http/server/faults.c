/* Preloaded into the server by test_faults.py, which steers it through a shared file. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct plan {
    _Atomic int64_t countdown;    /* the allocation that brings it to 0 fails */
    _Atomic int64_t refused_size; /* every malloc() of this size fails */
    _Atomic int64_t disk_is_full;
};

static struct plan *plan;

__attribute__((constructor)) static void map_plan(void)
{
    const char *path = getenv("FAULT_PLAN");
    const int file = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    void *mapped = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    plan = mapped == MAP_FAILED ? NULL : mapped;
}

/* Declares `next`, the function that this library's stands in front of. */
#define FIND_NEXT(name)                                                                            \
    static __typeof__(name) *next;                                                                 \
    if (!next) {                                                                                   \
        *(void **)&next = dlsym(RTLD_NEXT, #name);                                                 \
    }

static bool fails_with(bool fails, int cause)
{
    errno = fails ? cause : errno;
    return fails;
}

/* When some of their own allocations fail, libarchive 3.6 crashes and GnuTLS 3.7 leaks a handle.
 * The server meets the first as it does any crash, so both are spared here. */
static bool is_spared(const void *caller)
{
    Dl_info found;
    return dladdr(caller, &found) &&
           (strstr(found.dli_fname, "libarchive") || strstr(found.dli_fname, "libgnutls"));
}

static bool allocation_fails(const void *caller)
{
    const bool is_due = plan && plan->countdown > 0 && atomic_fetch_sub(&plan->countdown, 1) == 1;
    return fails_with(is_due && !is_spared(caller), ENOMEM);
}

static bool write_fails(int descriptor)
{
    struct stat status;
    return fails_with(plan && plan->disk_is_full && descriptor != STDERR_FILENO &&
                          fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode),
                      ENOSPC);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved. */
void *malloc(size_t size)
{
    FIND_NEXT(malloc)
    const bool is_refused = plan && size > 0 && (int64_t)size == plan->refused_size;
    return fails_with(is_refused, ENOMEM) || allocation_fails(__builtin_return_address(0))
               ? NULL
               : next(size);
}

void *calloc(size_t count, size_t size)
{
    FIND_NEXT(calloc)
    return allocation_fails(__builtin_return_address(0)) ? NULL : next(count, size);
}

void *realloc(void *block, size_t size)
{
    FIND_NEXT(realloc)
    return allocation_fails(__builtin_return_address(0)) ? NULL : next(block, size);
}

ssize_t write(int descriptor, const void *bytes, size_t size)
{
    FIND_NEXT(write)
    return write_fails(descriptor) ? -1 : next(descriptor, bytes, size);
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t size, off64_t offset)
{
    FIND_NEXT(pwrite64)
    return write_fails(descriptor) ? -1 : next(descriptor, bytes, size, offset);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
