-- When any worker last reported. A worker's own row goes when it stops.
alter table countersign.surveillance add column watched_at timestamptz;
update countersign.surveillance set watched_at = (select max(seen_at) from countersign.workers);

-- The times in which no worker reported. They are added to the leases and waits that they fell in.
create table countersign.outages (
  began_at timestamptz not null,
  ended_at timestamptz primary key
);

alter table countersign.verifications add column checked_by_author boolean;
