import pg from 'pg';
import { messageOf, refuse } from '../../core/errors.ts';
import { durationSetting } from '../../core/time.ts';
import { PostgresClient } from '../../store/connection.ts';
import { isConnectionFailure, sqlState } from '../../store/database.ts';
import { INSTALLED_VERSION, IS_INSTALLED, installationSql, NOTE_SQLSTATE, PRIVATE } from './installation.ts';

interface TrackRequest {
  /** With `remove`, none means all. */
  tables: string[];
  remove?: boolean | undefined;
  /** How long the entries of all tables are kept. Left out, it stays as it is. */
  keep?: string | undefined;
}

export interface Tracked {
  tracked: string[];
  /** What else has changed, in sentences. */
  notes?: string[];
}

/** A trigger is added under a lock, and other writes queue behind one that waits, so the wait is short. */
const BEGIN = `begin isolation level read committed;
set local lock_timeout = '5s';
set local client_min_messages = notice;
do $$ begin perform pg_catalog.pg_advisory_xact_lock(pg_catalog.hashtextextended('countersign.track', 0)); end $$;`;

const IN_USE = 'Another transaction is using a table. Nothing was changed; try again.';
const ADVICE_BY_SQLSTATE: Record<string, string> = {
  '42501':
    "Connect as the tables' owner. That role has to own the journal too or, the first time, have CREATE on the database.",
  '55P03': IN_USE,
  '40P01': IN_USE,
};

/** The whole script, for `track` to run or for a DBA to read. It is one transaction, and safe to repeat. */
export function trackingSql({ tables, remove, keep }: TrackRequest): string {
  if (remove && keep !== undefined) refuse('invalid', '--keep does not go with --remove.');
  if (!remove && keep === undefined && tables.length === 0) refuse('invalid', 'Name the tables to track.');
  const found = tables.map((table) => `${PRIVATE}.find_table(${pg.escapeLiteral(table)})`);
  return [BEGIN, ...(remove ? [removal(found)] : [installationSql(), tracking(found, keep)]), 'commit;'].join('\n\n');
}

/** Runs `trackingSql` as the tables' owner, and returns the tables that are tracked afterwards. */
export async function track(ownerUrl: string, request: TrackRequest): Promise<Tracked> {
  if (!/^postgres(ql)?:\/\//.test(ownerUrl)) refuse('invalid', '--url needs a URL like postgres://user@host/database.');
  const sql = trackingSql(request);
  const client = new PostgresClient({ connectionString: ownerUrl, connectionTimeoutMillis: 10_000 });
  client.on('error', () => {});
  const notes: string[] = [];
  client.on('notice', ({ code, message = '' }) => code === NOTE_SQLSTATE && notes.push(message));
  try {
    await client.connect();
    const { rows } = await client.query(`select current_setting('server_version_num')::int >= 140000 as is_recent`);
    if (!rows[0].is_recent) throw new Error('Tracking needs Postgres 14 or later.');
    await client.query(sql);
    if (!(await client.query(`select where ${IS_INSTALLED}`)).rowCount) return { tracked: [] };
    const tracked = await client.query(
      'select relid::regclass::text as name from countersign_journal.tracked join pg_class on oid = relid order by 1',
    );
    return { tracked: tracked.rows.map(({ name }) => name), ...(notes.length > 0 && { notes }) };
  } catch (error) {
    const advice = ADVICE_BY_SQLSTATE[sqlState(error) ?? ''];
    if (!advice && isConnectionFailure(error)) refuse('unavailable', `Cannot reach the database: ${messageOf(error)}`);
    refuse('invalid', advice ? `${messageOf(error)}. ${advice}` : messageOf(error));
  } finally {
    await client.end();
  }
}

function tracking(found: string[], keep: string | undefined): string {
  return [
    ...found.map((table) => `select ${PRIVATE}.track(${table});`),
    ...(keep === undefined
      ? []
      : [`select ${PRIVATE}.set_keep(${durationSetting('--keep', keep)} * interval '1 ms');`]),
    `select ${PRIVATE}.prune_all();`,
    `select ${PRIVATE}.match_row_security();`,
  ].join('\n');
}

/** The journal goes with its last table. A view of the user's that reads the journal makes this fail. */
function removal(found: string[]): string {
  const untracking = found.map((table) => `perform ${PRIVATE}.untrack(${table});`);
  const others = `select from ${PRIVATE}.tracked_tables join pg_catalog.pg_class on oid = relid`;
  // Removing a table upgrades no journal, so that it works under any publication.
  const matchRowSecurity = `if ${INSTALLED_VERSION} > 1 then perform ${PRIVATE}.match_row_security(); end if;`;
  const body = [
    `if not (${IS_INSTALLED}) then return; end if;`,
    ...(found.length > 0 ? [...untracking, `if exists (${others}) then ${matchRowSecurity} return; end if;`] : []),
    'drop view countersign_journal.changes, countersign_journal.tracked;',
    `drop schema countersign_journal, ${PRIVATE} cascade;`,
  ].join('\n  ');
  // The body is a string literal, since a table's name could end a dollar-quoted one.
  return `do ${pg.escapeLiteral(`begin\n  ${body}\nend`)};`;
}
