/* A run as one self-contained HTML file. */
#pragma once

#include "core/base/json.h"

/* `samples` is the array of the run's worst samples, or NULL. False when memory is short. */
bool report_html(struct buffer *out, const json_t *run, const json_t *samples);

/* The same from JSON text, which is copied into the report and never parsed whole. */
bool report_html_of_text(struct buffer *out, struct buffer *run_json, struct text samples_json);

/* The value of the Content-Security-Policy header to serve any report with. It never changes. The
 * file holds its own copy, for when it is opened from a disk. */
bool report_html_policy(struct buffer *out);
