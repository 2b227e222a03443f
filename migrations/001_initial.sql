-- A released migration never changes: a later schema is another numbered file.
--
-- Times are microseconds since 1970, from a clock that never repeats itself (db_tick). So a job's
-- time of submission is also its key, and every index lists its jobs in the order of history.

CREATE TABLE jobs (
    created_at INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    status TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    turn INTEGER NOT NULL,  -- the queued job with the lowest is next
    is_small INTEGER NOT NULL,
    interruptions INTEGER NOT NULL DEFAULT 0,  -- how often the process died while it ran
    model TEXT,  -- these two are set when the job ends
    verdict TEXT,
    idempotency_key TEXT,
    request_digest TEXT,
    summary TEXT NOT NULL  -- JSON: what a poll shows beside these columns
) STRICT;

CREATE INDEX jobs_by_status ON jobs (status);
CREATE INDEX jobs_by_change ON jobs (changed_at);
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX queue ON jobs (turn) WHERE status = 'queued';
CREATE INDEX small_queue ON jobs (turn) WHERE status = 'queued' AND is_small;
CREATE INDEX ended ON jobs (created_at) WHERE verdict IS NOT NULL;
CREATE INDEX ended_by_verdict ON jobs (verdict) WHERE verdict IS NOT NULL;
CREATE INDEX ended_by_model ON jobs (model) WHERE model IS NOT NULL;
CREATE INDEX ended_by_both ON jobs (model, verdict) WHERE model IS NOT NULL;

-- Large documents stand apart, so that lists read few pages. A request lasts until its job ends.
CREATE TABLE requests (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    request TEXT NOT NULL
) STRICT;

CREATE TABLE runs (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    run TEXT NOT NULL,
    samples TEXT NOT NULL
) STRICT;

-- The model and the verdict are repeated here so that any mix of filters has an index.
CREATE TABLE tags (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    tag TEXT NOT NULL,  -- KEY:VALUE
    model TEXT,
    verdict TEXT NOT NULL,
    PRIMARY KEY (job, tag)
) STRICT, WITHOUT ROWID;

CREATE INDEX tagged ON tags (tag, job);
CREATE INDEX tagged_by_verdict ON tags (tag, verdict, job);
CREATE INDEX tagged_by_model ON tags (tag, model, job, verdict) WHERE model IS NOT NULL;

-- What a model's history shows of each result.
CREATE TABLE points (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    result TEXT NOT NULL,
    model TEXT NOT NULL,
    point TEXT NOT NULL,
    PRIMARY KEY (job, result)
) STRICT;

CREATE INDEX points_by_model ON points (model, result, job);

CREATE TABLE aliases (
    model TEXT NOT NULL,
    alias TEXT NOT NULL,
    job INTEGER NOT NULL REFERENCES jobs,
    PRIMARY KEY (model, alias)
) STRICT, WITHOUT ROWID;

CREATE INDEX aliases_by_job ON aliases (job);

-- For the change feed.
CREATE TABLE deletions (
    changed_at INTEGER PRIMARY KEY,
    id TEXT NOT NULL
) STRICT;

-- One file, named by its digest, holds the bytes of every row with that digest.
CREATE TABLE datasets (
    created_at INTEGER PRIMARY KEY,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,  -- empty if it has none
    bytes INTEGER NOT NULL,
    UNIQUE (digest, name)
) STRICT;

CREATE INDEX datasets_by_name ON datasets (name);

CREATE TABLE dataset_uses (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (job, digest)
) STRICT, WITHOUT ROWID;

CREATE INDEX uses_by_digest ON dataset_uses (digest);

-- Each row copies its job's record, so that it is still delivered if the run is deleted first.
CREATE TABLE outbox (
    destination TEXT NOT NULL,  -- "mlflow", or the SHA-256 of a webhook's URL
    due_at INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    changed_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    summary TEXT NOT NULL,
    PRIMARY KEY (destination, created_at)
) STRICT;

CREATE INDEX outbox_by_turn ON outbox (destination, due_at);

-- Counts that triggers keep, so that reading one never scans.
CREATE TABLE job_counts (
    status TEXT PRIMARY KEY,
    count INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

INSERT INTO job_counts (status)
VALUES ('queued'), ('running'), ('completed'), ('failed'), ('cancelled');

CREATE TABLE models (
    name TEXT PRIMARY KEY,
    runs INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TRIGGER job_added AFTER INSERT ON jobs BEGIN
    UPDATE job_counts SET count = count + 1 WHERE status = new.status;
END;

CREATE TRIGGER job_moved AFTER UPDATE OF status ON jobs BEGIN
    UPDATE job_counts SET count = count - 1 WHERE status = old.status;
    UPDATE job_counts SET count = count + 1 WHERE status = new.status;
END;

CREATE TRIGGER model_gained_run AFTER UPDATE OF model ON jobs
WHEN old.model IS NULL AND new.model IS NOT NULL BEGIN
    INSERT INTO models VALUES (new.model, 1) ON CONFLICT (name) DO UPDATE SET runs = runs + 1;
END;

CREATE TRIGGER job_deleted AFTER DELETE ON jobs BEGIN
    UPDATE job_counts SET count = count - 1 WHERE status = old.status;
    UPDATE models SET runs = runs - 1 WHERE name = old.model;
    DELETE FROM models WHERE name = old.model AND runs = 0;
END;
