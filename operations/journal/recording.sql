-- The triggers' functions. They never fail a write: rows that cannot be recorded leave an entry of kind x instead.
-- They take each row whole and name no column, since naming a virtual generated column in a trigger is an error.

-- The columns for which to_json() would call an extension's or a user's cast, or null. Such a cast can fail or lose
-- digits, as PostGIS's does, so the journal takes these values in the text form that pg_dump uses.
create or replace function countersign_journal_private.columns_as_text(relid oid) returns text[] language plpgsql stable as $$
begin
  -- Built-in types have an oid below 16384, and to_json() ignores their casts.
  if not (exists (select from pg_attribute where attrelid = relid and atttypid >= 16384)
    and exists (select from pg_cast where castsource >= 16384 and casttarget = 'json'::regtype)) then
    return null;
  end if;
  return (
    with recursive types (name, type) as (
      select attname, atttypid from pg_attribute where attrelid = relid and atttypid >= 16384
      union select name, part from types, lateral (
        select unnest(array[typbasetype, typelem] || array(select atttypid from pg_attribute where attrelid = typrelid))
        from pg_type where oid = type) parts (part)
      where part >= 16384)
    select array_agg(distinct name::text) from types
    where (select true from pg_cast where castsource = type and casttarget = 'json'::regtype));
end $$;

-- Version 1 had this with two arguments.
drop function if exists countersign_journal_private.with_markers(text, text);

-- Replaces a large value by its digest, and marks a JSON null, which to_json() writes like a SQL NULL. `fields` is the
-- row as a record literal, where only a SQL NULL is empty. A value that could be taken for a marker is digested too.
-- An array that does not start at 1 is kept as text, since JSON would lose its bounds.
create or replace function countersign_journal_private.with_markers(image text, fields text, as_text text[]) returns text
language plpgsql as $$
begin
  return (
    select json_object_agg(key, case
      when octet_length(value::text) > 2000 or strpos(value::text, '$countersign') > 0
        then json_build_object('$countersign', encode(sha256(convert_to(value::text, 'UTF8')), 'base64'))
      when json_typeof(value) = 'null' and field <> '' then '{"$countersign": "null"}'
      else value end)
    from (
      select key, field[1], case
        when (key = any (as_text) and field[1] <> '' or field[1] ~ '^"?[[][-0-9]+:') is not true then value
        when field[1] like '"%' then to_json(regexp_replace(left(substr(field[1], 2), -1), E'(["\\\\])\\1', E'\\1', 'g'))
        else to_json(field[1]) end as value
      from rows from (json_each(image::json), regexp_matches(fields, '[(,]("(?:[^"]|"")*"|[^,)]*)', 'g')) given (key, value, field)
      offset 0) columns);
end $$;

create or replace function countersign_journal_private.image_of(fields record, relid oid, as_text text[]) returns text
language plpgsql as $$
declare
  image text;
begin
  if as_text is null then
    image := to_json(fields);
  else
    -- Those columns are set to null here, so that no cast runs, and with_markers() fills in their text.
    begin
      image := to_json(jsonb_populate_record(fields, jsonb_object(as_text, array_fill(null::text, array[cardinality(as_text)]))));
    exception when integrity_constraint_violation then
      -- A domain takes no null. This way is slower, since it is planned for each row.
      execute (
        select format('select to_json(kept.*) from (select %s from (select $1::%s as whole offset 0) given) kept',
          string_agg(format(case when attname = any (as_text) then 'null as %I' else '(whole).%I' end, attname), ', ' order by attnum),
          relid::regclass)
        from pg_attribute where attrelid = relid and attnum > 0 and not attisdropped)
      into image using fields::text;
    end;
  end if;
  if as_text is not null or octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
    or image like '%:[%' and fields::text like '%]={%' then
    return countersign_journal_private.with_markers(image, fields::text, as_text);
  end if;
  return image;
end $$;

-- This function and the next two fix the settings that change how a value is written as text.
create or replace function countersign_journal.digest_of(value anyelement) returns text
language sql stable set search_path = pg_catalog, pg_temp
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$ select encode(sha256(convert_to(to_json(value)::text, 'UTF8')), 'base64') $$;

-- For ordinary tables: one insert for a whole statement is several times faster than one for each row.
create or replace function countersign_journal_private.record_statement() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$
declare
  writer xid8 := pg_current_xact_id();
  written_at timestamptz := clock_timestamp();
  login_role text := session_user;
  task text := nullif(left(current_setting('countersign.task', true), 200), '');
  old_kind "char" := case tg_op when 'UPDATE' then 'o' else 'd' end;
  new_kind "char" := case tg_op when 'UPDATE' then 'n' else 'i' end;
  as_text text[];
  old_images text[];
  new_images text[];
  written bigint;
