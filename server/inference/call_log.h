/* Collects the results of a job's calls to the model: the answers, the request log and the missing
 * images. It also decides when to stop calling. All but open and close are thread-safe. */
#pragma once

#include "server/inference/missing_images.h"
#include "server/inference/model.h"
#include "server/inference/prediction_lines.h"

/* It lives in the context's arena. */
struct call_log;

bool call_log_open(const struct infer_host *host, const struct context *context,
                   const struct inference_request *request, struct call_log **opened,
                   struct error *error);

/* Records an image as missing from every prediction set. */
void call_log_add_missing_image(struct call_log *log, size_t unit, enum missing_cause kind,
                                const char *detail);

/* True once so many calls in a row found the model unavailable that no more are made. */
bool call_log_model_is_down(struct call_log *log);

/* Whether the call should be made. If not, the image is noted as not sent. */
bool call_log_should_send(struct call_log *log, size_t unit, size_t set);

/* Records a call that was made. `scratch` is for its line of the log. */
bool call_log_add_call(struct call_log *log, struct arena *scratch, size_t unit, size_t set,
                       const struct model_call *result, struct error *error);

/* Takes an image's lines, one for each prediction set. */
bool call_log_add_lines(struct call_log *log, size_t unit, const struct prediction_line *by_set,
                        struct error *error);

/* Keeps the predictions and the log, writes the protocol and raises the warnings. */
bool call_log_close(struct call_log *log, struct inference_result *result, struct error *error);
