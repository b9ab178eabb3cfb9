-- Runs only on a journal that has no grants yet, so that an upgrade keeps what a DBA has granted or revoked.

-- Takes back whatever the owner's default privileges have granted.
do $$
declare
  statement text;
begin
  for statement in
    select distinct format('revoke all on %s from %s', name, case grantee when 0 then 'public' else grantee::regrole::text end)
    from (
      select 'schema ' || nspname, nspowner, nspacl from pg_catalog.pg_namespace where nspname ~ '^countersign_journal(_private)?$'
      union all
      select oid::regclass::text, relowner, relacl from pg_catalog.pg_class
      where relnamespace in ('countersign_journal'::regnamespace, 'countersign_journal_private'::regnamespace)
    ) objects (name, owner, acl), aclexplode(acl)
    where grantee <> owner
  loop
    execute statement;
  end loop;
end $$;

grant usage on schema countersign_journal to public;
grant select on countersign_journal.changes, countersign_journal.tracked to public;
