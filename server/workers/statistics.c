#include "server/workers/statistics.h"

#include <sys/param.h>

#include "server/runtime/clock.h"
#include "server/runtime/log.h"

const char *const verdict_names[VERDICT_COUNT + 1] = {"pass", "fail", "na"};

void statistics_note_end(struct job_statistics *statistics, const struct job_record *job,
                         const struct run_record *record)
{
    const int64_t now = clock_now();
    const int64_t started_at = job->started_at ? job->started_at : now;
    histogram_add(&statistics->waits[record->status], MAX(started_at - job->created_at, 0));
    histogram_add(&statistics->durations[record->status], MAX(now - started_at, 0));
    for (size_t i = 0; i < VERDICT_COUNT; i++) {
        atomic_fetch_add(&statistics->verdicts[i], strcmp(record->verdict, verdict_names[i]) == 0);
    }
    LOG(LOG_INFO, "job_ended", LOG_TEXT("job", job->id),
        LOG_TEXT("status", job_status_names[record->status]), LOG_TEXT("verdict", record->verdict),
        LOG_TEXT("model", job->model), LOG_NUMBER("microseconds", MAX(now - started_at, 0)));
}
