// The SQL that installs the journal, or brings an older one up to date with its entries.
import { readFileSync } from 'node:fs';
import { isRestored, RESTORED } from '../../criteria/sql-changes/completeness.ts';
import type { ReadJson } from '../../criteria/sql-changes/journal.ts';
import { functionStamp } from '../../criteria/sql-changes/tables.ts';
import { NOTE_PUBLISHED, REFUSE_NEWLY_PUBLISHED } from '../../store/publications.ts';

export const PRIVATE = 'countersign_journal_private';
export const IS_INSTALLED = `pg_catalog.to_regclass('${PRIVATE}.settings') is not null`;

const JOURNAL_VERSION = 2;

/** SQL for the version of the installed journal. The first had no number. Any role can read a comment. */
export const INSTALLED_VERSION = `coalesce(substring(
  pg_catalog.obj_description(pg_catalog.to_regnamespace('${PRIVATE}'), 'pg_namespace') from 'version ([0-9]+)')::int, 1)`;

/** The SQLSTATE of a notice that tells the user what `track` has changed. */
export const NOTE_SQLSTATE = 'CS002';

const FILES = ['tables', 'pruning', 'recording', 'reading', 'tracking'];

const LACKS_ROW_SECURITY = `
  exists (select from countersign_journal.tracked join pg_class t on t.oid = relid where relrowsecurity)
  and exists (select from pg_class where relnamespace = '${PRIVATE}'::regnamespace and relname = 'journal_entries' and not relrowsecurity)`;

/**
 * - It runs again after a restore without grants or without rows.
 * - It runs as the journal's owner, since the triggers could not call a new function that a superuser owns.
 * - A baseline notes the `xmin` of each trigger's function, to notice a replacement. A comment leaves `xmin` alone, so
 *   the comment says which `xmin` the new function stands for.
 */
export function installationSql(): string {
  return `${NOTE_PUBLISHED}

do $install$
declare
  was_installed boolean := ${IS_INSTALLED};
  lacks_grants boolean := not was_installed or (select nspacl is null from pg_catalog.pg_namespace where nspname = 'countersign_journal');
  is_outdated boolean := was_installed and ${INSTALLED_VERSION} < ${JOURNAL_VERSION};
  own_role text := current_setting('role');
  stamps jsonb;
  replaced record;
begin
if was_installed then
  if ${INSTALLED_VERSION} > ${JOURNAL_VERSION} then
    raise 'A newer version of Countersign has installed this journal. Run "track" of that version.';
  end if;
  if not (is_outdated or lacks_grants) and exists (select from ${PRIVATE}.settings) then return; end if;
  perform set_config('role', pg_get_userbyid(relowner), true) from pg_catalog.pg_class where oid = '${PRIVATE}.settings'::regclass;
  -- A write takes its locks in this order too.
  lock table ${PRIVATE}.journal_entries;
end if;
select jsonb_object_agg(oid, ${functionStamp('f')}) into stamps from pg_catalog.pg_proc f
where pronamespace = pg_catalog.to_regnamespace('${PRIVATE}') and proname ~ '^record_';

${FILES.map(executeFile).join('\n\n')}

if lacks_grants then
${executeFile('grants')}
end if;

for replaced in select oid::regprocedure as name, xmin, stamps ->> oid::text as stamp from pg_catalog.pg_proc where stamps ? oid::text loop
  execute format('comment on function %s is %L', replaced.name, format('%s stands for %s', replaced.xmin, replaced.stamp));
end loop;
comment on schema ${PRIVATE} is 'The journal of Countersign, version ${JOURNAL_VERSION}';
if is_outdated then
  perform ${PRIVATE}.hold_until_workers_report();
  raise notice sqlstate '${NOTE_SQLSTATE}' using message = 'The journal was upgraded, with its entries.';
end if;
perform set_config('role', own_role, true);
end $install$;

${REFUSE_NEWLY_PUBLISHED}`;
}

function executeFile(name: string): string {
  return `execute $journal$\n${readFileSync(new URL(`${name}.sql`, import.meta.url), 'utf8')}$journal$;`;
}

/** What `doctor` says about a journal as a whole. Running `track` again fixes each of these faults. */
export async function findJournalFault(read: ReadJson): Promise<string | undefined> {
  if (await read<boolean>(`select to_json(${INSTALLED_VERSION} < ${JOURNAL_VERSION})`)) {
    return 'An older version installed its journal, which can fail writes and backups';
  }
  if (await read<boolean>(`select to_json(${LACKS_ROW_SECURITY})`)) {
    return 'A tracked table has got row level security, and members of pg_read_all_data can still read its rows in the journal';
  }
  return (await isRestored(read)) ? `Its ${RESTORED}` : undefined;
}
