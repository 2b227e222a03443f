/* The program's commands. Each gets its own name as argv[0] and returns the exit code. */
#pragma once

#include "server/cli/exit_code.h"

int serve_command(int argc, char **argv);
int run_command(int argc, char **argv);
int transform_command(int argc, char **argv);
int backup_command(int argc, char **argv);
int import_command(int argc, char **argv);
int health_command(int argc, char **argv);
