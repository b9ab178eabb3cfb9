import { loadClientConnectConfig } from '@temporalio/envconfig';
import { ALERT_TYPES, type AlertType } from '../core/contract/notifications.ts';
import { unknownName } from '../core/contract/parse.ts';
import { messageOf, refuse } from '../core/errors.ts';
import { HEURISTIC, LEXICAL } from '../core/names.ts';
import { readStuckAfter } from '../core/task/policy.ts';
import { listIn } from '../core/text.ts';
import { durationSetting } from '../core/time.ts';
import { type Environment, isOn, readUrl, readWholeNumber, withoutBlanks } from './environment.ts';
import { SOURCE_VARIABLE_PREFIX } from './sources/pools.ts';
import { readTelemetrySettings, type TelemetrySettings } from './telemetry/settings.ts';

const JUDGE_KINDS = ['openai', 'anthropic', 'command', HEURISTIC] as const;

/** The only settings that a runner needs. */
export interface TemporalSettings {
  temporal: ReturnType<typeof loadClientConnectConfig>['connectionOptions'];
  namespace: string;
  taskQueue: string;
}

/** The settings that the server and the worker share. */
export interface Settings extends TemporalSettings {
  databaseUrl: string;
  sourceUrls: Record<string, string>;
  judge: (typeof JUDGE_KINDS)[number] | undefined;
  /** The variables of the judge and of drafts, for `readDraftSettings`. */
  modelVariables: Environment;
  embedding: EmbeddingEndpoint | undefined;
  telemetry: TelemetrySettings;
  /** The host names that /mcp accepts requests for. */
  allowedHosts: string[];
  temporalUiUrl: string;
  stuckAfterMs: number;
  /** How many dry runs one caller may have running at once. */
  callerSlots: number;
  /** How long finished work keeps its texts. Undefined means for ever. */
  retentionMs: number | undefined;
  /** Credentials are masked before a text is stored, and not only when it is sent on. */
  masksIntake: boolean;
  webhook: WebhookSettings | undefined;
  slackUrl: string | undefined;
  /** Where people reach the server, for the links in alerts. */
  dashboardUrl: string | undefined;
}

export interface WebhookSettings {
  url: string;
  /** For the signatures. */
  key: Buffer;
  types: AlertType[];
}

export interface EmbeddingEndpoint {
  url: string;
  model: string;
  apiKey: string | undefined;
  dimensions: number | undefined;
}

export function readTemporalSettings(environment: Environment): TemporalSettings {
  const env = withoutBlanks(environment);
  const { connectionOptions, namespace = 'default' } = readTemporalProfile(env);
  return {
    temporal: { ...connectionOptions, address: connectionOptions.address ?? '127.0.0.1:7233' },
    namespace,
    taskQueue: env.COUNTERSIGN_TASK_QUEUE ?? 'countersign',
  };
}

export function readSettings(environment: Environment): Settings {
  const env = withoutBlanks(environment);
  return {
    ...readTemporalSettings(env),
    databaseUrl: readDatabaseUrl(env),
    sourceUrls: readSourceUrls(environment),
    judge: readJudgeKind(env),
    modelVariables: Object.fromEntries(Object.entries(env).filter(([name]) => /^COUNTERSIGN_(JUDGE|DRAFT)/.test(name))),
    embedding: readEmbedding(env),
    telemetry: readTelemetrySettings(env),
    allowedHosts: [
      'localhost',
      '127.0.0.1',
      '[::1]',
      ...listIn(env.COUNTERSIGN_ALLOWED_HOSTS?.toLowerCase()).map((host) => host.replace(/:\d+$/, '')),
    ],
    temporalUiUrl: (env.COUNTERSIGN_TEMPORAL_UI_URL ?? 'http://127.0.0.1:8233').replace(/\/$/, ''),
    stuckAfterMs: readStuckAfter(env),
    callerSlots: readCallerSlots(env),
    retentionMs: readRetention(env),
    masksIntake: isOn(env, 'COUNTERSIGN_MASK_INTAKE', true),
    webhook: readWebhook(env),
    slackUrl: readUrl(env, 'COUNTERSIGN_SLACK_WEBHOOK_URL'),
    dashboardUrl: readUrl(env, 'COUNTERSIGN_DASHBOARD_URL')?.replace(/\/$/, ''),
  };
}

