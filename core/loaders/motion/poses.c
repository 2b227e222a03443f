/* Loads a true and an estimated trajectory. Metrics pair their poses, as that depends on config. */
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#include "core/base/hash.h"
#include "core/base/number.h"
#include "core/base/sort.h"
#include "core/data/poses.h"
#include "core/formats/format.h"
#include "core/formats/motion/preamble.h"
#include "core/loaders/loader.h"

enum {
    REPEATED_STAMP_PERCENT_LIMIT = 10,
    FEWEST_POSES_OF_A_COPY = 10
};

static bool explain_unknown_format(const struct source_probe *probe, struct error *error)
{
    if (probe->is_collection && probe->path_count != 1) {
        return FAIL(error, "expected one trajectory file, found a folder or archive of %s",
                    probe->path_count ? "several" : "none");
    }
    struct preamble preamble = preamble_of(probe->head);
    if (preamble.field_count == 0) {
        return FAIL(error, "the file is empty, or its first 64 KiB hold only comments");
    }
    return FAIL(error,
                "line %" PRIu64 ": found %zu fields; expected 8 (TUM), 12 or 13 (KITTI), or 8 or "
                "more with commas and a timestamp in nanoseconds (EuRoC). If other columns follow "
                "each pose, start the file with a header such as \"t x y z qx qy qz qw\"",
                preamble.first_line, preamble.field_count);
}

static bool is_rising(const struct trajectory *trajectory, bool strictly)
{
    for (size_t i = 1; i < trajectory->count; i++) {
        double step = trajectory_stamp(trajectory, i) - trajectory_stamp(trajectory, i - 1);
        if (step < 0 || (strictly && step == 0)) {
            return false;
        }
    }
    return true;
}

static bool sort_by_stamp(const struct context *scratch, struct trajectory *trajectory,
                          struct error *error)
{
    size_t count = trajectory->count;
    size_t width = trajectory_width(trajectory);
    uint64_t *keys = ARENA_NEW(scratch->arena, uint64_t, count);
    uint32_t *order = ARENA_NEW(scratch->arena, uint32_t, count);
    double *sorted = arena_alloc(scratch->arena, count, width * sizeof *sorted);
    if (!keys || !order || !sorted) {
        return FAIL_MEMORY(error);
    }
    for (size_t i = 0; i < count; i++) {
        keys[i] = sort_key_of_number(trajectory_stamp(trajectory, i));
        order[i] = (uint32_t)i;
    }
    if (!sort_by_keys(scratch, keys, order, count, error)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        memcpy(sorted + i * width, trajectory_pose(trajectory, order[i]), width * sizeof *sorted);
    }
    memcpy(trajectory->numbers, sorted, count * width * sizeof *sorted);
    return true;
}

static bool put_in_order(const struct context *context, struct trajectory *trajectory,
                         struct error *error)
{
    if (is_rising(trajectory, false)) {
        return true;
    }
    context_warn(context, WARNING_UNSORTED_POSES,
                 "the poses were out of order and have been sorted by %s",
                 trajectory->stamps == STAMP_SECONDS ? "timestamp" : "frame");
    struct context scratch;
    if (!context_with_scratch(context, &scratch, error)) {
        return false;
    }
    bool sorted = sort_by_stamp(&scratch, trajectory, error);
    arena_destroy(scratch.arena);
    return sorted;
}

static bool check_repeats(const struct context *context, const struct trajectory *trajectory,
                          struct error *error)
{
    size_t repeats = 0;
    double example = 0;
    for (size_t i = trajectory->count - 1; i > 0; i--) {
        if (trajectory_stamp(trajectory, i) == trajectory_stamp(trajectory, i - 1)) {
            repeats++;
            example = trajectory_stamp(trajectory, i);
        }
    }
    if (repeats == 0) {
        return true;
    }
    if (trajectory->stamps != STAMP_SECONDS) {
        return FAIL(error, "frame %.0f has duplicate poses", example);
    }
    if (repeats * 100 > trajectory->count * REPEATED_STAMP_PERCENT_LIMIT) {
        return FAIL(error,
                    "%zu of %zu rows have duplicate timestamps, such as %s, so poses cannot be "
                    "paired; write the timestamps with more digits",
                    repeats, trajectory->count, number_exact(example).text);
    }
    context_warn(context, WARNING_DUPLICATE_TIMESTAMPS,
                 "%zu of %zu rows have a duplicate timestamp, such as %s; they were kept", repeats,
                 trajectory->count, number_exact(example).text);
    return true;
}

static bool read_trajectory(const struct context *context, const struct load_request *request,
                            struct source *source, const struct trajectory **result,
                            struct error *error)
{
    const struct format *format = format_recognise(DATA_POSES, source, request->options);
    if (!format) {
        explain_unknown_format(source_probe(source), error);
        return FAIL_WITHIN(error, "%s", source_name(source));
    }
    struct trajectory *trajectory = ARENA_NEW(context->arena, struct trajectory, 1);
    if (!trajectory) {
        return FAIL_MEMORY(error);
    }
    *result = trajectory;
    struct context named = *context;
    named.warning_prefix = source_name(source);
    if (!format->read(&named, source, trajectory, error)) {
        return false;
    }
    return is_rising(trajectory, true) ||
           (put_in_order(&named, trajectory, error) && check_repeats(&named, trajectory, error)) ||
           FAIL_WITHIN(error, "%s", source_name(source));
}

