-- Fills the new tables. The first schema's times were unique, so they serve as sequence numbers and
-- the cursors that clients hold stay valid.

INSERT INTO jobs (number, id, status, change, created_at, started_at, finished_at, model,
                  model_version, verdict, idempotency_key, request_digest, summary)
SELECT created_at, id, status, changed_at, created_at, started_at, finished_at,
       coalesce(model, json_extract(summary, '$.model')), json_extract(summary, '$.model_version'),
       verdict, header_value(idempotency_key), request_digest, summary
FROM old_jobs;

INSERT INTO queue (job, submitted_by, round, is_long, lost_leases, owner, lease_until)
SELECT created_at, '', row_number() OVER (ORDER BY turn), NOT is_small, interruptions,
       CASE status WHEN 'running' THEN '' END, CASE status WHEN 'running' THEN 0 END
FROM old_jobs WHERE status IN ('queued', 'running');

INSERT INTO job_counts
SELECT model, 0, sum(status = 'queued'), sum(status = 'running'), sum(status = 'completed'),
       sum(status = 'failed'), sum(status = 'cancelled')
FROM (SELECT model, status FROM jobs WHERE model IS NOT NULL UNION ALL SELECT '', status FROM jobs)
GROUP BY model;

INSERT INTO deletions (change, id) SELECT changed_at, id FROM old_deletions;

INSERT INTO datasets (number, digest, name, bytes, created_at)
SELECT created_at, digest, name, bytes, created_at FROM old_datasets;

INSERT INTO outbox (destination, due_at, claims, number, id, status, change, created_at, started_at,
                    finished_at, model, summary)
SELECT destination, due_at, attempts, created_at, id, status, changed_at, created_at, started_at,
       finished_at, json_extract(summary, '$.model'), summary
FROM old_outbox;

INSERT INTO promotions SELECT job, model, alias, 0 FROM aliases;

DROP TABLE old_jobs;
DROP TABLE old_deletions;
DROP TABLE old_datasets;
DROP TABLE old_outbox;
