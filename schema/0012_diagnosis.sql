-- What `doctor` needs to name a cause.

-- Why Temporal did not take the routine's Schedule at the last try.
alter table countersign.routines add column schedule_error text;

-- Where a worker runs, and how far its clock is ahead of Postgres's.
alter table countersign.workers add column host text, add column clock_ahead_ms float8;
