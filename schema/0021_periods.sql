-- Lets the audit of a period read only that period's rows.

create index finished_by_time on countersign.tasks (updated_at)
  where state in ('verified', 'rejected', 'failed', 'cancelled');
create index verdicts_by_time on countersign.verifications (at) where verdict is not null;
create index turn_backs_by_time on countersign.events (at) where type = 'turned_back';
