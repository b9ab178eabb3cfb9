-- The values of a task's placeholders, and how its work may be repeated or left undone.

alter table countersign.tasks
  add column params jsonb not null default '{}',
  add column date text,
  add column redo text not null default 'auto',
  add column allow_no_work boolean not null default false;
