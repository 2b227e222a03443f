/* The program's commands. Each gets its own name as argv[0] and returns the exit code. */
#pragma once

enum exit_code {
    EXIT_CODE_OK = 0, /* and the verdict pass */
    EXIT_CODE_FAIL = 1,
    EXIT_CODE_ERROR = 2,
    EXIT_CODE_NA = 3
};

int serve_command(int argc, char **argv);
int run_command(int argc, char **argv);
int transform_command(int argc, char **argv);
int backup_command(int argc, char **argv);
int health_command(int argc, char **argv);
