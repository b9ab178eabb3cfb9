import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import type { Logger } from 'pino';
import type { Sources } from '../core/sources.ts';
import { type Database, openDatabase } from '../store/database.ts';
import { openSources } from '../store/sources.ts';
import type { Settings } from './settings.ts';

/** What operations work with. */
export interface Services {
  settings: Settings;
  db: Database;
  sources: Sources;
  temporal: Client;
  log: Logger;
  /** The tasks that `next` is claiming in this process, so that simultaneous callers try different ones. */
  offered: Set<string>;
  close(): Promise<void>;
}

/** Connects lazily: a server whose Postgres or Temporal is away still starts, and says so. */
export function openServices(settings: Settings, log: Logger): Services {
  const db = openDatabase(settings.databaseUrl, log);
  const sources = openSources(settings.sourceUrls, log);
  // A workflow takes ten updates at a time, and by default the eleventh would wait a whole second.
  const retries = defaultGrpcRetryOptions({ initialIntervalMs: () => 50, maxIntervalMs: () => 500, maxAttempts: 8 });
  const connection = Connection.lazy({
    ...settings.temporal,
    connectTimeout: '5s',
    interceptors: [makeGrpcRetryInterceptor(retries)],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  return {
    settings,
    db,
    sources,
    temporal: new Client({ connection, namespace: settings.namespace }),
    log,
    offered: new Set(),
    async close() {
      await Promise.all([db.end(), sources.close(), connection.close()]);
    },
  };
}