export function readDatabaseUrl({ DATABASE_URL: url }: Environment): string {
  if (url && /^postgres(ql)?:\/\//.test(url)) return url;
  refuse(
    'invalid',
    `${url ? 'DATABASE_URL is not a Postgres URL. Set it' : 'Set DATABASE_URL'} to the database of Countersign: postgres://user:password@host:5432/name`,
  );
}

export function readJudgeKind({ COUNTERSIGN_JUDGE: given }: Environment): Settings['judge'] {
  if (!given) return undefined;
  return (
    JUDGE_KINDS.find((kind) => kind === given.trim().toLowerCase()) ??
    refuse(
      'invalid',
      'COUNTERSIGN_JUDGE has to be openai (for any server that speaks its protocol), anthropic, command or heuristic.',
    )
  );
}

/** The `--plugin` files, or else those in COUNTERSIGN_PLUGINS. Split on commas only: a path may contain spaces. */
export function readPluginFiles(env: Environment, flags: string[] | undefined): string[] {
  return flags ?? (env.COUNTERSIGN_PLUGINS ?? '').split(',').flatMap((file) => file.trim() || []);
}

function readTemporalProfile(overrideEnvVars: Record<string, string>): ReturnType<typeof loadClientConnectConfig> {
  try {
    return loadClientConnectConfig({ overrideEnvVars });
  } catch (error) {
    refuse('invalid', `Temporal's profile or a TEMPORAL_* variable cannot be used: ${messageOf(error)}`);
  }
}

function readCallerSlots(env: Environment): number {
  const slots = readWholeNumber(env, 'COUNTERSIGN_CALLER_SLOTS') ?? 8;
  return slots > 0 ? slots : refuse('invalid', 'COUNTERSIGN_CALLER_SLOTS has to be 1 or more.');
}

function readRetention({ COUNTERSIGN_RETENTION: given }: Environment): number | undefined {
  if (given === undefined || /^\s*off\s*$/i.test(given)) return undefined;
  // Whoever means six months by "6m" would lose all finished work at the next sweep.
  if (/\d\s*m\s*$/i.test(given)) {
    refuse('invalid', `COUNTERSIGN_RETENTION: "${given}" would be minutes. Give days, such as 180d, or write "min".`);
  }
  return durationSetting('COUNTERSIGN_RETENTION', given);
}

function readEmbedding(env: Environment): Settings['embedding'] {
  const { COUNTERSIGN_EMBEDDING_MODEL: model, COUNTERSIGN_EMBEDDING_API_KEY: apiKey } = env;
  const url = readUrl(env, 'COUNTERSIGN_EMBEDDING_URL');
  if (url && model) return { url, model, apiKey, dimensions: readWholeNumber(env, 'COUNTERSIGN_EMBEDDING_DIMENSIONS') };
  if (!url && (model ?? LEXICAL) === LEXICAL) return undefined;
  refuse('invalid', 'COUNTERSIGN_EMBEDDING_URL and COUNTERSIGN_EMBEDDING_MODEL go together. Set both, or neither.');
}

function readWebhook(env: Environment): Settings['webhook'] {
  const url = readUrl(env, 'COUNTERSIGN_WEBHOOK_URL');
  const base64 = (env.COUNTERSIGN_WEBHOOK_SECRET ?? '').trim().replace(/^whsec_/, '');
  const key = Buffer.from(base64, 'base64');
  const types = readAlertTypes(env);
  if (url === undefined) return undefined;
  if (key.length === 0 || key.toString('base64') !== base64) {
    refuse(
      'invalid',
      'COUNTERSIGN_WEBHOOK_SECRET has to be whsec_ and then base64, such as: whsec_$(openssl rand -base64 32)',
    );
  }
  return { url, key, types };
}

function readAlertTypes({ COUNTERSIGN_WEBHOOK_EVENTS: given }: Environment): AlertType[] {
  const listed = listIn(given);
  const names = listed.length > 0 ? listed : ['escalation.*'];
  const valid = [...ALERT_TYPES, 'escalation.*', 'task.*', '*'];
  const unknown = names.find((name) => !valid.includes(name));
  if (unknown) refuse('invalid', `COUNTERSIGN_WEBHOOK_EVENTS: ${unknownName('event', unknown, valid)}`);
  return ALERT_TYPES.filter((type) =>
    names.some((name) => (name.endsWith('*') ? type.startsWith(name.slice(0, -1)) : type === name)),
  );
}

export function readSourceUrls(environment: Environment): Record<string, string> {
  const env = withoutBlanks(environment);
  return Object.fromEntries(Object.entries(env).filter(([name]) => name.startsWith(SOURCE_VARIABLE_PREFIX)));
}
