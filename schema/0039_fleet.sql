-- Open escalations in their order, however many closed ones come before them.
create index open_escalations on countersign.escalations (id) where closed_at is null;

-- A label that a person has typed in another case.
create index labels_in_any_case on countersign.task_labels (lower(label));
