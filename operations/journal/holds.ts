// Tells each source's journal what the open tasks need, so that no pruning takes those entries.
import { messageOf } from '../../core/errors.ts';
import { DEFAULT_SOURCE } from '../../criteria/sql/sources.ts';
import type { Baseline } from '../../criteria/sql-changes/completeness.ts';
import { unpack } from '../../runtime/packing.ts';
import type { Services } from '../../runtime/services.ts';
import { sourceVariable } from '../../runtime/sources/pools.ts';
import { PostgresClient } from '../../store/connection.ts';
import { socketOf } from '../../store/database.ts';
import { findLedgerId, listOpenSnapshots } from '../../store/journals.ts';
import { findSnapshot } from '../../store/submissions.ts';

const TAKES_HOLDS = `
  select from pg_catalog.pg_proc p join pg_catalog.pg_namespace n on n.oid = pronamespace
  where nspname = 'countersign_journal' and proname = 'hold' and not pg_catalog.pg_is_in_recovery()`;

/** A source that fails keeps its last hold, which also covers every later claim. */
export async function renewHolds({ db, settings, log }: Services, stopping?: AbortSignal): Promise<void> {
  const oldest = new Map<string, bigint>();
  for (const { source, digest } of await listOpenSnapshots(db, 'sql_changes')) {
    const { snapshot } = (await unpack(await findSnapshot(db, digest))) as Baseline;
    const [variable, xid] = [sourceVariable(source ?? DEFAULT_SOURCE), BigInt(snapshot.split(':')[0] as string)];
    if (xid <= (oldest.get(variable) ?? xid)) oldest.set(variable, xid);
  }
  const ledger = await findLedgerId(db);
  for (const [variable, url] of Object.entries(settings.sourceUrls)) {
    if (stopping?.aborted) return;
    await hold(url, `${ledger} ${variable}`, oldest.get(variable), stopping).catch((error) => {
      if (!stopping?.aborted) log.warn({ cause: messageOf(error) }, `could not hold the journal of ${variable}`);
    });
  }
}

async function hold(url: string, holder: string, xid: bigint | undefined, stopping?: AbortSignal): Promise<void> {
  const client = new PostgresClient({ connectionString: url, connectionTimeoutMillis: 10_000, query_timeout: 10_000 });
  client.on('error', () => {});
  const disconnect = (): unknown => socketOf(client).destroy();
  stopping?.addEventListener('abort', disconnect);
  try {
    await client.connect();
    if (!(await client.query(TAKES_HOLDS)).rowCount) return;
    const values = [client.escapeLiteral(holder), xid === undefined ? 'null' : `'${xid}'`];
    // A reader's transactions may be read-only by default.
    await client.query(`begin isolation level read committed, read write; set local lock_timeout = '5s';
      select countersign_journal.hold(${values}); commit`);
  } finally {
    await client.end();
    stopping?.removeEventListener('abort', disconnect);
  }
}
