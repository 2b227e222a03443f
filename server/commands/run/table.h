/* Prints a run as a table for a terminal: its values, then its warnings and checks, and last its
 * verdict. */
#pragma once

#include <stdio.h>

#include "server/reports/run_text.h"

void table_print(FILE *out, const struct run_text *shown);
