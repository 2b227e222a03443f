#include "core/base/arena.h"

#include <pthread.h>
#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#if defined(__SANITIZE_ADDRESS__)
#define ON_HEAP_ONLY 1
#elif defined(__has_feature)
#define ON_HEAP_ONLY __has_feature(address_sanitizer)
#else
#define ON_HEAP_ONLY 0
#endif

/* ThreadSanitizer does not see mremap, and would blame the pages' next user. */
#if defined(__SANITIZE_THREAD__)
#define CAN_REMAP 0
#else
#define CAN_REMAP 1
#endif

enum {
    ALIGNMENT = 16,
    SMALL_BYTES = 2 << 10, /* up to here, allocations are cut from a slab */
    FIRST_SLAB_BYTES = 4 << 10,
    LAST_SLAB_BYTES = 64 << 10,
    MAPPED_BYTES = 256 << 10,
    HUGE_PAGE_BYTES = 2 << 20
};

/* Stands before each slab and each allocation that is not small. */
struct arena_block {
    alignas(ALIGNMENT) struct arena_block *next;
    struct arena_block **link; /* the pointer that leads here */
    size_t charged;
    size_t mapped; /* 0 for a heap block */
    char to_cache_line[32];
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *object);
    void *object;
};

struct arena {
    pthread_mutex_t mutex;
    struct arena *root;
    struct arena *parent;
    struct arena *children;
    struct arena *next;
    struct arena **link;
    struct arena_block *blocks;
    struct arena_cleanup *deferred;
    char *slab;
    size_t slab_left;
    size_t slab_bytes;
    atomic_size_t charged_elsewhere;

    /* Of the root only. */
    struct memory_budget own;
    struct memory_budget *shared;
    atomic_llong until_failure; /* 0: none is planned; negative: it has happened */
};

static bool budget_take(struct memory_budget *budget, size_t bytes)
{
    size_t used = atomic_load(&budget->used);
    do {
        if (bytes > budget->limit || used > budget->limit - bytes) {
            atomic_fetch_add(&budget->refusals, 1);
            return false;
        }
    } while (!atomic_compare_exchange_weak(&budget->used, &used, used + bytes));
    return true;
}

static bool charge(struct arena *arena, size_t bytes)
{
    struct arena *root = arena->root;
    if (!budget_take(&root->own, bytes)) {
        return false;
    }
    if (root->shared && !budget_take(root->shared, bytes)) {
        atomic_fetch_sub(&root->own.used, bytes);
        return false;
    }
    return true;
}

static void refund(struct arena *arena, size_t bytes)
{
    atomic_fetch_sub(&arena->root->own.used, bytes);
    if (arena->root->shared) {
        atomic_fetch_sub(&arena->root->shared->used, bytes);
    }
}

static bool planned_failure(struct arena *arena)
{
    atomic_llong *countdown = &arena->root->until_failure;
    if (atomic_load_explicit(countdown, memory_order_relaxed) <= 0 ||
        atomic_fetch_sub(countdown, 1) != 1) {
        return false;
    }
    atomic_store(countdown, -1);
    return true;
}

static void link_block(struct arena *arena, struct arena_block *block)
{
    block->next = arena->blocks;
    block->link = &arena->blocks;
    if (block->next) {
        block->next->link = &block->next;
    }
    arena->blocks = block;
}

static void unlink_block(struct arena_block *block)
{
    *block->link = block->next;
    if (block->next) {
        block->next->link = block->link;
    }
}

/* The kernel aligns a mapping of whole huge pages, so that none of it is left to small ones. */
static size_t mapping_size(size_t bytes)
{
    return bytes < HUGE_PAGE_BYTES / 2 ? bytes
                                       : (bytes + HUGE_PAGE_BYTES - 1) & -(size_t)HUGE_PAGE_BYTES;
}

/* Faulting in small pages costs more than most of our passes over them. */
static void prefer_huge_pages(struct arena_block *block, size_t mapped)
{
    if (mapped >= HUGE_PAGE_BYTES) {
        madvise(block, mapped, MADV_HUGEPAGE);
    }
}