/* The same for a quaternion in either order, and for its negative. */
static uint64_t hash_pose(const struct trajectory *trajectory, const double *pose)
{
    double numbers[POSE_MATRIX_WIDTH];
    size_t width = trajectory_width(trajectory);
    for (size_t i = 0; i < width; i++) {
        numbers[i] = pose[i] + 0.0; /* -0 becomes 0 */
    }
    if (trajectory->rotations != ROTATION_MATRIX) {
        const double *quaternion = pose + POSE_ROTATION;
        size_t x = trajectory->rotations == ROTATION_WXYZ;
        double sign = copysign(1, quaternion[(x + 3) % 4]);
        for (size_t i = 0; i < 4; i++) {
            numbers[POSE_ROTATION + i] = sign * quaternion[(x + i) % 4] + 0.0;
        }
    }
    return hash_text((struct text){(const char *)numbers, width * sizeof *numbers}, 0);
}

static bool load_truth(const struct context *context, const struct load_request *request,
                       struct poses *poses, uint64_t *fingerprint, struct error *error)
{
    if (request->clean) {
        const struct poses *clean = request->clean->content;
        poses->truth = clean->truth;
        *fingerprint = request->clean->truth_fingerprint;
        return true;
    }
    if (!read_trajectory(context, request, request->truth, &poses->truth, error)) {
        return false;
    }
    uint64_t sum = 0;
    for (size_t i = 0; i < poses->truth->count; i++) {
        sum += hash_pose(poses->truth, trajectory_pose(poses->truth, i));
    }
    *fingerprint = sum;
    return true;
}

struct trajectory_inputs {
    const struct context *context;
    const struct load_request *request;
    struct poses *poses;
    uint64_t *fingerprint;
};

/* The two files load side by side, since hashing one takes a thread longer than parsing it takes
 * the other threads. */
static bool load_input(void *data, size_t index, size_t thread, struct error *error)
{
    (void)thread;
    const struct trajectory_inputs *inputs = data;
    const struct load_request *request = inputs->request;
    return index == 0
               ? load_truth(inputs->context, request, inputs->poses, inputs->fingerprint, error)
               : read_trajectory(inputs->context, request, request->predictions,
                                 &inputs->poses->estimate, error);
}

static bool check_pairable(const struct load_request *request, const struct poses *poses,
                           struct error *error)
{
    const struct trajectory *truth = poses->truth;
    const struct trajectory *estimate = poses->estimate;
    if ((truth->stamps == STAMP_SECONDS) != (estimate->stamps == STAMP_SECONDS)) {
        return FAIL(error,
                    "%s is in the %s format and %s in the %s format: poses with timestamps cannot "
                    "be paired with poses that have only frames",
                    source_name(request->truth), truth->format, source_name(request->predictions),
                    estimate->format);
    }
    if (truth->stamps == STAMP_ROW && estimate->stamps == STAMP_ROW &&
        truth->count != estimate->count) {
        return FAIL(error,
                    "%s has %zu poses and %s has %zu: KITTI files pair row by row, so start each "
                    "row with its frame number if frames are missing",
                    source_name(request->truth), truth->count, source_name(request->predictions),
                    estimate->count);
    }
    return true;
}

/* A copy may have been cut short, or saved in another format. */
static bool copies_positions(const struct trajectory *truth, const struct trajectory *estimate)
{
    size_t count = MIN(truth->count, estimate->count);
    for (size_t i = 0; i < count; i++) {
        for (size_t axis = POSE_POSITION; axis < POSE_ROTATION; axis++) {
            if (trajectory_pose(truth, i)[axis] != trajectory_pose(estimate, i)[axis]) {
                return false;
            }
        }
    }
    return count >= FEWEST_POSES_OF_A_COPY;
}

static bool load_poses(const struct context *context, const struct load_request *request,
                       struct dataset *dataset, struct error *error)
{
    static const struct text id = {"trajectory", sizeof "trajectory" - 1};
    struct poses *poses = ARENA_NEW(context->arena, struct poses, 1);
    if (!poses) {
        return FAIL_MEMORY(error);
    }
    poses->clean = request->clean;
    *dataset = (struct dataset){.kind = DATA_POSES,
                                .content = poses,
                                .unit_count = 1,
                                .units_before_sampling = 1,
                                .ids = &id};
    struct trajectory_inputs inputs = {context, request, poses, &dataset->truth_fingerprint};
    if (!format_check_stated(DATA_POSES, request->truth, request->predictions, request->options,
                             error) ||
        !parallel_for(context, 2, load_input, &inputs, error) ||
        !check_pairable(request, poses, error)) {
        return false;
    }
    if (copies_positions(poses->truth, poses->estimate)) {
        context_warn(context, WARNING_PREDICTIONS_ARE_TRUTH,
                     "the estimated positions are exactly the true ones");
    }
    dataset->protocol =
        json_owned_by(context->arena, json_pack("{ss ss}", "truth_format", poses->truth->format,
                                                "predictions_format", poses->estimate->format));
    dataset->facts = json_owned_by(
        context->arena, json_pack("{sI sI}", "true_poses", (json_int_t)poses->truth->count,
                                  "estimated_poses", (json_int_t)poses->estimate->count));
    return (dataset->protocol && dataset->facts) || FAIL_MEMORY(error);
}

const struct loader poses_loader = {
    .units = "trajectories", .options = OPTIONS(&format_option), .load = load_poses};
