#include "server/inference/matching.h"

#include <stdlib.h>

/* A file, or a unit's name for one. */
struct image_entry {
    struct text path;
    uint32_t unit; /* INTERN_NONE for a file */
    bool is_paired;
    struct text segment; /* the one being compared */
    struct text rest;    /* what comes before it */
};

struct image_pairing {
    const struct context *context;
    struct image_matching *matching;
    struct arena *scratch;
    struct intern stems; /* of the units */
    struct image_entry *entries;
    size_t count;
    size_t capacity;
    bool out_of_memory;
    bool has_warned;
};

static void add_entry(struct image_pairing *pairing, struct text path, uint32_t unit)
{
    if (path.data &&
        ARRAY_RESERVE(pairing->scratch, pairing->entries, pairing->capacity, pairing->count + 1)) {
        pairing->entries[pairing->count++] = (struct image_entry){.path = path, .unit = unit};
    } else {
        pairing->out_of_memory = true;
    }
}

static bool note_file(void *data, struct text name)
{
    struct image_pairing *pairing = data;
    if (image_has_extension(name) &&
        intern_find(&pairing->stems, image_stem(name)) != INTERN_NONE) {
        add_entry(pairing, text_copy(pairing->scratch, name), INTERN_NONE);
    }
    return false;
}

static bool list_entries(struct image_pairing *pairing, struct source *images,
                         const struct dataset *units, struct error *error)
{
    for (uint32_t unit = 0; unit < units->unit_count; unit++) {
        struct text name = matching_name(units, unit);
        add_entry(pairing, name, unit);
        pairing->out_of_memory |= intern_add(&pairing->stems, image_stem(name)) == INTERN_NONE;
    }
    struct context one_thread = *pairing->context;
    one_thread.executor = NULL;
    const struct file_reader lister = {.wants = note_file};
    return source_each_file(&one_thread, images, &lister, pairing, error);
}

static void step_outwards(struct image_entry *entry)
{
    entry->segment = text_file_name(entry->rest);
    entry->rest.size -= entry->segment.size + (entry->segment.size < entry->rest.size);
}

static int compare_segments(const void *a, const void *b)
{
    return text_compare(((const struct image_entry *)a)->segment,
                        ((const struct image_entry *)b)->segment);
}

static void pair(struct image_pairing *pairing, struct image_entry *unit, struct image_entry *file)
{
    struct image_matching *matching = pairing->matching;
    uint32_t index = intern_add(&matching->names, file->path);
    if (index == INTERN_NONE) {
        pairing->out_of_memory = true;
        return;
    }
    matching->unit_of_name[index] = unit->unit;
    matching->matches[unit->unit] = MATCH_FOUND;
    unit->is_paired = file->is_paired = true;
    struct text named = text_file_name(unit->rest);
    struct text found = text_file_name(file->rest);
    if (named.size > 0 && found.size > 0 && !text_equal(named, found) && !pairing->has_warned) {
        pairing->has_warned = true;
        context_warn(pairing->context, WARNING_IMAGE_FOLDER_DIFFERS,
                     "images were matched by file name although their folders differ: the truth's "
                     "%.*s is taken to be %.*s",
                     TEXT_ARGS(unit->path), TEXT_ARGS(file->path));
    }
}

static size_t count_free_files(const struct image_entry *entries, size_t count)
{
    size_t files = 0;
    for (size_t i = 0; i < count; i++) {
        files += entries[i].unit == INTERN_NONE && !entries[i].is_paired;
    }
    return files;
}

static void pair_by_segment(struct image_pairing *pairing, struct image_entry *entries,
                            size_t count);

/* The entries' paths end alike so far. */
static void pair_group(struct image_pairing *pairing, struct image_entry *group, size_t count)
{
    size_t files = count_free_files(group, count);
    if (files == 0 || files == count) {
        return;
    }
    if (count == 2) {
        bool file_first = group[0].unit == INTERN_NONE;
        pair(pairing, &group[file_first], &group[!file_first]);
        return;
    }
    if (group[0].segment.size > 0) {
        pair_by_segment(pairing, group, count);
    }
    enum image_match left = count_free_files(group, count) > 0 ? MATCH_AMBIGUOUS : MATCH_ABSENT;
    for (size_t i = 0; i < count; i++) {
        if (group[i].unit != INTERN_NONE && !group[i].is_paired) {
            pairing->matching->matches[group[i].unit] = left;
        }
    }
}

static void pair_by_segment(struct image_pairing *pairing, struct image_entry *entries,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        step_outwards(&entries[i]);
    }
    qsort(entries, count, sizeof *entries, compare_segments);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && compare_segments(&entries[first], &entries[end]) == 0) {
            end++;
        }
        pair_group(pairing, entries + first, end - first);
    }
}

static void pair_the_rest(struct image_pairing *pairing, bool with_extensions)
{
    size_t left = 0;
    for (size_t i = 0; i < pairing->count; i++) {
        struct image_entry entry = pairing->entries[i];
        entry.rest = with_extensions ? entry.path : image_without_extension(entry.path);
        if (!entry.is_paired) {
            pairing->entries[left++] = entry;
        }
    }
    pairing->count = left;
    if (left > 0) {
        pair_by_segment(pairing, pairing->entries, left);
    }
}

bool matching_build(const struct context *context, struct source *images,
                    const struct dataset *units, struct image_matching *matching,
                    struct error *error)
{
    *matching = (struct image_matching){
        .names = {.arena = context->arena},
        .unit_of_name = ARENA_NEW(context->arena, uint32_t, units->unit_count),
        .matches = ARENA_NEW(context->arena, enum image_match, units->unit_count),
    };
    struct arena *scratch = arena_scratch(context->arena);
    if (!matching->unit_of_name || !matching->matches || !scratch) {
        return FAIL_MEMORY(error);
    }
    struct image_pairing pairing = {context, matching, scratch, .stems = {.arena = scratch}};
    bool listed = list_entries(&pairing, images, units, error);
    if (listed) {
        pair_the_rest(&pairing, false);
        pair_the_rest(&pairing, true);
    }
    arena_destroy(scratch);
    return listed && (!pairing.out_of_memory || FAIL_MEMORY(error));
}
