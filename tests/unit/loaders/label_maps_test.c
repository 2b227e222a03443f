#include <criterion/criterion.h>

#include "tests/lib/evaluate.h"

TestSuite(label_maps, .timeout = TEST_SECONDS);

Test(label_maps, each_allocation_may_fail)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'truth': {'files': {'x/a_gt.pgm': 'P2 3 1 255 0 1 255', 'y/b.pgm': 'P2 1 2 1 "
        "1 0'}},"
        "  'predictions': {'files': {'a.pgm': 'P2 3 1 9 0 9 9', 'b.pgm': 'P2 1 2 9 9 9'}},"
        "  'classes': ['road', 'car'], 'label_map': {'9': 'car'}},"
        " 'metrics': ['semantic_segmentation.mean_iou'], 'slice_by': ['folder']}"));
}
