import { loadClientConnectConfig } from '@temporalio/envconfig';
import { refuse } from '../core/errors.ts';
import { SOURCE_VARIABLE_PREFIX } from '../store/sources.ts';

export type Environment = Record<string, string | undefined>;

/** What the server and the worker both need. */
export interface Settings {
  databaseUrl: string;
  sourceUrls: Record<string, string>;
  temporal: ReturnType<typeof loadClientConnectConfig>['connectionOptions'];
  namespace: string;
  taskQueue: string;
  temporalUiUrl: string;
}

export function readSettings(environment: Environment): Settings {
  const env = withoutBlanks(environment);
  const { connectionOptions, namespace = 'default' } = loadClientConnectConfig({ overrideEnvVars: env });
  return {
    databaseUrl: readDatabaseUrl(env),
    sourceUrls: Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith(SOURCE_VARIABLE_PREFIX))),
    temporal: { ...connectionOptions, address: connectionOptions.address ?? '127.0.0.1:7233' },
    namespace,
    taskQueue: env.COUNTERSIGN_TASK_QUEUE ?? 'countersign',
    temporalUiUrl: (env.COUNTERSIGN_TEMPORAL_UI_URL ?? 'http://127.0.0.1:8233').replace(/\/$/, ''),
  };
}

export function readDatabaseUrl({ DATABASE_URL: url }: Environment): string {
  if (url && /^postgres(ql)?:\/\//.test(url)) return url;
  refuse(
    'invalid',
    'Set DATABASE_URL to the Postgres database of Countersign: postgres://user:password@host:5432/name',
  );
}

/** Compose passes an unset variable on as an empty one. */
function withoutBlanks(environment: Environment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
}
