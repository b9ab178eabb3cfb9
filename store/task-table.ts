// The agents' own task table, after `countersign.cut_over()`.
import pg from 'pg';
import type { Queryable } from './database.ts';
import { idsOf, type Job } from './jobs.ts';
import { hasQueuedWrite } from './sql-requests.ts';

export interface TaskTable {
  /** Quoted by Postgres. */
  name: string;
  /** From our name of a column to the table's. */
  columns: Record<string, string> & { id: string };
  /** The table's generated columns, which take no value. */
  generated: string[];
  /** SQL for the mapped columns of the row `t`, as jsonb. */
  cells: string;
  /** For the two status columns, from each of the table's words to ours. */
  words: Record<string, Record<string, string>>;
}

/** Values by the table's own column names. */
export type TableRow = Record<string, unknown>;

const JOBS_OF_ROW = `countersign.jobs where kind = 'update_table_row' and payload ->> 'row_id' = $1`;

/** Lets this transaction's writes past the table's trigger, and keeps it from waiting long for an agent's lock. */
export const UPDATING_ROWS = `set local countersign.updating_rows = 'on'; set local row_security = off; set local lock_timeout = '2s'`;

/** Also finishes the row's jobs that failed earlier, except a redaction's, which may ask for more than has been written. */
export async function finishRowUpdates(tx: Queryable, rowId: string, jobs: Job[]): Promise<void> {
  await tx.query(
    `delete from countersign.jobs where id in (
       select id from ${JOBS_OF_ROW} and (id = any ($2) or last_error is not null and not payload @> '{"redacts": true}')
       for update skip locked)`,
    [rowId, idsOf(jobs)],
  );
}

/** Undefined if the table or its trigger has been dropped. The lock lets one worker at a time write a row. */
export async function lockTaskTable(tx: Queryable): Promise<TaskTable | undefined> {
  const { rows } = await tx.query<TaskTable>(
    `select tgrelid::regclass::text as name, columns, words, countersign.mapped_cells(tgrelid, columns, 't', true) as cells,
       array(select attname::text from pg_attribute where attrelid = tgrelid and attgenerated <> '') as generated
     from countersign.task_table t, pg_trigger
     where tgname = 'countersign' and tgfoid = 'countersign.pass_on_write'::regproc and tgparentid = 0 for update of t`,
  );
  return rows[0];
}

/** `busy` if an agent's transaction has locked the row. */
export async function lockRow(tx: Queryable, table: TaskTable, id: string): Promise<TableRow | 'busy' | undefined> {
  const where = `from ${table.name} t where ${pg.escapeIdentifier(table.columns.id)} = $1`;
  const { rows } = await tx.query(`select ${table.cells} as found ${where} for no key update skip locked`, [id]);
  return rows[0]?.found ?? ((await tx.query(`select ${where}`, [id])).rowCount ? 'busy' : undefined);
}

/**
 * The row's current task, and whether the row has a write that the task has not applied yet. The id is null for a routine
 * that has not fired.
 */
export async function findTaskOfRow(
  tx: Queryable,
  rowId: string,
): Promise<{ id: string | null; has_queued_write: boolean }> {
  const { rows } = await tx.query(
    `select latest as id,
       ${hasQueuedWrite('latest')} or exists (select from countersign.jobs where kind = 'sql_completion' and key = latest) as has_queued_write
     from countersign.latest_task($1) latest`,
    [rowId],
  );
  return rows[0];
}

/** Whether one of the row's jobs shows that the ledger knew that the row was finished. Call it after reading the row's task. */
export async function mayReopen(tx: Queryable, rowId: string, isVerified: boolean): Promise<boolean> {
  const { rowCount } = await tx.query(
    `select from ${JOBS_OF_ROW} and (payload ->> 'reopens' = 'any' or payload ->> 'reopens' = 'unverified' and not $2) limit 1`,
    [rowId, isVerified],
  );
  return rowCount === 1;
}

export async function insertRow(tx: Queryable, table: TaskTable, values: TableRow): Promise<void> {
  const { columns, json } = assignments(table, values);
  await tx.query(
    `insert into ${table.name} (${columns}) overriding system value
     select ${columns} from jsonb_populate_record(null::${table.name}, ${json})`,
    [values],
  );
}

export async function updateRow(tx: Queryable, table: TaskTable, id: string, values: TableRow): Promise<void> {
  const { columns, json } = assignments(table, values);
  await tx.query(
    `update ${table.name} t set (${columns}) = (select ${columns} from jsonb_populate_record(t.*, ${json}))
     where ${pg.escapeIdentifier(table.columns.id)} = $2`,
    [values, id],
  );
}

/** SQL for the columns to write, and for their values in $1. Postgres converts each value to its column's type. */
function assignments({ columns, generated }: TaskTable, values: TableRow): { columns: string; json: string } {
  const updated_at = generated.includes(columns.updated_at ?? '') ? undefined : columns.updated_at;
  const names = [...Object.keys(values), ...(updated_at ? [updated_at] : [])];
  return {
    columns: names.map(pg.escapeIdentifier).join(', '),
    json: updated_at ? `$1::jsonb || jsonb_build_object(${pg.escapeLiteral(updated_at)}, now())` : '$1',
  };
}

/** A table has been cut over, and not both of its triggers fire. They are not in a dump of the ledger's schema. */
export async function lacksTriggers(db: Queryable): Promise<boolean> {
  const { rowCount } = await db.query(
    `select from countersign.task_table where 2 > (
       select count(*) from pg_trigger
       where tgfoid = 'countersign.pass_on_write'::regproc and tgparentid = 0 and tgenabled in ('O', 'A'))`,
  );
  return rowCount === 1;
}
