-- An agent that only speaks Postgres. Its first attempt is rejected, and it does the correction task.
\set ON_ERROR_STOP on
create table if not exists greetings (text text);

-- A claim is two statements, each committed: ask, then wait. The baseline is taken in between.
select countersign.request_next('greeter', '{"only_assigned": true}') as request \gset
select id as task, briefing from countersign.wait_for_answer(:'request') \gset
\echo :briefing

-- The work and the "done" commit together, or not at all.
begin;
insert into greetings values ('Hello'), ('Bonjour');
select countersign.complete_task(:'task', 'Added three greetings', 'greeter');
commit;

select next_task, next_task is not null as has_more_to_do from countersign.wait_for_verdict(:'task') \gset

\if :has_more_to_do
  select * from countersign.feedback(:'task');
  select countersign.request_claim(:'next_task', 'greeter') as request \gset
  select id, state from countersign.wait_for_answer(:'request');

  begin;
  insert into greetings values ('Hej');
  select countersign.complete_task(:'next_task', 'Added the third greeting', 'greeter');
  commit;
\endif

select id, verification_status from countersign.wait_for_verdict(:'task');