begin
  if tg_op = 'TRUNCATE' then
    insert into countersign_journal_private.journal_entries
    select writer, written_at, tg_relid, tg_relid, 't', login_role, task, json_agg(pg_relation_filenode(part))
    from (select relid from pg_partition_tree(tg_relid) union select tg_relid) parts (part);
    return null;
  end if;
  -- A write inside this block takes a subtransaction id, and a transaction with over 64 of them slows every session.
  -- So only a statement of many rows is written here, and the entries of a few rows are written after the block.
  begin
    as_text := countersign_journal_private.columns_as_text(tg_relid);
    if tg_op <> 'INSERT' then
      old_images := array(select countersign_journal_private.image_of(old_rows.*, tg_relid, as_text) from old_rows limit 1000);
    end if;
    if tg_op <> 'DELETE' then
      new_images := array(select countersign_journal_private.image_of(new_rows.*, tg_relid, as_text) from new_rows limit 1000);
    end if;
    written := cardinality(coalesce(old_images, new_images));
    if written = 1000 then
      if tg_op <> 'INSERT' then
        insert into countersign_journal_private.journal_entries
        select writer, written_at, tg_relid, tg_relid, old_kind, login_role, task, case
          when as_text is not null then countersign_journal_private.image_of(fields, tg_relid, as_text)
          when octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
            or image like '%:[%' and fields::text like '%]={%' then countersign_journal_private.with_markers(image, fields::text, null)
          else image end
        from (select case when as_text is null then to_json(old_rows.*)::text end, (old_rows.*)::record from old_rows offset 0) changed (image, fields);
      end if;
      if tg_op <> 'DELETE' then
        insert into countersign_journal_private.journal_entries
        select writer, written_at, tg_relid, tg_relid, new_kind, login_role, task, case
          when as_text is not null then countersign_journal_private.image_of(fields, tg_relid, as_text)
          when octet_length(image) > 2000 or image like '%$countersign%' or image like '%null%' and fields::text like '%null%'
            or image like '%:[%' and fields::text like '%]={%' then countersign_journal_private.with_markers(image, fields::text, null)
          else image end
        from (select case when as_text is null then to_json(new_rows.*)::text end, (new_rows.*)::record from new_rows offset 0) changed (image, fields);
      end if;
      get diagnostics written = row_count;
      old_images := null;
      new_images := null;
    end if;
  exception when others then
    insert into countersign_journal_private.journal_entries
    values (writer, written_at, tg_relid, tg_relid, 'x', login_role, task, format('%s: %s', sqlstate, left(sqlerrm, 500)));
    return null;
  end;
  insert into countersign_journal_private.journal_entries
  select writer, written_at, tg_relid, tg_relid, old_kind, login_role, task, unnest(old_images)
  union all select writer, written_at, tg_relid, tg_relid, new_kind, login_role, task, unnest(new_images);
  -- On average, writes remove old entries at least twice as fast as they add new ones.
  if hashtext(written_at::text) & 255 < written then
    perform countersign_journal_private.prune(greatest(1024, 4 * written));
  end if;
  return null;
end $$;

-- For partitioned tables and logical replicas: only a row trigger fires in a later partition, and for replicated rows.
create or replace function countersign_journal_private.record_row() returns trigger
language plpgsql security definer set search_path = pg_catalog, pg_temp set jit = off
set timezone = 'UTC' set datestyle = 'ISO' set intervalstyle = 'postgres' set extra_float_digits = 3 set bytea_output = 'hex'
as $$
declare
  written_at timestamptz := clock_timestamp();
  as_text text[];
  old_image text;
  new_image text;
  failure text;
begin
  begin
    as_text := countersign_journal_private.columns_as_text(tg_relid);
    if tg_op <> 'INSERT' then old_image := countersign_journal_private.image_of(old, tg_relid, as_text); end if;
    if tg_op <> 'DELETE' then new_image := countersign_journal_private.image_of(new, tg_relid, as_text); end if;
  exception when others then
    old_image := null;
    failure := format('%s: %s', sqlstate, left(sqlerrm, 500));
  end;
  insert into countersign_journal_private.journal_entries
  select pg_current_xact_id(), written_at, coalesce(pg_partition_root(tg_relid), tg_relid), tg_relid, kind::"char", session_user,
    nullif(left(current_setting('countersign.task', true), 200), ''), image
  from (values
    (case tg_op when 'UPDATE' then 'o' else 'd' end, old_image),
    (case tg_op when 'UPDATE' then 'n' else 'i' end, new_image),
    ('x', failure)) changed (kind, image)
  where image is not null;
  if hashtext(written_at::text) & 255 = 0 then perform countersign_journal_private.prune(1024); end if;
  return null;
end $$;
