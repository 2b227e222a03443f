-- Moves aside the tables whose shape changes. Tables that refer to `jobs` go on naming `jobs`.
PRAGMA legacy_alter_table = ON;

DROP TRIGGER job_added;
DROP TRIGGER job_moved;
DROP TRIGGER model_gained_run;
DROP TRIGGER job_deleted;
DROP TABLE job_counts;
DROP TABLE models;

DROP INDEX jobs_by_status;
DROP INDEX jobs_by_change;
DROP INDEX jobs_by_key;
DROP INDEX queue;
DROP INDEX datasets_by_name;

ALTER TABLE jobs RENAME TO old_jobs;
ALTER TABLE deletions RENAME TO old_deletions;
ALTER TABLE datasets RENAME TO old_datasets;
ALTER TABLE outbox RENAME TO old_outbox;

PRAGMA legacy_alter_table = OFF;
