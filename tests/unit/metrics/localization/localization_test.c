#include <criterion/criterion.h>

#include "tests/lib/evaluate.h"

TestSuite(localization, .timeout = TEST_SECONDS);

#define EVERY_KIND                                                                                 \
    "'metrics': [{'name': 'localization.ate', 'config': {'statistic': 'median'}},"                 \
    " {'name': 'localization.rpe_translation',"                                                    \
    "  'config': {'delta': 101, 'delta_unit': 'meters', 'all_pairs': true}},"                      \
    " 'localization.rpe_rotation', 'localization.kitti_translation_error']"

Test(localization, survives_each_allocation_failing_on_timed_files)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'format': 'euroc', 'truth': {'text':"
        "   '0,0,0,0,1,0,0,0\\n1e9,101,0,0,1,0,0,0\\n2e9,101,101,0,1,0,0,0\\n'},"
        " 'predictions': {'text': '1 99 0 0 0 0 0 1\\n0 0 0 0 0 0 0 1\\n2 99 99 1 0 0 0 "
        "1\\n'}}," EVERY_KIND "}"));
}

Test(localization, survives_each_allocation_failing_on_kitti_files)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'truth': {'text':"
        "   '1 0 0 0 0 1 0 0 0 0 1 0\\n1 0 0 0 0 1 0 0 0 0 1 101\\n1 0 0 9 0 1 0 0 0 0 1 101\\n'},"
        " 'predictions': {'text': '0 1 0 0 0 0 1 0 0 0 0 1 0\\n1 1 0 0 0 0 1 0 0 0 0 1 "
        "99\\n'}}," EVERY_KIND "}"));
}
