-- The tables of both databases. For PostgreSQL, migrate.c translates the types and the table options.
-- A table that says IF NOT EXISTS is unchanged from SQLite's first schema.
--
-- Times are microseconds since 1970, from the database's clock_now(). A `number` or a `change` is
-- from next_sequence(), which is unique, always rises, and is never behind the clock.

CREATE TABLE jobs (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    change INTEGER NOT NULL,  -- renewed with each change of status
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    model TEXT,
    model_version TEXT,
    submitted_by TEXT NOT NULL DEFAULT '',  -- a token's name
    policy TEXT,
    policy_version INTEGER,
    verdict TEXT,  -- set when the job ends
    idempotency_key TEXT,
    request_digest TEXT,
    summary TEXT NOT NULL  -- JSON: what a poll shows beside these columns
) STRICT;

CREATE UNIQUE INDEX jobs_by_id ON jobs (id);
CREATE UNIQUE INDEX jobs_by_key ON jobs (idempotency_key, submitted_by)
    WHERE idempotency_key IS NOT NULL;
CREATE INDEX jobs_by_change ON jobs (change);
CREATE INDEX jobs_by_model_change ON jobs (model, change) WHERE model IS NOT NULL;
CREATE INDEX jobs_by_status ON jobs (status, number);
CREATE INDEX jobs_by_model_status ON jobs (model, status, number) WHERE model IS NOT NULL;
CREATE INDEX jobs_by_verdict ON jobs (verdict, number) WHERE verdict IS NOT NULL;
CREATE INDEX jobs_by_model_verdict ON jobs (model, verdict, number)
    WHERE model IS NOT NULL AND verdict IS NOT NULL;
CREATE INDEX jobs_by_submitter ON jobs (submitted_by, number) WHERE verdict IS NOT NULL;
CREATE INDEX jobs_by_policy ON jobs (policy, number)
    WHERE policy IS NOT NULL AND verdict IS NOT NULL;
CREATE INDEX jobs_by_model_version ON jobs (model_version, number)
    WHERE model_version IS NOT NULL AND verdict IS NOT NULL;
-- Empty unless the clock has been set back, which leaves the sequence ahead of it.
CREATE INDEX jobs_ahead_of_clock ON jobs (created_at, number) WHERE number > created_at + 1000000;

-- A row for each job that has not ended. The waiting job with the lowest (round, job) is next.
CREATE TABLE queue (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    submitted_by TEXT NOT NULL,
    round INTEGER NOT NULL,  -- a round has one job of each token name
    is_long INTEGER NOT NULL,  -- the worker for quick jobs leaves it alone
    attempt INTEGER NOT NULL DEFAULT 0,  -- how often it has been claimed
    lost_leases INTEGER NOT NULL DEFAULT 0,
    owner TEXT,  -- the server that runs it; NULL while it waits
    lease_until INTEGER,
    progress INTEGER NOT NULL DEFAULT 0,  -- in thousandths
    stage TEXT
) STRICT;

CREATE INDEX waiting ON queue (round, job) WHERE owner IS NULL;
CREATE INDEX waiting_quick ON queue (round, job) WHERE owner IS NULL AND is_long = 0;
CREATE INDEX waiting_by_submitter ON queue (submitted_by, round) WHERE owner IS NULL;
CREATE INDEX running ON queue (job) WHERE owner IS NOT NULL;

-- Large documents stand apart, so that lists read few pages. A request lasts until its job ends.
CREATE TABLE IF NOT EXISTS requests (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    request TEXT NOT NULL
) STRICT;

CREATE TABLE IF NOT EXISTS runs (
    job INTEGER PRIMARY KEY REFERENCES jobs ON DELETE CASCADE,
    run TEXT NOT NULL,
    samples TEXT NOT NULL
) STRICT;

