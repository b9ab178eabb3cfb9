-- A task is weak if its criteria, apart from those on the agent's words, all look at nothing. A criterion that 0.2.0
-- or earlier stored has no trait for that, so the plainest cases are known by their text.
create function countersign.looks_at_nothing(criteria jsonb) returns boolean language sql immutable
return not exists (
  select from jsonb_array_elements(criteria) c
  where not countersign.reads_only_result(jsonb_build_array(c)) and not coalesce(case
    when c ? 'traits' then c @> '{"traits": {"looks_at_nothing": true}}'
    when c ->> 'type' in ('sql_count', 'sql_unchanged') then c ->> 'query' !~* '\m(from|table)\M|\w\s*\('
    when c ->> 'type' = 'command' then c ->> 'run' ~ '^\s*(true|:|exit 0|echo [\w ]*)\s*$'
  end, false));

create or replace function countersign.marks_of(t countersign.tasks) returns text[] language sql immutable
return case when t.state = 'cancelled' then '{}' else array_remove(array[
  case when t.agent is null then 'no_agent' end,
  case
    when t.criteria = '[]' then 'no_criteria'
    when countersign.reads_only_result(t.criteria) then 'only_own_words'
    -- The first condition spares nearly every task the second, which is slower.
    when t.criteria @? '$[*] ? (exists(@.traits.looks_at_nothing) || !exists(@.traits))'
      and countersign.looks_at_nothing(t.criteria) then 'looks_at_nothing'
  end,
  case when t.state = 'verified' and t.verification @> '{"heuristic": true}' then 'heuristic_passes' end,
  case when t.baseline @> '{"passed_before_work": true}' and not t.allow_no_work then 'passed_before_work' end,
  case when t.verification @> '{"folder_chosen_by_agent": true}' then 'folder_chosen_by_agent' end
], null) end;

with marked as (
  insert into countersign.marked_tasks
  select 'looks_at_nothing', position, id from countersign.finished_tasks where 'looks_at_nothing' = any (marks)
  returning mark)
insert into countersign.counters select 'marked', array[mark], count(*) from marked group by mark;
