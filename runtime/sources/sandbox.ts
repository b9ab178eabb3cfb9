import pg from 'pg';
import { messageOf } from '../../core/errors.ts';
import { describeKnown, isFromResult } from '../../core/task/placeholders.ts';
import { bindPlaceholders, type Parameter, unboundNames } from '../../criteria/sql/bind.ts';
import type { SourceAnswer, SourceFailure, SourceProblem, SourceQuery } from '../../criteria/sql/sources.ts';
import { isConnectionFailure, socketOf, sqlState } from '../../store/database.ts';
import { findUnseenExtension, MISREAD_TYPES, misreadByQuery, unseenOperators } from './extensions.ts';
import { awaitReplay, IS_REPLICA } from './replica.ts';
import {
  evadesPolicyError,
  hiddenFromQuery,
  hiddenRows,
  isPolicyError,
  type PolicyScope,
  policyScopes,
} from './row-security.ts';
import { findFilteredView } from './system-views.ts';
import { findUnseenTable } from './unreachable-tables.ts';

const MIB = 1024 * 1024;
/** Few rows are fetched, but one value, notice or error message can be a gigabyte. */
const MAX_ANSWER_BYTES = MIB;
/** The longest wait for a lock, or for a replica to catch up. */
const MAX_WAIT_MS = 5000;
/** Extra time after the statement timeout for Postgres to report that timeout itself. */
const GRACE_MS = 2000;
/** A timer that fires this late shows that the process was paused. */
const PAUSE_MS = 1000;

/** A member of a superuser's role can become one, and the other three reach the server's files and shell. */
const IS_PRIVILEGED = `
  select from pg_catalog.pg_roles
  where (rolsuper or rolname in ('pg_read_server_files', 'pg_write_server_files', 'pg_execute_server_program'))
    and pg_catalog.pg_has_role(session_user, oid, 'member')`;

/** By default Postgres keeps running a query after its client disconnects. The setting needs 14+, and not Windows. */
const CANCEL_ON_DISCONNECT = `
  select pg_catalog.set_config('client_connection_check_interval', '1s', true)
  where pg_catalog.current_setting('client_connection_check_interval', true) is not null
    and pg_catalog.version() !~* 'windows|visual c|mingw'`;

/**
 * Session-level advisory locks outlive a rollback. This must be one message, because a pooler may send a second message
 * to another session. That rules out `discard all`, which must be sent alone.
 */
const CLEAN_UP = 'rollback; select pg_catalog.pg_advisory_unlock_all(); deallocate all';

const PROBLEM_BY_SQLSTATE: Record<string, SourceProblem> = {
  '42P01': 'missing_object', // table
  '42703': 'missing_object', // column
  '3F000': 'missing_object', // schema
  '42601': 'malformed', // syntax, or several statements
  '42P11': 'malformed', // SELECT INTO
  '0A000': 'malformed', // a CTE that writes
  '42P02': 'malformed', // $1
  '42P18': 'malformed', // a placeholder of no certain type
  '55P03': 'unreachable', // a lock that was not given up
  '40001': 'unreachable', // a conflict with recovery, on a replica
  '40P01': 'unreachable', // a deadlock with a migration
  '25P03': 'unreachable', // this process was paused in mid-transaction
};

const OUT_OF_STRINGS = `a placeholder is a bound parameter: keep it out of strings and comments, as in '%' || {{task_id}}::text`;
const NOT_A_NAME =
  'a placeholder is a bound parameter: it cannot be a name, and its type goes after it, as in {{date}}::date';

/** An unknown function or operator, an ambiguous one, and an unknown type. */
const UNRESOLVED_NAME = ['42883', '42725', '42704'];

/**
 * `ours` marks one of Countersign's own queries, for which any role will do. `seesPart` marks a role that is meant to
 * see only what row level security shows it.
 */
type SandboxedQuery = SourceQuery & { ours: boolean; seesPart: boolean };

type BoundQuery = SandboxedQuery & { parameters: Parameter[] };

interface Session {
  /** Quoted as an identifier. */
  role: string;
  privileged: boolean;
  replica: boolean;
  evades: boolean;
  /** Whether the database has any of `MISREAD_TYPES`. */
  misreads: boolean;
}

/**
 * Runs an untrusted query as a cursor, in a read-only transaction that is always rolled back. That does not confine a
 * superuser, so superuser roles are refused.
 */
export async function runSandboxed(client: pg.PoolClient, query: SandboxedQuery): Promise<SourceAnswer> {
  const limits = enforceLimits(client, query);
  let answer: SourceAnswer;
  try {
    answer = await read(client, query);
  } catch (error) {
    answer = limits.violation() ?? explain(error);
  }
  try {
    await client.query(CLEAN_UP);
    client.release();
  } catch {
    client.release(true);
  } finally {
    limits.dispose();
  }
  return answer;
}

