// The agents' own task table, after `countersign.cut_over()`.
import pg from 'pg';
import { prepared, type Queryable } from './database.ts';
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

export interface StaleRow {
  row_id: string;
  /** The marks that an update of the row settles. A later change of its task leaves another. */
  marks: string[];
  /** A task whose texts the row may hold has been redacted. */
  redacts: boolean;
}

/** Lets this transaction's writes past the table's trigger, and keeps it from waiting long for an agent's lock. */
export const UPDATING_ROWS = `set local countersign.updating_rows = 'on'; set local row_security = off; set local lock_timeout = '2s'`;

/** Leases the marks for a second. A row that has to wait is then taken again. */
export async function takeStaleRows(db: Queryable, limit: number): Promise<StaleRow[]> {
  const { rows } = await db.query<StaleRow>(
    prepared(
      `with due as materialized (
         select id from countersign.stale_rows where due_at <= now() order by due_at, id desc limit $1 for update skip locked),
       taken as (
         update countersign.stale_rows set due_at = now() + interval '1 second' where id in (table due)
         returning id, row_id, redacts)
       select row_id, array_agg(id) as marks, bool_or(redacts) as redacts from taken group by row_id order by min(id)`,
      [limit],
    ),
  );
  return rows;
}

/** Earlier marks that failed are settled too, except a redaction's, which asks for more than this update may have done. */
export async function deleteMarks(tx: Queryable, { row_id, marks }: StaleRow): Promise<void> {
  await tx.query(
    `delete from countersign.stale_rows where id in (
       select id from countersign.stale_rows
       where row_id = $1 and (id = any ($2) or failed and not redacts) for update skip locked)`,
    [row_id, marks],
  );
}

export async function postponeFailedRow(db: Queryable, { marks }: StaleRow): Promise<void> {
  await db.query(
    `update countersign.stale_rows set failed = true, due_at = now() + interval '10 seconds' where id = any ($1)`,
    [marks],
  );
}

export async function hasFailedRows(db: Queryable): Promise<boolean> {
  return (await db.query('select from countersign.stale_rows where failed limit 1')).rowCount === 1;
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

/** The task that a row shows, and whether the row is ahead of it. The id is null for a routine that has not fired. */
export async function findTaskOfRow(tx: Queryable, rowId: string): Promise<{ id: string | null; is_behind: boolean }> {
  const { rows } = await tx.query(
    `select latest as id,
       ${hasQueuedWrite('latest')} or exists (select from countersign.inbox where task_id = latest and agent is not null) as is_behind
     from countersign.latest_task($1) latest`,
    [rowId],
  );
  return rows[0];
}

/** Whether a mark shows that the ledger knew that the row was finished. Call it after reading the row's task. */
export async function mayReopen(tx: Queryable, rowId: string, isVerified: boolean): Promise<boolean> {
  const { rowCount } = await tx.query(
    `select from countersign.stale_rows where row_id = $1 and (reopens = 'any' or reopens = 'unverified' and not $2) limit 1`,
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
