-- PostgreSQL starts at the second schema. SQLite has the first three functions in sqlite.c.
-- Advisory locks with two keys start with 1098085241, which is "Assy" in ASCII.

CREATE TABLE assay_schema (
    version bigint NOT NULL,
    imported_up_to bigint  -- the last sequence number of the state folder that was imported
);
INSERT INTO assay_schema VALUES (0);

CREATE FUNCTION clock_now() RETURNS bigint VOLATILE LANGUAGE sql AS $$
    SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint
$$;

CREATE SEQUENCE assay_sequence;

-- The session lock lasts for these few steps only, with no round trip to the client inside it. The
-- shared lock on the number itself lasts until the transaction ends, for settled_sequence() to see.
CREATE FUNCTION next_sequence() RETURNS bigint VOLATILE LANGUAGE plpgsql AS $$
DECLARE
    drawn bigint;
    ignored text;
BEGIN
    ignored := pg_advisory_lock(1098085241, -1);
    drawn := greatest(nextval('assay_sequence'), clock_now());
    ignored := pg_advisory_xact_lock_shared(drawn);
    drawn := setval('assay_sequence', drawn);
    ignored := pg_advisory_unlock(1098085241, -1);
    RETURN drawn;
END $$;

-- A slot of job_counts that no other transaction in progress has.
CREATE FUNCTION count_slot() RETURNS bigint VOLATILE LANGUAGE plpgsql AS $$
DECLARE
    slot integer := 0;
BEGIN
    WHILE NOT pg_try_advisory_xact_lock(1098085241, slot) LOOP
        slot := slot + 1;
    END LOOP;
    RETURN slot;
END $$;

-- Every sequence number up to the result belongs to a transaction that has ended. Numbers commit
-- out of order, so the change feed goes no further than this. The last value itself may have been
-- drawn but not yet locked, so it is read under next_sequence()'s lock.
CREATE FUNCTION settled_sequence() RETURNS bigint VOLATILE LANGUAGE plpgsql AS $$
DECLARE
    newest bigint;
BEGIN
    PERFORM pg_advisory_lock(1098085241, -1);
    SELECT last_value INTO newest FROM assay_sequence;
    PERFORM pg_advisory_unlock(1098085241, -1);
    RETURN least(newest, (
        SELECT min((classid::bigint << 32) | objid::bigint) - 1 FROM pg_locks
        WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ShareLock'
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())));
END $$;