static struct arena_block *map_block(size_t bytes)
{
    bytes = mapping_size(bytes);
    struct arena_block *block = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (block == MAP_FAILED) {
        return NULL;
    }
    prefer_huge_pages(block, bytes); /* before the first write, which settles its page's size */
    block->mapped = bytes;
    return block;
}

static void free_block(struct arena *arena, struct arena_block *block)
{
    refund(arena, block->charged);
    if (block->mapped) {
        munmap(block, block->mapped);
    } else {
        free(block);
    }
}

static bool is_small(size_t bytes)
{
    return !ON_HEAP_ONLY && bytes <= SMALL_BYTES;
}

static bool is_mapped(size_t bytes)
{
    return !ON_HEAP_ONLY && bytes >= MAPPED_BYTES;
}

static struct arena_block *create_block(struct arena *arena, size_t bytes)
{
    size_t total = sizeof(struct arena_block) + bytes;
    if (!charge(arena, total)) {
        return NULL;
    }
    struct arena_block *block = is_mapped(bytes) ? map_block(total) : calloc(1, total);
    if (!block) {
        refund(arena, total);
        return NULL;
    }
    block->charged = total;
    return block;
}

/* Only the linking is under the mutex: a huge page's first fault can take milliseconds. */
static void *adopt_block(struct arena *arena, struct arena_block *block)
{
    if (!block) {
        return NULL;
    }
    pthread_mutex_lock(&arena->mutex);
    link_block(arena, block);
    pthread_mutex_unlock(&arena->mutex);
    return block + 1;
}

/* The caller holds the mutex. */
static void *cut_from_slab(struct arena *arena, size_t bytes)
{
    bytes = bytes ? (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1) : ALIGNMENT;
    if (bytes > arena->slab_left) {
        struct arena_block *block = create_block(arena, arena->slab_bytes);
        if (!block) {
            return NULL;
        }
        link_block(arena, block);
        arena->slab = (char *)(block + 1);
        arena->slab_left = arena->slab_bytes;
        if (arena->slab_bytes < LAST_SLAB_BYTES) {
            arena->slab_bytes *= 2;
        }
    }
    arena->slab += bytes;
    arena->slab_left -= bytes;
    return arena->slab - bytes;
}

struct arena *arena_create(size_t limit, struct memory_budget *shared)
{
    struct arena *arena = calloc(1, sizeof *arena);
    if (arena) {
        pthread_mutex_init(&arena->mutex, NULL);
        arena->root = arena;
        arena->slab_bytes = FIRST_SLAB_BYTES;
        arena->own.limit = limit;
        arena->shared = shared;
    }
    return arena;
}

struct arena *arena_scratch(struct arena *parent)
{
    struct arena *arena = planned_failure(parent) ? NULL : arena_create(0, NULL);
    if (!arena) {
        return NULL;
    }
    arena->root = parent->root;
    arena->parent = parent;
    pthread_mutex_lock(&parent->mutex);
    arena->next = parent->children;
    arena->link = &parent->children;
    if (arena->next) {
        arena->next->link = &arena->next;
    }
    parent->children = arena;
    pthread_mutex_unlock(&parent->mutex);
    return arena;
}

static void free_arena(struct arena *arena)
{
    for (struct arena *child = arena->children, *next; child; child = next) {
        next = child->next;
        free_arena(child);
    }
    for (struct arena_cleanup *deferred = arena->deferred; deferred; deferred = deferred->next) {
        deferred->release(deferred->object);
    }
    for (struct arena_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free_block(arena, block);
    }
    refund(arena, arena->charged_elsewhere);
    pthread_mutex_destroy(&arena->mutex);
    free(arena);
}

static void leave_parent(struct arena *arena)
{
    if (arena->parent) {
        pthread_mutex_lock(&arena->parent->mutex);
        *arena->link = arena->next;
        if (arena->next) {
            arena->next->link = arena->link;
        }
        pthread_mutex_unlock(&arena->parent->mutex);
        arena->parent = NULL;
    }
}

void arena_destroy(struct arena *arena)
{
    if (arena) {
        leave_parent(arena);
        free_arena(arena);
    }
}

