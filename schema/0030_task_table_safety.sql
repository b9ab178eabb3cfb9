-- The ledger and the cut-over leave the user's database as it was: replication, and finished rows.

-- Under a publication, Postgres refuses to update or delete in a table that has neither this nor a primary key.
alter table countersign.counters replica identity full;
alter table countersign.dependency_lock replica identity full;

-- The worker reopens a finished row only for a mark that shows that the ledger knew of that finish. A restored ledger
-- does not. `unverified` covers every finished row but a verified one.
alter table countersign.stale_rows add column reopens text default 'any' constraint known_reopening check (reopens in ('unverified', 'any'));
alter table countersign.stale_rows alter column reopens drop default;
