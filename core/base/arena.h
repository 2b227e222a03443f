/* An arena allocator with a byte budget: all its memory is freed together. Every function is safe
 * to call from several threads at once. A block of 256 KiB or more has its own mapping, so its
 * pages cost nothing until touched and it grows without copying. Under ASan each allocation is its
 * own heap block. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

struct arena;

/* A limit shared by several arenas, such as all of a server's jobs. */
struct memory_budget {
    size_t limit;
    atomic_size_t used;
    atomic_size_t refusals; /* allocations that did not fit */
};

/* `shared` may be NULL. Returns NULL when memory is short, as every allocating function does. */
struct arena *arena_create(size_t limit, struct memory_budget *shared);

/* An arena on its parent's budget. It dies with the parent, or sooner by arena_destroy(). */
struct arena *arena_scratch(struct arena *parent);

/* Accepts NULL. */
void arena_destroy(struct arena *arena);

/* Zeroed and aligned to 16 bytes. A count of 0 still gives a pointer. */
void *arena_alloc(struct arena *arena, size_t count, size_t size);
#define ARENA_NEW(arena, type, count) ((type *)arena_alloc((arena), (count), sizeof(type)))

/* Resizes a block of this arena (or NULL with size 0). Added bytes are zero. On failure the old
 * block stands. */
void *arena_resize(struct arena *arena, void *memory, size_t old_bytes, size_t new_bytes);

/* Gives back one allocation (or NULL) early, for a container that outgrew it. */
void arena_release(struct arena *arena, void *memory, size_t bytes);

/* Makes `*items` hold at least `needed` elements, growing geometrically. */
bool arena_grow(struct arena *arena, void *items, size_t *capacity, size_t needed, size_t size);
#define ARRAY_RESERVE(arena, items, capacity, needed)                                              \
    (((items) && (needed) <= (capacity)) ||                                                        \
     arena_grow((arena), &(items), &(capacity), (needed), sizeof *(items)))

/* Calls release(object) when the arena dies, newest first; at once if it returns false. */
bool arena_defer(struct arena *arena, void (*release)(void *object), void *object);

char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Bytes held by the arena's root and all its scratch arenas. */
size_t arena_used(const struct arena *arena);

/* Counts memory that is held elsewhere, as by a library, against the budget until the arena dies.
 */
bool arena_charge(struct arena *arena, size_t bytes);

/* For tests: lets `count` more allocations succeed under this root, then fails exactly one. */
void arena_fail_after(struct arena *arena, size_t count);
bool arena_has_failed(const struct arena *arena);
