import type pg from 'pg';
import { messageOf } from '../core/errors.ts';
import type { SourceAnswer, SourceProblem, SourceQuery } from '../core/sources.ts';
import { isConnectionFailure, socketOf, sqlState } from './database.ts';

/** Few rows are fetched, but one value, notice or error message can be a gigabyte. */
const MAX_ANSWER_BYTES = 1024 * 1024;
const MAX_LOCK_WAIT_MS = 5000;
/** How long after its own timeout Postgres is still given to say so. */
const GRACE_MS = 2000;

const PLACEHOLDER = /('?)\{\{\s*(\w+)\s*\}\}\1/g;

/** A member of a superuser's role can become one, and the other three reach the server's files and shell. */
const IS_PRIVILEGED = `
  select from pg_catalog.pg_roles
  where (rolsuper or rolname in ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))
    and pg_catalog.pg_has_role(session_user, oid, 'member')`;

/** By default Postgres runs a query to its end for a client that has gone. The setting came in 14, and not to Windows. */
const END_WITH_THE_CONNECTION = `
  select pg_catalog.set_config('client_connection_check_interval', '1s', true)
  where pg_catalog.current_setting('client_connection_check_interval', true) is not null
    and pg_catalog.version() !~* 'windows|visual c|mingw'`;

const PROBLEM_BY_SQLSTATE: Record<string, SourceProblem> = {
  '42P01': 'missing_object', // table
  '42703': 'missing_object', // column
  '3F000': 'missing_object', // schema
  '42601': 'malformed', // syntax, or several statements
  '42P11': 'malformed', // SELECT INTO
  '0A000': 'malformed', // a CTE that writes
  '42P02': 'malformed', // $1
  '42P18': 'malformed', // a placeholder of no certain type
  '08P01': 'malformed', // a placeholder inside a string or a comment
  '55P03': 'unreachable', // a lock that was not given up
  '40001': 'unreachable', // a conflict with recovery, on a replica
};

/** `ours` marks one of Countersign's own queries, for which any role will do. */
type SandboxedQuery = SourceQuery & { ours: boolean };

/**
 * Runs a stranger's query as the body of a cursor, in a read-only transaction that is always rolled back.
 * None of that confines a superuser, so one is refused.
 */
export async function runSandboxed(client: pg.PoolClient, query: SandboxedQuery): Promise<SourceAnswer> {
  const { timeoutMs } = query;
  const limits = enforceLimits(client, timeoutMs + GRACE_MS, query.cancelled);
  let answer: SourceAnswer;
  try {
    answer = await readCursor(client, query);
  } catch (error) {
    answer = limits.breach() ?? explain(error);
  }
  try {
    await client.query('rollback');
    // Session-level advisory locks outlive a rollback.
    await client.query('discard all');
    client.release();
  } catch {
    client.release(true);
  } finally {
    limits.lift();
  }
  return answer;
}

async function readCursor(
  client: pg.PoolClient,
  { source, sql, values, timeoutMs, rows, ours }: SandboxedQuery,
): Promise<SourceAnswer> {
  const bound = bindPlaceholders(sql, values);
  if ('problem' in bound) return bound;

  const setUp = await client.query(`begin read only;
    set local statement_timeout = ${timeoutMs};
    set local lock_timeout = ${Math.min(timeoutMs, MAX_LOCK_WAIT_MS)};
    ${END_WITH_THE_CONNECTION};
    ${IS_PRIVILEGED}`);
  if (!ours && [setUp].flat().at(-1)?.rowCount !== 0) {
    const message = `the role of source "${source}" is a superuser, can become one, or can reach the server's files. Give it a login role that has only SELECT`;
    return { problem: 'misconfigured', message };
  }

  // The extended protocol takes one statement only; `pg` would use the simple one when there are no parameters.
  const declaration = {
    text: `declare answer no scroll cursor for ${bound.sql}`,
    values: bound.values,
    queryMode: 'extended',
  };
  await client.query(declaration);
  const fetched = await client.query<(string | null)[]>({
    text: `fetch ${rows} from answer`,
    rowMode: 'array',
    types: { getTypeParser: () => String },
  });
  return { columns: fetched.fields.length, rows: fetched.rows };
}

type Problem = Extract<SourceAnswer, { problem: SourceProblem }>;

function bindPlaceholders(sql: string, known: SourceQuery['values']): { sql: string; values: string[] } | Problem {
  const values: string[] = [];
  let unknown: string | undefined;
  const bound = sql.replace(PLACEHOLDER, (whole, _quote, name: string) => {
    if (name === 'task_id') return `$${values.push(known.task_id)}`;
    if (name === 'started_at') return `$${values.push(known.started_at)}::timestamptz`;
    // Not every {{x}} is a placeholder: '{{1}}' is an array.
    if (!/^\d+$/.test(name)) unknown = whole;
    return whole;
  });
  if (unknown === undefined) return { sql: bound, values };
  return { problem: 'malformed', message: `unknown placeholder ${unknown}; there are {{task_id}} and {{started_at}}` };
}

function explain(error: unknown): Problem {
  const code = sqlState(error) ?? '';
  const problem = PROBLEM_BY_SQLSTATE[code] ?? (isConnectionFailure(error) ? 'unreachable' : 'failed');
  const hint = ['08P01', '42P18'].includes(code)
    ? ` (a placeholder is a bound parameter: keep it out of strings and comments, as in '%' || {{task_id}}::text)`
    : '';
  return { problem, message: messageOf(error) + hint };
}

/** Cuts the connection when the answer is too large, too late or no longer wanted, which Postgres cannot be left to do. */
function enforceLimits(
  client: pg.PoolClient,
  deadlineMs: number,
  cancelled: AbortSignal | undefined,
): { breach(): Problem | undefined; lift(): void } {
  const stream = socketOf(client);
  let breach: Problem | undefined;
  let received = 0;
  const cut = (message: string): void => {
    breach ??= { problem: 'failed', message };
    stream.destroy();
  };
  const countBytes = (chunk: Buffer): void => {
    received += chunk.length;
    if (received > MAX_ANSWER_BYTES) cut('the answer is larger than 1 MiB');
  };
  const timer = setTimeout(cut, deadlineMs, 'the database did not answer within the timeout');
  const abandon = (): void => cut('the check was cancelled');
  stream.on('data', countBytes);
  cancelled?.addEventListener('abort', abandon);
  return {
    breach: () => breach,
    lift: () => {
      clearTimeout(timer);
      stream.off('data', countBytes);
      cancelled?.removeEventListener('abort', abandon);
    },
  };
}
