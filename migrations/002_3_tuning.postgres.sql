-- Every job passes through these small tables, and their dead rows would slow each claim.
ALTER TABLE queue SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
                       autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
ALTER TABLE outbox SET (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000,
                        autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);
ALTER TABLE job_counts SET (fillfactor = 20, vacuum_truncate = false);

-- Compressing a run of a few kilobytes costs more than writing it.
ALTER TABLE runs SET (toast_tuple_target = 8160);
ALTER TABLE requests SET (toast_tuple_target = 8160, vacuum_truncate = false);
