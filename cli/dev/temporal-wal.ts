// SQLite's write-ahead log keeps a deleted history until later writes replace it, which on an idle `dev` takes hours.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';

/** A busy Temporal overwrites its log by itself, and is not disturbed. */
const QUIET_FOR_MS = 1000;
/** Only `truncate` holds up Temporal's writes, so `passive` does the copying first. */
const CHECKPOINT = 'pragma wal_checkpoint(passive); pragma wal_checkpoint(truncate)';

/** Empties the log whenever Temporal is quiet. Returns a function that stops that, and empties the log a last time. */
export function keepWalEmpty(bin: string, database: string): () => Promise<void> {
  const stopping = new AbortController();
  async function empty(quietForMs: number): Promise<void> {
    const wal = statSync(`${database}-wal`, { throwIfNoEntry: false });
    if (!wal?.size || Math.abs(Date.now() - wal.mtimeMs) < quietForMs) return;
    // A checkpoint that meets a write fails, and the next one does its work. `-init` keeps the user's .sqliterc out.
    await execa(join(bin, 'sqlite3'), ['-init', '/dev/null', database, CHECKPOINT], { stdio: 'ignore', reject: false });
  }
  const loop = (async (): Promise<void> => {
    const options = { signal: stopping.signal, ref: false };
    while (await sleep(QUIET_FOR_MS, true, options).catch(() => false)) await empty(QUIET_FOR_MS);
  })();
  return async () => {
    stopping.abort();
    await loop;
    await empty(0);
  };
}