async function read(client: pg.PoolClient, given: SandboxedQuery): Promise<SourceAnswer> {
  const [unknown] = unboundNames(given.sql, given.values);
  if (unknown) {
    const message = `unknown placeholder {{${unknown}}}; there are ${describeKnown(given.values)}`;
    return { problem: 'malformed', message };
  }
  const query = { ...given, ...bindPlaceholders(given.sql, given.values) };

  const session = await begin(client, query);
  const { role, privileged, replica, evades } = session;
  if (privileged && !query.ours) {
    const message = `the role of source "${query.source}" is a superuser, can become one, or can reach the server's files. Give it a login role that has only SELECT`;
    return { problem: 'misconfigured', message };
  }
  const lag = replica && query.rows > 0 && (await awaitReplay(client, Math.min(query.timeoutMs, MAX_WAIT_MS)));
  if (lag) return lag;

  try {
    const answer = await readWithPolicies(client, query, session, policyScopes(query.seesPart, evades));
    if ('problem' in answer) return answer;
    const values = query.parameters.flatMap(({ value }) => value ?? []);
    return (await findFilteredView(client, { sql: query.sql, values }, role)) ?? answer;
  } catch (error) {
    const badResult = badResultField(error, query.parameters);
    if (badResult) return badResult;
    if (isPolicyError(error)) {
      // A function has turned `row_security` off for itself, so no policy can fix this.
      return { problem: 'hidden', message: `${messageOf(error)}. The role that reads that table needs BYPASSRLS` };
    }
    if (sqlState(error) === '42501') {
      const remedy = `Grant role ${role} what the query needs, such as usage on the schema and select on the table. "alter default privileges" covers later tables`;
      return { problem: 'hidden', message: `${messageOf(error)}. ${remedy}` };
    }
    if (UNRESOLVED_NAME.includes(sqlState(error) ?? '')) {
      await client.query('rollback to start');
      return (await findUnseenExtension(client, messageOf(error))) ?? explain(error);
    }
    if (sqlState(error) !== '42P01' || explain(error).problem !== 'missing_object') throw error;
    await client.query('rollback to start');
    return (await findUnseenTable(client, messageOf(error), role)) ?? explain(error);
  }
}

/** Always uses `read committed`, so that the query sees what a replica has replayed since the `begin`. */
async function begin(client: pg.PoolClient, { sql, timeoutMs, settings = {}, seesPart }: BoundQuery): Promise<Session> {
  const chosen = Object.entries(settings).map(
    ([name, value]) => `select pg_catalog.set_config(${pg.escapeLiteral(name)}, ${pg.escapeLiteral(value)}, true);`,
  );
  // The idle timeout frees the query's locks if this process is paused or cut off.
  const results = await client.query<Session>(`begin isolation level read committed, read only;
    set local statement_timeout = ${timeoutMs};
    set local lock_timeout = ${Math.min(timeoutMs, MAX_WAIT_MS)};
    set local idle_in_transaction_session_timeout = ${timeoutMs + GRACE_MS};
    ${chosen.join('')}
    ${CANCEL_ON_DISCONNECT};
    savepoint start;
    select pg_catalog.quote_ident(current_user) as role, exists (${IS_PRIVILEGED}) as privileged, ${IS_REPLICA} as replica,
      pg_catalog.set_config('row_security', (evades or ${seesPart})::text, true), evades,
      exists (${MISREAD_TYPES}) as misreads
    from (select ${evadesPolicyError(sql)} as evades offset 0) functions`);
  return [results].flat().at(-1)?.rows[0] as Session;
}

/** Tries the scopes in order, moving on when Postgres reports that a policy applies outside the current scope. */
async function readWithPolicies(
  client: pg.PoolClient,
  query: BoundQuery,
  session: Session,
  [scope, ...wider]: PolicyScope[],
): Promise<SourceAnswer> {
  try {
    return await readCursor(client, query, session, scope as PolicyScope);
  } catch (error) {
    if (!isPolicyError(error) || wider.length === 0) throw error;
    await client.query('rollback to start; set local row_security = on');
    return readWithPolicies(client, query, session, wider);
  }
}

