/* The program's exit codes. */
#pragma once

enum exit_code {
    EXIT_CODE_OK = 0, /* also the verdict pass */
    EXIT_CODE_FAIL = 1,
    EXIT_CODE_ERROR = 2,
    EXIT_CODE_NA = 3
};
