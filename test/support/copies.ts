// Looks for a text wherever the product could have kept it. It knows no table, column or workflow by name.
import { gunzipSync } from 'node:zlib';
import { WorkflowNotFoundError } from '@temporalio/client';

/** Gzip, as base64. */
const PACKED = /H4sI[\w+/]+=*/g;

function holds(text, wanted) {
  const unpacked = (text.match(PACKED) ?? []).map((packed) => gunzipSync(Buffer.from(packed, 'base64')).toString());
  return [text, ...unpacked].some(
    (part) => part.includes(wanted) || part.includes(Buffer.from(wanted).toString('hex')),
  );
}

/** Each "table.column" of the ledger that holds `wanted`, as text, as bytes or packed. */
export async function copiesInLedger({ db }, wanted) {
  const { rows: tables } = await db.query(`select tablename from pg_tables where schemaname = 'countersign'`);
  const found = new Set();
  for (const { tablename } of tables) {
    const { rows } = await db.query(
      `select cell.* from countersign."${tablename}" t, jsonb_each_text(to_jsonb(t)) cell`,
    );
    for (const { key, value } of rows) if (holds(value ?? '', wanted)) found.add(`${tablename}.${key}`);
  }
  return [...found].sort();
}

function textsIn(value) {
  if (typeof value === 'string') return [value];
  if (value instanceof Uint8Array) return [Buffer.from(value).toString()];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}

/** Every run of this product that Temporal lists. */
export async function listRuns({ services }) {
  const runs = [];
  const query = `TaskQueue = "${services.settings.taskQueue}"`;
  for await (const run of services.temporal.workflow.list({ query })) runs.push(run);
  return runs;
}

/** The runs whose entry in the list, description or history holds `wanted`. `known` adds runs that may be unlisted by now. */
export async function copiesInTemporal(product, wanted, known = []) {
  const found = new Map();
  const orGone = (error) => {
    if (!(error instanceof WorkflowNotFoundError) && error.code !== 5 && error.cause?.code !== 5) throw error;
  };
  for (const run of [...(await listRuns(product)), ...known.map(({ raw, ...run }) => run)]) {
    const handle = product.services.temporal.workflow.getHandle(run.workflowId, run.runId);
    const parts = [run.raw, (await handle.describe().catch(orGone))?.raw, await handle.fetchHistory().catch(orGone)];
    if (holds(textsIn(parts).join('\n'), wanted)) found.set(run.runId, run);
  }
  return [...found.values()];
}
