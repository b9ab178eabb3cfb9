import type { Duplex } from 'node:stream';
import pg from 'pg';
import type { Logger } from 'pino';
import type { Page, TwoWayPage } from '../core/contract/responses.ts';
import { messageOf } from '../core/errors.ts';
import { ConnectionError, PostgresClient } from './connection.ts';

export type Database = pg.Pool;
/** The pool, or one connection of it inside a transaction. */
export type Queryable = Pick<pg.PoolClient, 'query'>;
export type Transaction = pg.PoolClient;

/** A part of a list whose length is known. */
export interface Slice {
  offset: number;
  limit: number;
}

const { TIMESTAMPTZ } = pg.types.builtins;
const parseDate: (text: string) => Date = pg.types.getTypeParser(TIMESTAMPTZ);
const types = new pg.TypeOverrides();
types.setTypeParser(TIMESTAMPTZ, (text) => parseDate(text).toISOString());

/** The error of `pg` for a statement that got no answer within `query_timeout`. */
const NO_ANSWER = 'Query read timeout';

/** Makes Postgres end the session of a host that has vanished within 30 seconds, even in the middle of a statement. */
const SERVER_KEEP_ALIVE = `set tcp_keepalives_idle = 15; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3;
  set tcp_user_timeout = '30s'`;

class LedgerClient extends PostgresClient {
  /** The process id that the server gave at login. */
  declare processID: number;
  isPooled = false;

  async prepareSession(): Promise<void> {
    // `pg` can parse only ISO dates. PgBouncer keeps this setting for each client.
    await super.query(`set datestyle = 'ISO'`);
    // A pooler reports a fake process id at login, because the client has no fixed session.
    this.isPooled = (await super.query('select pg_backend_pid() as id')).rows[0].id !== this.processID;
    if (!this.isPooled) await super.query(SERVER_KEEP_ALIVE);
  }

  /** Behind a pooler, drop statement names: the next session may lack the statement or have another with that name. */
  override query(query: unknown, ...rest: unknown[]): never {
    const sent = this.isPooled && typeof query === 'object' ? { ...query, name: undefined } : query;
    return Reflect.apply(super.query, this, [sent, ...rest]) as never;
  }
}

const statementNames = new Map<string, string>();

/**
 * The isolation level overrides the server's default: a transaction that waited for a lock must see what the lock's
 * holder wrote. The timeout frees the locks of a process that is paused or cut off. It is local, so it works behind a pooler.
 */
export const BEGIN = `begin isolation level read committed; set local idle_in_transaction_session_timeout = '10s'`;

/** For a transaction that waits for something other than Postgres between its statements. */
export const ALLOW_PAUSES = `set local idle_in_transaction_session_timeout = '1min'`;

/**
 * Puts pgvector's schema, such as Supabase's "extensions", on the search path until the transaction ends. Its type,
 * operators and operator class are then found whatever the role's path is, and a pooler's next client is unaffected.
 */
export const FIND_PGVECTOR = `
  select set_config('search_path', concat_ws(', ', nullif(current_setting('search_path'), ''), extnamespace::regnamespace), true)
  from pg_extension where extname = 'vector'`;

export function createPool(config: pg.PoolConfig, log: Logger): pg.Pool {
  const pool = new pg.Pool({
    Client: PostgresClient,
    application_name: 'countersign',
    max: 20,
    connectionTimeoutMillis: 5000,
    keepAlive: true,
    keepAliveInitialDelayMillis: 15_000,
    ...config,
  });
  // Without both listeners, a dropped connection crashes the process. A running query still gets its own error.
  pool.on('error', (error) => log.warn({ cause: error.message }, 'an idle Postgres connection was lost'));
  pool.on('connect', (client) => client.on('error', () => {}));
  return pool;
}

export function openDatabase(url: string, log: Logger): Database {
  const onConnect = (client: pg.ClientBase): Promise<void> => (client as LedgerClient).prepareSession();
  return createPool(
    { Client: LedgerClient, onConnect, connectionString: url, types, query_timeout: 20_000, pipeline: true },
    log,
  );
}

/** Whether this connection's transactions may each run in another session, as they do behind PgBouncer. */
export function isPooled(client: pg.ClientBase): boolean {
  return client instanceof LedgerClient && client.isPooled;
}

/**
 * Names a statement so that Postgres caches its plan. For statements that every task runs, which take longer to plan
 * than to run. Do not use it for a statement with optional filters.
 */
export function prepared(text: string, values: unknown[]): pg.QueryConfig {
  const name = statementNames.get(text) ?? `countersign_${statementNames.size}`;
  statementNames.set(text, name);
  return { name, text, values };
}

