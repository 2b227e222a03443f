/* One open-addressed table of the truth's ids, which all threads fill and then all probe. Its slots
 * and the ids behind them are far apart in memory, so each batch asks for them ahead of use. */
#include "core/loaders/tables/join.h"

#include <sys/param.h>

#include "core/base/hash.h"

enum {
    TASK_ROWS = 1 << 14,
    AHEAD = 32
};

struct join {
    const struct join_side *truth;
    const struct join_side *predictions;
    _Atomic uint64_t *slots; /* 0, or 32 bits of the hash above the row plus one */
    size_t mask;
    _Atomic uint32_t *partners; /* by truth row: the prediction's row plus one */
    atomic_bool differs;
};

static bool blame(const struct join_side *side, size_t row, struct error *error)
{
    return table_blame_cell(&(struct column){.name = side->column, .places = &side->part->places},
                            row, error);
}

static bool refuse_repeat(const struct join_side *side, size_t row, struct error *error)
{
    error_set(error, ERROR_INPUT, "the id \"%.*s\" is repeated; a join needs each id once",
              TEXT_ARGS(side->ids[row]));
    return blame(side, row, error);
}

static bool compare_ids(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    (void)error;
    struct join *join = data;
    for (size_t row = range.first; row < range.end && !join->differs; row++) {
        if (!text_equal(join->truth->ids[row], join->predictions->ids[row])) {
            join->differs = true;
        }
    }
    return true;
}

/* Hashes up to AHEAD ids from `first`, and returns how many. */
static size_t hash_ahead(const struct join *join, const struct text *ids, size_t first, size_t end,
                         uint64_t hashes[AHEAD])
{
    size_t count = MIN(end - first, AHEAD);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = hash_text(ids[first + i], 0);
        __builtin_prefetch(&join->slots[hashes[i] & join->mask]);
    }
    return count;
}

/* From `at`, the first slot that is empty or has this hash. */
static uint64_t next_candidate(const struct join *join, uint64_t hash, size_t *at)
{
    for (;; ++*at) {
        uint64_t slot = atomic_load_explicit(&join->slots[*at & join->mask], memory_order_relaxed);
        if (!slot || slot >> 32 == hash >> 32) {
            return slot;
        }
    }
}

static bool insert(const struct join *join, size_t row, uint64_t hash, struct error *error)
{
    const struct text *ids = join->truth->ids;
    if (!ids[row].size) {
        error_set(error, ERROR_INPUT, "the id is empty");
        return blame(join->truth, row, error);
    }
    for (size_t at = hash;;) {
        uint64_t slot = next_candidate(join, hash, &at);
        if (slot) {
            if (text_equal(ids[(uint32_t)slot - 1], ids[row])) {
                return refuse_repeat(join->truth, row, error);
            }
            at++;
        } else if (atomic_compare_exchange_strong(&join->slots[at & join->mask], &slot,
                                                  hash >> 32 << 32 | (row + 1))) {
            return true;
        }
    }
}

static bool index_truth(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    const struct join *join = data;
    for (size_t first = range.first; first < range.end; first += AHEAD) {
        uint64_t hashes[AHEAD];
        size_t count = hash_ahead(join, join->truth->ids, first, range.end, hashes);
        for (size_t i = 0; i < count; i++) {
            if (!insert(join, first + i, hashes[i], error)) {
                return false;
            }
        }
    }
    return true;
}

static bool find_partner(const struct join *join, size_t row, uint64_t hash, struct error *error)
{
    struct text id = join->predictions->ids[row];
    uint64_t slot;
    for (size_t at = hash; (slot = next_candidate(join, hash, &at)); at++) {
        uint32_t truth_row = (uint32_t)slot - 1;
        if (text_equal(join->truth->ids[truth_row], id)) {
            return !atomic_exchange(&join->partners[truth_row], (uint32_t)row + 1) ||
                   refuse_repeat(join->predictions, row, error);
        }
    }
    error_set(error, ERROR_INPUT, "the id \"%.*s\" is not in the truth", TEXT_ARGS(id));
    return blame(join->predictions, row, error);
}

static void fetch_candidates(const struct join *join, const uint64_t *hashes, size_t count)
{
    uint32_t rows[AHEAD];
    for (size_t i = 0; i < count; i++) {
        uint32_t found = (uint32_t)next_candidate(join, hashes[i], &(size_t){hashes[i]});
        rows[i] = found ? found - 1 : 0;
        __builtin_prefetch(&join->truth->ids[rows[i]]);
        __builtin_prefetch(&join->partners[rows[i]]);
    }
    for (size_t i = 0; i < count && join->truth->part->row_count; i++) {
        __builtin_prefetch(join->truth->ids[rows[i]].data);
    }
}

static bool probe(void *data, struct index_range range, size_t thread, struct error *error)
{
    (void)thread;
    const struct join *join = data;
    for (size_t first = range.first; first < range.end; first += AHEAD) {
        uint64_t hashes[AHEAD];
        size_t count = hash_ahead(join, join->predictions->ids, first, range.end, hashes);
        fetch_candidates(join, hashes, count);
        for (size_t i = 0; i < count; i++) {
            if (!find_partner(join, first + i, hashes[i], error)) {
                return false;
            }
        }
    }
    return true;
}

static bool index_and_probe(const struct context *context, struct join *join, struct error *error)
{
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    size_t slot_count = 16;
    while (slot_count < join->truth->part->row_count * 3 / 2) {
        slot_count *= 2;
    }
    join->mask = slot_count - 1;
    join->slots = arena_alloc(scratch.arena, slot_count, sizeof *join->slots);
    bool joined =
        (join->slots || FAIL_MEMORY(error)) &&
        parallel_for_ranges(context, join->truth->part->row_count, TASK_ROWS, index_truth, join,
                            error) &&
        (!join->differs || parallel_for_ranges(context, join->predictions->part->row_count,
                                               TASK_ROWS, probe, join, error));
    arena_destroy(scratch.arena);
    return joined;
}

bool join_by_id(const struct context *context, const struct join_side *truth,
                const struct join_side *predictions, bool trusts_order, const uint32_t **rows,
                struct error *error)
{
    size_t count = truth->part->row_count;
    struct join join = {truth, predictions, .differs = count != predictions->part->row_count};
    *rows = NULL;
    if (!parallel_for_ranges(context, truth->part->row_count, TASK_ROWS, compare_ids, &join,
                             error)) {
        return false;
    }
    if (!join.differs && trusts_order) {
        return true;
    }
    uint32_t *partners = ARENA_NEW(context->arena, uint32_t, join.differs ? count : 0);
    if (!partners) {
        return FAIL_MEMORY(error);
    }
    join.partners = (_Atomic uint32_t *)partners;
    if (!index_and_probe(context, &join, error)) {
        /* Which thread meets a repeat first is chance: one thread alone finds the first fault. */
        struct context alone = *context;
        alone.executor = NULL;
        memset(partners, 0, join.differs ? count * sizeof *partners : 0);
        return error->kind == ERROR_INPUT && index_and_probe(&alone, &join, error);
    }
    for (size_t row = 0; join.differs && row < count; row++) {
        partners[row]--;
    }
    *rows = join.differs ? partners : NULL;
    return true;
}
