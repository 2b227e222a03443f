/* The two sides may know an image by its id or by its file's name. The ways to pair these are tried
 * in turn, and the first that places every predicted image is taken. */
#include "core/loaders/boxes/join.h"

#include "core/input/image_names.h"

enum join_key {
    KEY_NONE,
    KEY_ID,         /* compared exactly */
    KEY_NAME,       /* the file name, or the id where there is none */
    KEY_ID_AS_NAME, /* the id, taken for a file name */
    KEY_NUMBER      /* the name without leading zeros, as Ultralytics makes an id of a stem */
};

struct join_keys {
    enum join_key predicted, truth;
};

static const struct join_keys for_ids[] = {
    {KEY_ID, KEY_ID}, {KEY_NAME, KEY_NAME}, {KEY_ID_AS_NAME, KEY_NAME}, {KEY_ID, KEY_NUMBER}, {0}};
/* For files, and for a document, which numbers its images for itself. */
static const struct join_keys for_names[] = {{KEY_NAME, KEY_NAME}, {KEY_ID, KEY_ID}, {0}};

static struct image_name name_of(const struct box_input *input, size_t index, enum join_key key)
{
    const struct box_image *image = &input->images[index];
    if (key == KEY_ID) {
        return (struct image_name){.stem = image->id};
    }
    struct image_name name = image_name_of_id(image->id);
    if (input->traits.is_files) {
        name.folder = image_name_of_path(image->file_name).folder;
    } else if (key != KEY_ID_AS_NAME && image->file_name.size > 0) {
        name = image_name_of_path(image->file_name);
    }
    while (key == KEY_NUMBER && name.stem.size > 1 && name.stem.data[0] == '0') {
        name.stem = (struct text){name.stem.data + 1, name.stem.size - 1};
    }
    return name;
}

static struct image_name *names_of(struct arena *arena, const struct box_input *input,
                                   enum join_key key)
{
    struct image_name *names = ARENA_NEW(arena, struct image_name, input->image_count);
    for (size_t i = 0; names && i < input->image_count; i++) {
        names[i] = name_of(input, i, key);
    }
    return names;
}

struct join_attempt {
    const struct box_input *truth;
    const struct box_input *predictions;
    const struct box_image **predicted;
    bool has_equal_names; /* every pair has the very same file name */
    size_t unplaced;
    const struct box_image *first_unplaced;
    bool is_ambiguous; /* the first unplaced image */
};

/* Whether something that the keys did not compare shows that these are two images. */
static bool contradicts(const struct join_attempt *attempt, size_t predicted, size_t truth)
{
    struct image_name one = name_of(attempt->predictions, predicted, KEY_NAME);
    struct image_name other = name_of(attempt->truth, truth, KEY_NAME);
    const struct box_image *image = &attempt->predictions->images[predicted];
    if (image->file_name.size == 0) {
        /* The folder in an id is part of the id, unlike that of a file, which may have moved. */
        return !text_equal(image->id, attempt->truth->images[truth].id) &&
               image_name_folders_differ(one, other);
    }
    return attempt->predictions->traits.is_coco && attempt->truth->images[truth].file_name.size &&
           !text_equal(one.stem, other.stem);
}

static void place_images(struct join_attempt *attempt, const uint32_t *partners)
{
    memset(attempt->predicted, 0, attempt->truth->image_count * sizeof *attempt->predicted);
    attempt->has_equal_names = !attempt->predictions->traits.is_files;
    for (size_t i = 0; i < attempt->predictions->image_count; i++) {
        const struct box_image *image = &attempt->predictions->images[i];
        uint32_t own = partners[i];
        if (own < IMAGE_NAME_AMBIGUOUS && !contradicts(attempt, i, own)) {
            attempt->predicted[own] = image;
            attempt->has_equal_names &=
                text_equal(image->file_name.size ? image->file_name : image->id,
                           attempt->truth->images[own].file_name);
        } else if (attempt->unplaced++ == 0) {
            attempt->first_unplaced = image;
            attempt->is_ambiguous = own == IMAGE_NAME_AMBIGUOUS;
        }
    }
}

static bool try_keys(struct arena *arena, struct join_keys keys, struct join_attempt *attempt)
{
    struct arena *scratch = arena_scratch(arena);
    if (!scratch) {
        return false;
    }
    size_t count = attempt->predictions->image_count;
    const struct image_name *predicted = names_of(scratch, attempt->predictions, keys.predicted);
    const struct image_name *truth = names_of(scratch, attempt->truth, keys.truth);
    uint32_t *partners = ARENA_NEW(scratch, uint32_t, count);
    bool paired =
        predicted && truth && partners &&
        image_names_pair(scratch, predicted, count, truth, attempt->truth->image_count, partners);
    if (paired) {
        place_images(attempt, partners);
    }
    arena_destroy(scratch);
    return paired;
}

static bool refuse_unplaced(const struct join_attempt *closest, struct error *error)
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

static const struct join_keys *keys_for(const struct box_input *predictions)
{
    bool has_names = predictions->image_count > 0 && predictions->images[0].file_name.size > 0;
    bool by_name = predictions->traits.is_files || (predictions->traits.is_coco && has_names);
    return by_name ? for_names : for_ids;
}

bool box_join_images(const struct context *context, const struct box_input *truth,
                     const struct box_input *predictions, struct box_join *join,
                     struct error *error)
{
    join->predicted = ARENA_NEW(context->arena, const struct box_image *, truth->image_count);
    if (!join->predicted) {
        return FAIL_MEMORY(error);
    }
    struct join_attempt closest = {0};
    const struct join_keys *keys = keys_for(predictions);
    do {
        struct join_attempt attempt = {
            .truth = truth, .predictions = predictions, .predicted = join->predicted};
        if (!try_keys(context->arena, *keys, &attempt)) {
            return FAIL_MEMORY(error);
        }
        if (!attempt.first_unplaced) {
            join->key = keys->truth == KEY_ID     ? "image id"
                        : attempt.has_equal_names ? "file name"
                                                  : "file stem";
            return true;
        }
        closest =
            !closest.first_unplaced || attempt.unplaced < closest.unplaced ? attempt : closest;
    } while ((++keys)->truth != KEY_NONE);
    return refuse_unplaced(&closest, error);
}
