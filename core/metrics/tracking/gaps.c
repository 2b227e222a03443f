#include "core/metrics/tracking/gaps.h"

#include <inttypes.h>
#include <sys/param.h>

#include "core/data/tracks.h"

/* A run of frames is long if it has more than this many. */
static size_t longest_ordinary_run(const struct track_boxes *side)
{
    return MAX(side->frame_count / 10, 10);
}

/* The index of the first true frame of a long run without predictions, or SIZE_MAX. */
static size_t find_long_gap(const struct track_boxes *truth, const struct track_boxes *predictions,
                            int64_t frame_offset)
{
    size_t start = 0;
    size_t next = 0;
    for (size_t frame = 0; frame < truth->frame_count; frame++) {
        while (next < predictions->frame_count &&
               predictions->frames[next] + frame_offset <= truth->frames[frame]) {
            next++;
            start = frame + 1;
        }
        if (frame + 1 - start > longest_ordinary_run(truth)) {
            return start;
        }
    }
    return start == 0 && truth->count > 0 ? 0 : SIZE_MAX;
}

void tracks_warn_of_missing_predictions(const struct scope *scope, int64_t frame_offset)
{
    const struct tracks *tracks = scope->dataset->content;
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t sequence = selection_unit(scope->selection, i);
        const struct track_boxes *truth = &tracks->truth->sequences[sequence];
        size_t gap = find_long_gap(truth, &tracks->predictions.sequences[sequence], frame_offset);
        if (gap != SIZE_MAX) {
            context_warn(scope->context, WARNING_TRACKS_MISSING,
                         "%.*s: a long run of true frames, from frame %" PRId64
                         ", has no predicted box",
                         TEXT_ARGS(tracks->truth->names[sequence]), truth->frames[gap]);
        }
    }
}

void tracks_warn_of_missing_truth(const struct scope *scope, int64_t frame_offset)
{
    const struct tracks *tracks = scope->dataset->content;
    for (size_t i = 0; i < scope->selection.count; i++) {
        size_t sequence = selection_unit(scope->selection, i);
        const struct track_boxes *truth = &tracks->truth->sequences[sequence];
        const struct track_boxes *predictions = &tracks->predictions.sequences[sequence];
        size_t allowed = longest_ordinary_run(predictions);
        if (truth->count == 0 || predictions->frame_count <= allowed) {
            continue;
        }
        int64_t end = truth->frames[truth->frame_count - 1];
        const int64_t *last = &predictions->frames[predictions->frame_count - 1];
        if (*(last - allowed) + frame_offset > end) {
            context_warn(scope->context, WARNING_UNUSED_PREDICTIONS,
                         "%.*s: the truth ends at frame %" PRId64
                         ", and the predictions go on to frame %" PRId64,
                         TEXT_ARGS(tracks->truth->names[sequence]), end, *last + frame_offset);
        }
    }
}
