/* The bytes as both trajectories, in whichever of the TUM, EuRoC and KITTI formats they are. */
#include <stdint.h>

#include "tests/lib/evaluate.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    evaluate_with_bytes(
        "{'dataset': {'truth': 'dataset:fuzz', 'predictions': 'dataset:fuzz'}, 'metrics': ["
        " {'name': 'localization.ate', 'config': {'alignment': 'sim3', 'statistic': 'median',"
        "  'time_offset': 1, 'max_time_difference': 0.5}},"
        " {'name': 'localization.rpe_translation',"
        "  'config': {'delta_unit': 'meters', 'all_pairs': true}},"
        " {'name': 'localization.rpe_rotation', 'config': {'delta_unit': 'seconds'}},"
        " 'localization.kitti_rotation_error']}",
        bytes, size);
    return 0;
}
