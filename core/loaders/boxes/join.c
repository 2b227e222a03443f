/* The two sides may know an image by its id, its file's name or that name's stem. The ways to pair
 * these are tried in turn, and the first that places every predicted image is taken. */
#include "core/loaders/boxes/join.h"

#include <assert.h>

enum key {
    KEY_ID,
    KEY_FILE_NAME,
    KEY_STEM,       /* of the file name, or the id where there is no name */
    KEY_STEM_NUMBER /* without leading zeros, as Ultralytics makes an id of a stem */
};

struct way {
    enum key predicted, truth;
    const char *name;
};

static const struct way by_id = {KEY_ID, KEY_ID, "image id"};
static const struct way by_file_name = {KEY_FILE_NAME, KEY_FILE_NAME, "file name"};
static const struct way by_stem = {KEY_STEM, KEY_STEM, "file stem"};
static const struct way by_id_as_name = {KEY_ID, KEY_FILE_NAME, "file name"};
static const struct way by_stem_number = {KEY_ID, KEY_STEM_NUMBER, "file stem"};

static const struct way *const for_ids[] = {&by_id, &by_stem, &by_id_as_name, &by_stem_number,
                                            NULL};
/* A document numbers its images for itself. Its ids come last, and only where names agree. */
static const struct way *const for_documents[] = {&by_file_name, &by_stem, &by_id, NULL};
static const struct way *const for_files[] = {&by_stem, &by_id, &by_id_as_name, NULL};

static struct text key_of(const struct box_image *image, enum key key)
{
    if (key == KEY_ID || key == KEY_FILE_NAME) {
        return key == KEY_ID ? image->id : image->file_name;
    }
    struct text stem = image->file_name.size ? text_file_stem(image->file_name) : image->id;
    while (key == KEY_STEM_NUMBER && stem.size > 1 && stem.data[0] == '0') {
        stem = (struct text){stem.data + 1, stem.size - 1};
    }
    return stem;
}

#define SEVERAL_IMAGES UINT32_MAX

struct attempt {
    const struct box_input *truth;
    const struct box_input *predictions;
    const struct box_image **predicted;
    struct intern keys;
    uint32_t *image_of_key;
    size_t unplaced;
    const struct box_image *first_unplaced;
    bool is_ambiguous; /* the first unplaced image */
};

static bool index_truth(struct attempt *attempt, enum key key)
{
    for (uint32_t i = 0; i < attempt->truth->image_count; i++) {
        size_t known = attempt->keys.count;
        struct text text = key_of(&attempt->truth->images[i], key);
        uint32_t index = intern_add(&attempt->keys, text.size ? text : TEXT(""));
        if (index == INTERN_NONE) {
            return false;
        }
        attempt->image_of_key[index] = index < known ? SEVERAL_IMAGES : i;
    }
    return true;
}

static bool names_disagree(const struct box_image *one, const struct box_image *other)
{
    return one->file_name.size && other->file_name.size &&
           !text_equal(key_of(one, KEY_STEM), key_of(other, KEY_STEM));
}

static void place_images(struct attempt *attempt, const struct way *way)
{
    const struct box_input *predictions = attempt->predictions;
    memset(attempt->predicted, 0, attempt->truth->image_count * sizeof *attempt->predicted);
    for (size_t i = 0; i < predictions->image_count; i++) {
        const struct box_image *image = &predictions->images[i];
        struct text key = key_of(image, way->predicted);
        uint32_t index = key.size ? intern_find(&attempt->keys, key) : INTERN_NONE;
        uint32_t own = index == INTERN_NONE ? SEVERAL_IMAGES : attempt->image_of_key[index];
        bool is_unique = own != SEVERAL_IMAGES && !attempt->predicted[own];
        if (is_unique &&
            !(predictions->traits.is_coco && names_disagree(image, &attempt->truth->images[own]))) {
            attempt->predicted[own] = image;
        } else if (attempt->unplaced++ == 0) {
            attempt->first_unplaced = image;
            attempt->is_ambiguous = index != INTERN_NONE && !is_unique;
        }
    }
}

static bool try_way(const struct context *context, const struct way *way, struct attempt *attempt,
                    struct error *error)
{
    struct arena *scratch = arena_scratch(context->arena);
    attempt->keys = (struct intern){.arena = scratch};
    attempt->image_of_key =
        scratch ? ARENA_NEW(scratch, uint32_t, attempt->truth->image_count) : NULL;
    bool indexed = attempt->image_of_key && index_truth(attempt, way->truth);
    if (indexed) {
        place_images(attempt, way);
    }
    arena_destroy(scratch);
    return indexed || FAIL_MEMORY(error);
}

static bool refuse_unplaced(const struct attempt *closest, struct error *error)
{
    const struct box_image *image = closest->first_unplaced;
    const struct box_image *example = &closest->truth->images[0];
    return FAIL(
        error,
        "there are predictions for the image \"%.*s\", which %s. %zu of %zu predicted images "
        "cannot be placed; the truth's ids look like \"%.*s\"",
        TEXT_ARGS(image->file_name.size ? image->file_name : image->id),
        closest->is_ambiguous ? "cannot be told from another of that name"
                              : "the truth does not have",
        closest->unplaced, closest->predictions->image_count, TEXT_ARGS(example->id));
}

static const struct way *const *ways_for(const struct box_input *predictions)
{
    bool has_names = predictions->image_count > 0 && predictions->images[0].file_name.size > 0;
    if (predictions->traits.is_files) {
        return for_files;
    }
    return predictions->traits.is_coco && has_names ? for_documents : for_ids;
}

bool box_join_images(const struct context *context, const struct box_input *truth,
                     const struct box_input *predictions, struct box_join *join,
                     struct error *error)
{
    join->predicted = ARENA_NEW(context->arena, const struct box_image *, truth->image_count);
    if (!join->predicted) {
        return FAIL_MEMORY(error);
    }
    const struct attempt fresh = {
        .truth = truth, .predictions = predictions, .predicted = join->predicted};
    struct attempt closest = fresh;
    for (const struct way *const *way = ways_for(predictions); *way; way++) {
        struct attempt attempt = fresh;
        if (!try_way(context, *way, &attempt, error)) {
            return false;
        }
        if (!attempt.first_unplaced) {
            join->key = (*way)->name;
            return true;
        }
        closest =
            !closest.first_unplaced || attempt.unplaced < closest.unplaced ? attempt : closest;
    }
    assert(closest.first_unplaced);
    return refuse_unplaced(&closest, error);
}
