// Logical replication copies no DDL, so a subscriber stops, for every table, at the first row of a table or column that
// it lacks. These two statements go around a change of the schema, inside its transaction.

/** Before Postgres 15 a publication has no list of columns. */
const PUBLISHED = `
  select pubname, schemaname, tablename, attrelid, attname
  from pg_catalog.pg_publication_tables p
    join pg_catalog.pg_attribute on attrelid = format('%I.%I', schemaname, tablename)::regclass
  where schemaname ~ '^countersign(_journal_private)?$' and attnum > 0 and not attisdropped
    and coalesce(to_jsonb(p) -> 'attnames' ? attname, true)`;

export const NOTE_PUBLISHED = `do $$ begin
  perform set_config('countersign.published', coalesce(jsonb_agg(attrelid || '.' || attname), '[]')::text, true) from (${PUBLISHED}) published;
end $$;`;

/** New tables or columns in an already published schema are refused only while a replication slot shows a subscriber. */
export const REFUSE_NEWLY_PUBLISHED = `do $$
declare
  added record;
begin
  if current_setting('countersign.publish', true) = 'on' then return; end if;
  with published as (
    select *, current_setting('countersign.published')::jsonb ? (attrelid || '.' || attname) as is_old from (${PUBLISHED}) published)
  select string_agg(distinct pubname, ', ') as publications, string_agg(distinct name, ', ') as names into added
  from published, lateral (
    select case
      when not exists (select from published old where is_old and old.schemaname = published.schemaname) then 'the schema ' || schemaname
      when not exists (select from published old where is_old and old.attrelid = published.attrelid) then concat_ws('.', schemaname, tablename)
      else concat_ws('.', schemaname, tablename, attname) end as name) named
  where not is_old and (name = 'the schema ' || schemaname
    or exists (select from pg_catalog.pg_replication_slots where database = current_database()));
  if added.names is null then return; end if;
  raise object_not_in_prerequisite_state using message = format(
    'The publication %s would take in %s, and a subscriber that lacks a table or column stops. Nothing was changed. '
    'Either publish only your own tables or schemas; or disable the subscriptions, repeat this with '
    'PGOPTIONS="-c countersign.publish=on", add the same to each subscriber, and enable them.', added.publications, added.names);
end $$;`;
