/* The program's commands. Each gets its own name as argv[0] and returns the exit code. */
#pragma once

enum exit_code {
    EXIT_CODE_OK = 0, /* and the verdict pass */
    EXIT_CODE_FAIL = 1,
    EXIT_CODE_ERROR = 2,
    EXIT_CODE_NA = 3
};

int serve_command(int argc, char **argv) __attribute__((weak));
int run_command(int argc, char **argv) __attribute__((weak));
int transform_command(int argc, char **argv) __attribute__((weak));
int backup_command(int argc, char **argv) __attribute__((weak));
int health_command(int argc, char **argv);
