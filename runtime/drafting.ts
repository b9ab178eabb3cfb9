import { refuse } from '../core/errors.ts';
import { HEURISTIC } from '../core/names.ts';
import type { ModelSettings } from '../criteria/judge/judge.ts';
import { type Environment, readWholeNumber } from './environment.ts';
import { readJudgeSettings, readModelSettings } from './judge.ts';
import { readJudgeKind } from './settings.ts';

const [DEFAULT_MAX_STEPS, DEFAULT_MAX_TOKENS] = [25, 400_000];

export interface DraftSettings extends Omit<ModelSettings, 'dailyTokens'> {
  maxSteps: number;
  maxTokens: number;
}

/** True even if the settings are incomplete, so that the first draft says what is missing. */
export function hasDraftModel(env: Environment): boolean {
  return Boolean(env.COUNTERSIGN_DRAFT) || (readJudgeKind(env) ?? HEURISTIC) !== HEURISTIC;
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
  const judge = readJudgeSettings(env);
  if (judge === undefined || judge === HEURISTIC) return undefined;
  return { ...judge, model: env.COUNTERSIGN_DRAFT_MODEL ?? judge.model, ...limits };
}
