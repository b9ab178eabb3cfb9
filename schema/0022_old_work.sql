-- Old work is checked against today's data, long after its agent said "done". The outcome says nothing about the agent.

alter table countersign.verifications add column old_work boolean not null default false;

create or replace function countersign.is_earned(v countersign.verifications) returns boolean language sql immutable
return v.verdict is not null and not v.imported and not v.old_work
  and not (v.verdict = 'PASS' and (v.checks = '[]' or v.checks @? '$[*] ? (@.status != "pass")'));
