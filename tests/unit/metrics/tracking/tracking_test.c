#include <criterion/criterion.h>

#include "tests/lib/evaluate.h"

TestSuite(tracking, .timeout = TEST_SECONDS);

Test(tracking, survives_each_allocation_failing)
{
    cr_assert(evaluate_survives_each_failure(
        "{'dataset': {'truth': {'files': {"
        "   'a/gt/gt.txt': '1,1,0,0,9,9,1,1,1\\n1,2,2,0,9,9,0,7,1\\n2,1,0,0,9,9,1,1,1\\n',"
        "   'b/gt/gt.txt': '1,1,0,0,9,9\\n1,2,1,0,9,9\\n'}},"
        " 'predictions': {'files': {'a.txt': '1,5,1,0,9,9\\n1,6,2,0,9,9\\n2,6,0,0,9,9\\n',"
        "   'b.txt': '1,5,1,0,9,9\\n', 'spare.txt': ''}}},"
        " 'metrics': ['tracking.mota', 'tracking.idf1', 'tracking.hota'],"
        " 'slice_by': ['sequence']}"));
}
