import { refuse } from '../core/errors.ts';
import { HEURISTIC } from '../core/names.ts';
import { heuristicJudge } from '../criteria/judge/heuristic.ts';
import type { Judge, ModelSettings } from '../criteria/judge/judge.ts';
import { type Environment, readUrl, readWholeNumber } from './environment.ts';
import { readJudgeKind } from './settings.ts';

const DEFAULT_URLS = { openai: 'https://api.openai.com/v1', anthropic: 'https://api.anthropic.com/v1' };
const DEFAULT_DAILY_TOKENS = 1_000_000;

export type JudgeSettings = ModelSettings | typeof HEURISTIC | undefined;

export function readJudgeSettings(env: Environment): JudgeSettings {
  const protocol = readJudgeKind(env);
  if (protocol === undefined || protocol === HEURISTIC) return protocol;
  return {
    ...readModelSettings(env, 'COUNTERSIGN_JUDGE', protocol),
    dailyTokens: readWholeNumber(env, 'COUNTERSIGN_JUDGE_DAILY_TOKENS') ?? DEFAULT_DAILY_TOKENS,
  };
}

export function readModelSettings(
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
  return settings === HEURISTIC ? heuristicJudge : (await import('../criteria/judge/model.ts')).modelJudge(settings);
}
