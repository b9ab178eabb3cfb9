// The settings of the models that judge and that draft.
import { refuse } from '../core/errors.ts';
import { HEURISTIC } from '../core/names.ts';
import { commandJudge, commandName } from '../criteria/judge/command.ts';
import { heuristicJudge } from '../criteria/judge/heuristic.ts';
import type { CommandSettings, Judge, ModelSettings } from '../criteria/judge/judge.ts';
import { type Environment, readUrl, readWholeNumber, withoutBlanks } from './environment.ts';
import { readJudgeKind, type Settings } from './settings.ts';

const DEFAULT_URLS = { openai: 'https://api.openai.com/v1', anthropic: 'https://api.anthropic.com/v1' };
const DEFAULT_DAILY_TOKENS = 1_000_000;
/** Countersign's own settings, tokens and task, and those of the services that it uses. */
const OWN_VARIABLES = /^(COUNTERSIGN_|TEMPORAL_|OTEL_|POSTGRES_|PG[A-Z]+$|DATABASE_URL$)/;

const [DEFAULT_MAX_STEPS, DEFAULT_MAX_TOKENS] = [25, 400_000];

export type JudgeSettings = ModelSettings | CommandSettings | typeof HEURISTIC | undefined;

export interface DraftSettings extends Omit<ModelSettings, 'dailyTokens'> {
  maxSteps: number;
  maxTokens: number;
}

export function readJudgeSettings(env: Environment): JudgeSettings {
  const protocol = readJudgeKind(env);
  if (protocol === undefined || protocol === HEURISTIC) return protocol;
  return {
    ...(protocol === 'command' ? readCommandSettings(env) : readModelSettings(env, 'COUNTERSIGN_JUDGE', protocol)),
    dailyTokens: readWholeNumber(env, 'COUNTERSIGN_JUDGE_DAILY_TOKENS') ?? DEFAULT_DAILY_TOKENS,
  };
}

/** The program keeps the other variables, since any of them may hold its login or its proxy. */
function readCommandSettings(env: Environment): Omit<CommandSettings, 'dailyTokens'> {
  const command =
    env.COUNTERSIGN_JUDGE_COMMAND?.trim() ||
    refuse(
      'invalid',
      'Set COUNTERSIGN_JUDGE_COMMAND to a command that reads a prompt and prints the reply. docs/criteria.md has one for each coding agent.',
    );
  const kept = Object.entries(withoutBlanks(env)).filter(([name]) => !OWN_VARIABLES.test(name));
  return { protocol: 'command', command, env: Object.fromEntries(kept) };
}

function readModelSettings(
  env: Environment,
  prefix: 'COUNTERSIGN_JUDGE' | 'COUNTERSIGN_DRAFT',
  protocol: ModelSettings['protocol'],
): Omit<ModelSettings, 'dailyTokens'> {
  const url = readUrl(env, `${prefix}_URL`);
  const apiKey = env[`${prefix}_API_KEY`] || undefined;
  if (!apiKey && (url === undefined || protocol === 'anthropic')) {
    refuse('invalid', `Set ${prefix}_API_KEY or, for a server of your own, ${prefix}_URL.`);
  }
  const model = env[`${prefix}_MODEL`] || refuse('invalid', `Set ${prefix}_MODEL to the name of the model.`);
  return { protocol, model, url: url ?? DEFAULT_URLS[protocol], apiKey };
}

/** The AI SDK is slow to load, so it is imported only when a model is the judge. */
export async function openJudge(settings: NonNullable<JudgeSettings>): Promise<Judge> {
  if (settings === HEURISTIC) return heuristicJudge;
  if (settings.protocol === 'command') return commandJudge(settings);
  return (await import('../criteria/judge/model.ts')).modelJudge(settings);
}

/** The name that the judge's verdicts have. */
export function judgeName(settings: NonNullable<JudgeSettings>): string {
  if (settings === HEURISTIC) return HEURISTIC;
  return settings.protocol === 'command' ? commandName(settings) : settings.model;
}

/** True even if the settings are incomplete, so that the first draft says what is missing. */
export function hasDraftModel(env: Environment): boolean {
  return Boolean(env.COUNTERSIGN_DRAFT) || canDraft(readJudgeKind(env));
}

/** Drafting needs a model that calls Countersign's tools, which a command cannot. */
function canDraft(judge: Settings['judge']): judge is ModelSettings['protocol'] {
  return judge === 'openai' || judge === 'anthropic';
}

/**
 * The model that drafts: one of its own under COUNTERSIGN_DRAFT, or else the judge's. This is read for each draft and
 * not at start, since a server that drafts nothing needs no API key.
 */
export function readDraftSettings(env: Environment): DraftSettings | undefined {
  const limits = {
    maxSteps: readWholeNumber(env, 'COUNTERSIGN_DRAFT_MAX_STEPS') ?? DEFAULT_MAX_STEPS,
    maxTokens: readWholeNumber(env, 'COUNTERSIGN_DRAFT_MAX_TOKENS') ?? DEFAULT_MAX_TOKENS,
  };
  const protocol = env.COUNTERSIGN_DRAFT?.trim().toLowerCase();
  if (protocol === 'openai' || protocol === 'anthropic') {
    return { ...readModelSettings(env, 'COUNTERSIGN_DRAFT', protocol), ...limits };
  }
  // The judge's key goes to the judge's server and to no other.
  if (protocol || env.COUNTERSIGN_DRAFT_URL || env.COUNTERSIGN_DRAFT_API_KEY) {
    refuse('invalid', 'COUNTERSIGN_DRAFT has to be openai (for any server that speaks its protocol) or anthropic.');
  }
  const kind = readJudgeKind(env);
  if (!canDraft(kind)) return undefined;
  const judge = readModelSettings(env, 'COUNTERSIGN_JUDGE', kind);
  return { ...judge, model: env.COUNTERSIGN_DRAFT_MODEL ?? judge.model, ...limits };
}
