-- A task waits for a person only by asking, so those that earlier versions left waiting get their questions.

-- As questionAbout() in core/task/questions.ts.
create function countersign.question_about(prompt text) returns text language sql
return case
  when prompt = 'an operator''s approval' then 'Is the work right?'
  when prompt like '%?' then prompt
  else 'Does the work meet this: "' || left(prompt, 970) || '"?'
end;

create function countersign.with_questions(checks jsonb) returns jsonb language sql
return (
  select jsonb_agg(case
    when c ->> 'status' = 'skipped'
      then jsonb_build_object('question', countersign.question_about(btrim(c ->> 'expected', E' \t\r\n'))) || c
    else c
  end order by number)
  from jsonb_array_elements(checks) with ordinality given (c, number)
);

-- As awaitsApproval() in core/task/task.ts.
create function countersign.awaits_approval(review jsonb, checks jsonb) returns boolean language sql
return review @> '{"due_at": null, "errors": 0}' and checks @? '$[*] ? (@.status == "skipped")'
  and not checks @? '$[*] ? (@.status == "fail")';

update countersign.tasks
set verification = jsonb_set(verification, '{checks}', countersign.with_questions(verification -> 'checks'))
where state = 'pending_review' and countersign.awaits_approval(review, verification -> 'checks');

drop function countersign.awaits_approval, countersign.with_questions, countersign.question_about;

-- As verdict_counts in schema/current/5_counters.sql.
insert into countersign.counters
select 'answered', '{}', count(*)
from countersign.verifications v join countersign.tasks t on t.id = v.task_id
where v.decided_by is not null and countersign.is_earned(v) and not t.hidden and (
  select asked.verdict is null and not asked.checks @? '$[*] ? (@.status == "fail" || @.status == "error")'
  from countersign.verifications asked
  where (asked.task_id, asked.attempt) = (v.task_id, v.attempt) and asked.id < v.id order by asked.id desc limit 1)
having count(*) > 0;