/** Sends the statements that `send` starts in one write, and waits once. Postgres runs them in that order. */
export async function pipelined<const Sent extends readonly unknown[]>(
  tx: Transaction,
  send: () => Sent,
): Promise<{ [Index in keyof Sent]: Awaited<Sent[Index]> }> {
  const socket = socketOf(tx);
  let sent: Sent;
  socket.cork();
  try {
    sent = send();
  } finally {
    socket.uncork();
  }
  // Throw the first statement's error. Later ones only say that the transaction is aborted, but may reject sooner.
  for (const outcome of await Promise.allSettled(sent)) if (outcome.status === 'rejected') throw outcome.reason;
  return Promise.all(sent);
}

/** Runs `work` in a transaction. The SQL in `setUp` is sent in the same round trip as the `begin`. */
export async function transaction<Result>(
  db: Database,
  work: (tx: Transaction) => Promise<Result>,
  setUp = '',
): Promise<Result> {
  const client = await db.connect();
  let broken = false;
  try {
    await client.query(`${BEGIN}; ${setUp}`);
    const result = await work(client);
    await client.query('commit');
    return result;
  } catch (error) {
    // Discard a read-only connection: after a failover, a new connection may reach the new primary.
    // Discard a silent one without a rollback, which would wait as long again.
    const isSilent = messageOf(error) === NO_ANSWER;
    broken = isReadOnly(error) || isSilent;
    if (!isSilent) {
      await client.query('rollback').catch(() => {
        broken = true;
      });
    }
    throw error;
  } finally {
    client.release(broken);
  }
}

export function socketOf(client: pg.ClientBase): Duplex {
  return (client as unknown as pg.Client).connection.stream;
}

/** The SQLSTATE, if Postgres itself raised this. */
export function sqlState(error: unknown): string | undefined {
  if (error instanceof ConnectionError) return sqlState(error.cause);
  return error instanceof pg.DatabaseError ? error.code : undefined;
}

export function isReadOnly(error: unknown): boolean {
  return sqlState(error) === '25006';
}

/** Postgres rejected the data itself, so a retry would fail too. */
export function isRefusedWrite(error: unknown): boolean {
  return !(error instanceof ConnectionError) && /^(22|23|54)/.test(sqlState(error) ?? '');
}

/** Postgres is down, starting, stopping, out of resources or locked. `pg` has no error code for a lost connection. */
export function isConnectionFailure(error: unknown): boolean {
  if (error instanceof ConnectionError) return true;
  if (error instanceof pg.DatabaseError) return /^(08|25P03|53|55P03|57P)/.test(error.code ?? '');
  if (error instanceof AggregateError) return error.errors.some(isConnectionFailure);
  if (!(error instanceof Error)) return false;
  return (
    'syscall' in error || /^Connection terminated|timeout exceeded|Query read timeout|not queryable/.test(error.message)
  );
}

/** Takes up to `limit + 1` rows: the extra one shows that another page follows. */
export function toPage<Row>(rows: Row[], limit: number, cursorOf: (row: Row) => string): Page<Row> {
  const items = rows.slice(0, limit);
  const last = items.at(-1);
  return { items, next_cursor: rows.length > limit && last !== undefined ? cursorOf(last) : null };
}

/** A cursor is a position. With this prefix it asks for the page before that position, which has newer rows. */
const BACK = 'b';

/** How to read on from a cursor of a list that has the newest first. */
export function readCursor(cursor: string | undefined): {
  from: string | undefined;
  beyond: string;
  direction: string;
} {
  const [beyond, direction] = cursor?.startsWith(BACK) ? ['>', 'asc'] : ['<', 'desc'];
  return { from: cursor?.replace(BACK, ''), beyond, direction };
}

/** Takes up to `limit + 1` rows, in the direction of the cursor. */
export function toTwoWayPage<Row extends { position: string }>(
  rows: Row[],
  limit: number,
  cursor: string | undefined,
): TwoWayPage<Row> {
  const goesBack = cursor?.startsWith(BACK) ?? false;
  const items = goesBack ? rows.slice(0, limit).reverse() : rows.slice(0, limit);
  const from = Number(cursor?.replace(BACK, ''));
  const hasOlder = goesBack || rows.length > limit;
  const hasNewer = goesBack ? rows.length > limit : cursor !== undefined;
  return {
    items,
    next_cursor: hasOlder ? `${items.at(-1)?.position ?? from + 1}` : null,
    previous_cursor: hasNewer ? `${BACK}${items[0]?.position ?? Math.max(from - 1, 0)}` : null,
  };
}
