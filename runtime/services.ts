import { Client, Connection, defaultGrpcRetryOptions, makeGrpcRetryInterceptor } from '@temporalio/client';
import type { Logger } from 'pino';
import { exemptLoopbackFromProxy } from '../criteria/loopback.ts';
import { BUILT_IN, type Registry } from '../criteria/registry.ts';
import type { Sources } from '../criteria/sql/sources.ts';
import { type Database, openDatabase } from '../store/database.ts';
import { openVerdictListener, type VerdictListener } from '../store/verdict-listener.ts';
import { type Embedder, openEmbedder } from './embedder/embedder.ts';
import { createQuotas, type Quotas } from './quotas.ts';
import type { Settings } from './settings.ts';
import { openSources } from './sources/pools.ts';
import { openReporter, type Reporter } from './telemetry/reporter.ts';

/** The dependencies that are passed to every operation. */
export interface Services {
  settings: Settings;
  /** The built-in types of criterion, and those of the plug-ins. */
  criteria: Registry;
  db: Database;
  verdictListener: VerdictListener;
  sources: Sources;
  embedder: Embedder;
  reporter: Reporter;
  temporal: Client;
  log: Logger;
  quotas: Quotas;
  close(): Promise<void>;
}

/** Connects lazily, so that the server starts, and reports the outage, even if Postgres or Temporal is down. */
export function openServices(settings: Settings, log: Logger, criteria: Registry = BUILT_IN): Services {
  const db = openDatabase(settings.databaseUrl, log);
  const sources = openSources(settings.sourceUrls, settings.databaseUrl, log);
  // The default gRPC retries last far longer than a caller waits.
  const retries = defaultGrpcRetryOptions({ initialIntervalMs: () => 50, maxIntervalMs: () => 500, maxAttempts: 8 });
  exemptLoopbackFromProxy(settings.temporal.address ?? '');
  const connection = Connection.lazy({
    ...settings.temporal,
    connectTimeout: '5s',
    interceptors: [makeGrpcRetryInterceptor(retries)],
    channelArgs: { 'grpc.max_reconnect_backoff_ms': 2000 },
  });
  const reporter = openReporter(settings.telemetry, db, log);
  const verdictListener = openVerdictListener(db);
  return {
    settings,
    criteria,
    verdictListener,
    reporter,
    db,
    sources,
    embedder: openEmbedder(settings.embedding),
    temporal: new Client({ connection, namespace: settings.namespace }),
    log,
    quotas: createQuotas(settings.callerSlots),
    async close() {
      await reporter.close();
      verdictListener.close();
      await Promise.all([db.end(), sources.close(), connection.close()]);
    },
  };
}