-- The model and the verdict are repeated here so that a tag with either has an index.
CREATE TABLE IF NOT EXISTS tags (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    tag TEXT NOT NULL,  -- KEY:VALUE
    model TEXT,
    verdict TEXT NOT NULL,
    PRIMARY KEY (job, tag)
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS tagged ON tags (tag, job);
CREATE INDEX IF NOT EXISTS tagged_by_verdict ON tags (tag, verdict, job);
CREATE INDEX IF NOT EXISTS tagged_by_model ON tags (tag, model, job, verdict)
    WHERE model IS NOT NULL;

-- What a model's history shows of each result.
CREATE TABLE IF NOT EXISTS points (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    result TEXT NOT NULL,
    model TEXT NOT NULL,
    point TEXT NOT NULL,
    PRIMARY KEY (job, result)
) STRICT;

CREATE INDEX IF NOT EXISTS points_by_model ON points (model, result, job);

CREATE TABLE IF NOT EXISTS aliases (
    model TEXT NOT NULL,
    alias TEXT NOT NULL,
    job INTEGER NOT NULL REFERENCES jobs,
    PRIMARY KEY (model, alias)
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS aliases_by_job ON aliases (job);

-- A count is the sum over the slots. Transactions that run at once write to different slots, so
-- that none waits for another's row.
CREATE TABLE job_counts (
    model TEXT NOT NULL,  -- empty for the count of all jobs
    slot INTEGER NOT NULL,
    queued INTEGER NOT NULL,
    running INTEGER NOT NULL,
    completed INTEGER NOT NULL,
    failed INTEGER NOT NULL,
    cancelled INTEGER NOT NULL,
    PRIMARY KEY (model, slot)
) STRICT, WITHOUT ROWID;

-- Deleted runs, for the change feed.
CREATE TABLE deletions (
    change INTEGER PRIMARY KEY,
    id TEXT NOT NULL,
    model TEXT
) STRICT;

-- One file, named by its digest, holds the bytes of every row with that digest.
CREATE TABLE datasets (
    number INTEGER PRIMARY KEY,
    digest TEXT NOT NULL,
    name TEXT NOT NULL,  -- empty if it has none
    bytes INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    uploaded_by TEXT NOT NULL DEFAULT '',
    is_shared INTEGER NOT NULL DEFAULT 1,
    UNIQUE (digest, name, uploaded_by)
) STRICT;

CREATE INDEX datasets_by_name ON datasets (name, number);
CREATE INDEX datasets_by_uploader ON datasets (uploaded_by, number);

CREATE TABLE IF NOT EXISTS dataset_uses (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    digest TEXT NOT NULL,
    PRIMARY KEY (job, digest)
) STRICT, WITHOUT ROWID;

CREATE INDEX IF NOT EXISTS uses_by_digest ON dataset_uses (digest);

-- Uploads' files that are being written or removed: see dataset_files.c.
CREATE TABLE file_claims (
    number INTEGER PRIMARY KEY,
    digest TEXT NOT NULL,
    is_removal INTEGER NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

CREATE INDEX claims_by_digest ON file_claims (digest);

-- Each row copies its job's record, so that it is still delivered if the run is deleted first.
CREATE TABLE outbox (
    destination TEXT NOT NULL,  -- "mlflow", or the SHA-256 of a webhook's URL
    due_at INTEGER NOT NULL,  -- while a server sends it, the end of that server's claim
    claims INTEGER NOT NULL DEFAULT 0,
    number INTEGER NOT NULL,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    change INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    started_at INTEGER,
    finished_at INTEGER,
    model TEXT,
    submitted_by TEXT NOT NULL DEFAULT '',
    policy TEXT,
    policy_version INTEGER,
    summary TEXT NOT NULL,
    PRIMARY KEY (destination, number)
) STRICT;

CREATE INDEX outbox_by_due_time ON outbox (destination, due_at, change);

-- Every version of every policy. Rows are never deleted.
CREATE TABLE policies (
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    created_by TEXT NOT NULL,
    document TEXT NOT NULL,
    is_current INTEGER NOT NULL,
    PRIMARY KEY (name, version)
) STRICT;

CREATE TABLE policy_models (
    policy TEXT NOT NULL,
    version INTEGER NOT NULL,
    pattern TEXT NOT NULL,
    PRIMARY KEY (policy, version, pattern)
) STRICT, WITHOUT ROWID;

-- The uploads that a version of a policy pins.
CREATE TABLE policy_uses (
    policy TEXT NOT NULL,
    version INTEGER NOT NULL,
    digest TEXT NOT NULL,
    PRIMARY KEY (policy, version, digest)
) STRICT, WITHOUT ROWID;

CREATE INDEX policy_uses_by_digest ON policy_uses (digest);

CREATE TABLE waivers (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    check_index INTEGER NOT NULL,
    created_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (job, check_index)
) STRICT;

-- Every run that ever held an alias.
CREATE TABLE promotions (
    job INTEGER NOT NULL REFERENCES jobs ON DELETE CASCADE,
    model TEXT NOT NULL,
    alias TEXT NOT NULL,
    under_policy INTEGER NOT NULL,
    PRIMARY KEY (job, alias)
) STRICT, WITHOUT ROWID;

CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    created_at INTEGER NOT NULL,
    actor TEXT NOT NULL,
    action TEXT NOT NULL,
    model TEXT,
    policy TEXT,
    policy_version INTEGER,
    detail TEXT NOT NULL  -- JSON
) STRICT;

CREATE INDEX events_by_action ON events (action, number);
CREATE INDEX events_by_actor ON events (actor, number);
CREATE INDEX events_by_model ON events (model, number);
