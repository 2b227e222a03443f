#include "server/workers/statistics.h"

#include "server/runtime/clock.h"
#include "server/runtime/log.h"

const char *const verdict_names[VERDICT_COUNT + 1] = {"pass", "fail", "na"};

void statistics_note_ending(struct job_statistics *statistics, const struct job_record *job,
                            const struct ending *ending)
{
    const int64_t now = clock_now();
    const int64_t started_at = job->started_at ? job->started_at : now;
    histogram_add(&statistics->waits[ending->status], started_at - job->created_at);
    histogram_add(&statistics->durations[ending->status], now - started_at);
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        atomic_fetch_add(&statistics->verdicts[i], strcmp(ending->verdict, verdict_names[i]) == 0);
    }
    LOG(LOG_INFO, "job_ended", LOG_TEXT("job", job->id),
        LOG_TEXT("status", job_status_names[ending->status]), LOG_TEXT("verdict", ending->verdict),
        LOG_TEXT("model", ending->model), LOG_NUMBER("microseconds", now - started_at));
}