bool arena_charge(struct arena *arena, size_t bytes)
{
    if (planned_failure(arena) || !charge(arena, bytes)) {
        return false;
    }
    arena->charged_elsewhere += bytes;
    return true;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX ||
        planned_failure(arena)) {
        return NULL;
    }
    if (!is_small(bytes)) {
        return adopt_block(arena, create_block(arena, bytes));
    }
    pthread_mutex_lock(&arena->mutex);
    void *memory = cut_from_slab(arena, bytes);
    pthread_mutex_unlock(&arena->mutex);
    return memory;
}

static void *extend_mapping(struct arena *arena, struct arena_block *block, size_t new_bytes)
{
    size_t total = sizeof *block + new_bytes;
    size_t added = total - block->charged;
    if (planned_failure(arena) || !charge(arena, added)) {
        return NULL;
    }
    pthread_mutex_lock(&arena->mutex);
    unlink_block(block);
    pthread_mutex_unlock(&arena->mutex);
    struct arena_block *moved = mremap(block, block->mapped, mapping_size(total), MREMAP_MAYMOVE);
    if (moved == MAP_FAILED) {
        refund(arena, added);
        adopt_block(arena, block);
        return NULL;
    }
    moved->mapped = mapping_size(total);
    moved->charged = total;
    prefer_huge_pages(moved, moved->mapped);
    return adopt_block(arena, moved);
}

void arena_release(struct arena *arena, void *memory, size_t bytes)
{
    if (memory && !is_small(bytes)) {
        struct arena_block *block = (struct arena_block *)memory - 1;
        pthread_mutex_lock(&arena->mutex);
        unlink_block(block);
        pthread_mutex_unlock(&arena->mutex);
        free_block(arena, block);
    }
}

void *arena_resize(struct arena *arena, void *memory, size_t old_bytes, size_t new_bytes)
{
    if (CAN_REMAP && memory && is_mapped(old_bytes) && new_bytes >= old_bytes &&
        new_bytes <= PTRDIFF_MAX) {
        return extend_mapping(arena, (struct arena_block *)memory - 1, new_bytes);
    }
    void *resized = arena_alloc(arena, new_bytes, 1);
    if (!resized || !memory) {
        return resized;
    }
    memcpy(resized, memory, MIN(old_bytes, new_bytes));
    arena_release(arena, memory, old_bytes);
    return resized;
}

bool arena_grow(struct arena *arena, void *items, size_t *capacity, size_t needed, size_t size)
{
    size_t grown = *capacity + *capacity / 2 + 8;
    grown = MAX(grown, needed);
    void *memory;
    memcpy(&memory, items, sizeof memory);
    if (memory && needed <= *capacity) {
        return true;
    }
    memory = grown > PTRDIFF_MAX / size
                 ? NULL
                 : arena_resize(arena, memory, *capacity * size, grown * size);
    if (!memory) {
        return false;
    }
    memcpy(items, &memory, sizeof memory);
    *capacity = grown;
    return true;
}

bool arena_defer(struct arena *arena, void (*release)(void *object), void *object)
{
    struct arena_cleanup *deferred = ARENA_NEW(arena, struct arena_cleanup, 1);
    if (!deferred) {
        release(object);
        return false;
    }
    pthread_mutex_lock(&arena->mutex);
    *deferred = (struct arena_cleanup){arena->deferred, release, object};
    arena->deferred = deferred;
    pthread_mutex_unlock(&arena->mutex);
    return true;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *string = length < 0 ? NULL : arena_alloc(arena, (size_t)length + 1, 1);
    if (string) {
        va_start(arguments, format);
        vsnprintf(string, (size_t)length + 1, format, arguments);
        va_end(arguments);
    }
    return string;
}

size_t arena_used(const struct arena *arena)
{
    return atomic_load(&arena->root->own.used);
}

void arena_fail_after(struct arena *arena, size_t count)
{
    atomic_store(&arena->root->until_failure, (long long)count + 1);
}

bool arena_has_failed(const struct arena *arena)
{
    return atomic_load(&arena->root->until_failure) < 0;
}
