-- Under a publication, Postgres refuses to update or delete in a table that has neither this nor a primary key.
alter table countersign.counters replica identity full;
alter table countersign.dependency_lock replica identity full;