async function readCursor(
  client: pg.PoolClient,
  { sql, parameters, rows, seesPart }: BoundQuery,
  { role, misreads }: Session,
  scope: PolicyScope,
): Promise<SourceAnswer> {
  const values = parameters.map(({ value }) => value);
  // The extended protocol takes one statement only; `pg` would use the simple one when there are no parameters.
  const declaration = { text: `declare answer no scroll cursor for ${sql}`, values, queryMode: 'extended' };
  await client.query(declaration);

  const fetch = `fetch ${rows} from answer`;
  // The planner overestimates this query's cost, and JIT compilation would take far longer than running it.
  const inspect = (): string => `set local jit = off; ${hiddenFromQuery(sql, scope, seesPart)}`;
  const scripts: Record<PolicyScope, () => string> = {
    nowhere: () => fetch,
    plan: () => `${inspect()}; set local row_security = off; ${fetch}`,
    functions: () => `${fetch}; ${inspect()}`,
  };
  const inspectTypes = misreads ? `; set local jit = off; ${await misreadByQuery(sql, seesPart)}` : '';
  const sent = await client.query<string[]>({
    text: scripts[scope]() + inspectTypes,
    rowMode: 'array',
    types: { getTypeParser: () => String },
  });
  const results = [sent].flat();
  const misread = (misreads && results.pop()?.rows) || [];
  const resultOf = (name: string): pg.QueryArrayResult<string[]> | undefined =>
    results.find(({ command }) => command === name);
  const hidden = resultOf('SELECT')?.rows ?? [];
  if (hidden.length > 0) return hiddenRows(hidden, { role, seesPart });
  if (misread.length > 0) return unseenOperators(misread);
  const answer = resultOf('FETCH') as pg.QueryArrayResult;
  return { columns: answer.fields.length, rows: answer.rows };
}

/** Postgres names the parameter that it could not read in the error's context, in every language. */
function badResultField(error: unknown, parameters: Parameter[]): SourceFailure | undefined {
  if (!(error instanceof pg.DatabaseError) || !error.code?.startsWith('22')) return undefined;
  const [, number] = /^[^$\n"]*\$(\d+)/.exec(error.where ?? '') ?? [];
  const name = parameters[Number(number) - 1]?.name;
  if (name === undefined || !isFromResult(name)) return undefined;
  return { problem: 'bad_result', message: `the query cannot use {{${name}}}: ${error.message}`, code: error.code };
}

/** Classifies an error by its SQLSTATE and the C function that raised it, because the message may be translated. */
function explain(error: unknown): SourceFailure {
  const code = sqlState(error) ?? '';
  const routine = error instanceof pg.DatabaseError ? error.routine : undefined;
  // PgBouncer also uses 08P01 for its own errors, such as a lost server connection.
  const isStrayPlaceholder = code === '08P01' && routine === 'exec_bind_message';
  // An unknown alias has the same code as a missing table, but the agent's work cannot fix it.
  const isMalformed = isStrayPlaceholder || routine === 'errorMissingRTE';
  const otherwise = isConnectionFailure(error) ? 'unreachable' : 'failed';
  const problem = isMalformed ? 'malformed' : (PROBLEM_BY_SQLSTATE[code] ?? otherwise);
  const message = messageOf(error);
  if (isStrayPlaceholder || code === '42P18') return { problem, message: `${message} (${OUT_OF_STRINGS})`, code };
  return { problem, message: code === '42601' && /\$\d/.test(message) ? `${message} (${NOT_A_NAME})` : message, code };
}

/** Closes the connection if the answer is too large, too late or cancelled. Postgres cannot be relied on for this. */
function enforceLimits(
  client: pg.PoolClient,
  { timeoutMs, extraBytes = 0, cancelled }: SourceQuery,
): { violation(): SourceFailure | undefined; dispose(): void } {
  const [deadlineMs, maxBytes] = [timeoutMs + GRACE_MS, MAX_ANSWER_BYTES + extraBytes];
  const stream = socketOf(client);
  let violation: SourceFailure | undefined;
  let received = 0;
  const disconnect = (message: string): void => {
    violation ??= { problem: 'failed', message };
    stream.destroy();
  };
  const countBytes = (chunk: Buffer): void => {
    received += chunk.length;
    if (received > maxBytes) disconnect(`the answer is larger than ${Math.floor(maxBytes / MIB)} MiB`);
  };
  let timer: NodeJS.Timeout;
  const startTimer = (): void => {
    const due = performance.now() + deadlineMs;
    timer = setTimeout(() => {
      // After a process pause, timers fire before sockets are read, so the answer may already have arrived.
      if (performance.now() - due > PAUSE_MS) startTimer();
      else disconnect('the database did not answer within the timeout');
    }, deadlineMs);
  };
  startTimer();
  const onCancel = (): void => disconnect('the check was cancelled');
  stream.on('data', countBytes);
  cancelled?.addEventListener('abort', onCancel);
  return {
    violation: () => violation,
    dispose: () => {
      clearTimeout(timer);
      stream.off('data', countBytes);
      cancelled?.removeEventListener('abort', onCancel);
    },
  };
}
