-- The version that `migrate` last finished for. Servers and workers of any other version refuse to work.
create table countersign.installation (
  only_row boolean primary key default true check (only_row),
  version text not null
);

-- The workers have stopped, and those of earlier versions reported less.
delete from countersign.workers;
