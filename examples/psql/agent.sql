-- An agent that only speaks Postgres. Its work and its "done" commit together, or not at all.
\set ON_ERROR_STOP on

begin;
create table if not exists greetings (text text);
insert into greetings values ('Hello'), ('Bonjour'), ('Hej');
select countersign.complete_task('fill-greetings', 'Added three greetings', 'greeter');
commit;

-- The checks run after the commit, so wait for them.
do $$ begin
  for tries in 1..300 loop
    exit when (select verification_status <> 'pending_review' from countersign.agent_tasks where id = 'fill-greetings');
    perform pg_sleep(0.1);
  end loop;
end $$;

select id, verification_status, feedback from countersign.agent_tasks where id = 'fill-greetings';
