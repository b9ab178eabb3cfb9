import { loadClientConnectConfig } from '@temporalio/envconfig';
import { Webhook } from 'standardwebhooks';
import { refuse } from '../core/errors.ts';
import { readStuckAfter } from '../core/policy.ts';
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
  stuckAfterMs: number;
  webhook: { url: string; secret: string } | undefined;
  slackUrl: string | undefined;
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
    stuckAfterMs: readStuckAfter(env),
    webhook: readWebhook(env),
    slackUrl: readUrl(env, 'COUNTERSIGN_SLACK_WEBHOOK_URL'),
  };
}

export function readDatabaseUrl({ DATABASE_URL: url }: Environment): string {
  if (url && /^postgres(ql)?:\/\//.test(url)) return url;
  refuse(
    'invalid',
    `${url ? 'DATABASE_URL is not a Postgres URL. Set it' : 'Set DATABASE_URL'} to the database of Countersign: postgres://user:password@host:5432/name`,
  );
}

function readWebhook(env: Environment): Settings['webhook'] {
  const url = readUrl(env, 'COUNTERSIGN_WEBHOOK_URL');
  const secret = env.COUNTERSIGN_WEBHOOK_SECRET ?? '';
  if (url === undefined) return undefined;
  try {
    new Webhook(secret);
  } catch {
    refuse(
      'invalid',
      'COUNTERSIGN_WEBHOOK_SECRET has to be whsec_ and then base64, such as: whsec_$(openssl rand -base64 32)',
    );
  }
  return { url, secret };
}

// The message leaves the value out: such a URL is a secret.
function readUrl(env: Environment, variable: string): string | undefined {
  const url = env[variable];
  if (url === undefined || (/^https?:\/\/[^/@]+(\/|$)/.test(url) && URL.canParse(url))) return url;
  refuse('invalid', `${variable} has to be an http(s) URL, without a user or a password.`);
}

/** Compose passes an unset variable on as an empty one. */
function withoutBlanks(environment: Environment): Record<string, string> {
  return Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => Boolean(entry[1])),
  );
}
