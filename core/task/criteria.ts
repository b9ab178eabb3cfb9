import type { Criterion } from '../contract/criteria.ts';
import type { Check } from '../contract/responses.ts';
import { expectation } from '../expectation.ts';
import { LIMITS } from '../limits.ts';
import { excerpt } from '../text.ts';
import { durationMs } from '../time.ts';

export type CriterionOf<Type extends Criterion['type']> = Extract<Criterion, { type: Type }>;

/** What looking at one criterion found. */
export type Finding = Pick<Check, 'status' | 'observed' | 'duration_ms' | 'judge' | 'lasting' | 'retry_after_ms'>;

const DEFAULT_TIMEOUTS: Partial<Record<Criterion['type'], string>> = { command: '10m', junit: '10m', llm_eval: '2m' };
/** A command may have to wait for a free slot, or for another that writes the same report. */
const COMMAND_QUEUEING_MS = durationMs('1h');

/** These come last, and only when nothing else has failed. */
export function waitsForPerson({ type }: Pick<Criterion, 'type'>): boolean {
  return type === 'human_review' || type === 'llm_eval';
}

export function runsCommand({ type }: Criterion): boolean {
  return type === 'command' || type === 'junit';
}

/** It holds something still, so it is checked after the task's commands too. */
export function isGuard({ type }: Criterion): boolean {
  return type === 'files_unchanged' || type === 'sql_unchanged';
}

/** It reads nothing but what the agent says. */
export function readsOnlyResult({ type, path }: { type?: unknown; path?: unknown }): boolean {
  return type === 'result_contains' || type === 'no_error' || (type === 'json_schema' && path === undefined);
}

export function checksOutsideWorld(criterion: Criterion): boolean {
  return !readsOnlyResult(criterion) && !waitsForPerson(criterion);
}

/** It needs the machine that has the workspace. */
export function needsWorkspace(criterion: Criterion): boolean {
  if (criterion.type === 'llm_eval') return Boolean(criterion.evidence?.files?.length);
  return 'path' in criterion || 'paths' in criterion || runsCommand(criterion);
}

export function evidenceQueries({ evidence }: CriterionOf<'llm_eval'>): { query: string; source?: string }[] {
  return (evidence?.queries ?? []).map((query) => (typeof query === 'string' ? { query } : query));
}

export function usesStartTime(criterion: Criterion): boolean {
  return /\{\{ *started_at *\}\}/.test(JSON.stringify(criterion));
}

export function needsBaseline(criterion: Criterion): boolean {
  return baselineSubject(criterion) !== null;
}

/** What a criterion measures at the baseline, whatever it then asks of it. Null if it has no use for one. */
export function baselineSubject(criterion: Criterion): string | null {
  const subject = (...parts: unknown[]): string => JSON.stringify([criterion.type, ...parts]);
  switch (criterion.type) {
    case 'sql_count':
      return criterion.delta ? subject(criterion.source, criterion.query) : null;
    case 'sql_unchanged':
      return subject(criterion.source, criterion.query);
    case 'file_exists':
      return criterion.fresh ? subject(criterion.path) : null;
    case 'files_unchanged':
      return subject(criterion.paths);
    case 'junit':
      return subject(criterion.cwd, criterion.report);
    default:
      return null;
  }
}

export function timeoutMs(criterion: Criterion): number {
  return durationMs(criterion.timeout ?? DEFAULT_TIMEOUTS[criterion.type] ?? '30s');
}

/** Long enough for every criterion to use up its own timeout. */
export function checksBudgetMs(criteria: readonly Criterion[]): number {
  const slack = criteria.some(runsCommand) ? COMMAND_QUEUEING_MS : 15_000;
  return criteria.reduce((total, criterion) => total + timeoutMs(criterion), slack);
}

export function criterionName(criterion: Criterion, index: number): string {
  return criterion.name ?? `${criterion.type} #${index + 1}`;
}

export function toCheck(criterion: Criterion, index: number, { observed, ...finding }: Finding): Check {
  return {
    name: criterionName(criterion, index),
    type: criterion.type,
    critical: criterion.critical ?? false,
    ...finding,
    expected: excerpt(expectation(criterion), LIMITS.observedLength),
    observed: excerpt(observed, LIMITS.observedLength),
  };
}
