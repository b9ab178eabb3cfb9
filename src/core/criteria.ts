import type { Criterion } from './contract/criteria.ts';
import type { Check } from './contract/responses.ts';
import { LIMITS } from './limits.ts';
import { count, excerpt } from './text.ts';
import { durationMs } from './time.ts';

export type CriterionOf<Type extends Criterion['type']> = Extract<Criterion, { type: Type }>;

/** What looking at one criterion found. */
export type Finding = Pick<Check, 'status' | 'observed'>;

const DEFAULT_TIMEOUT = '30s';

/** These come last, and with no judge configured both are an operator's to pass. */
export function needsJudgement(criterion: Pick<Criterion, 'type'>): boolean {
  return criterion.type === 'human_review' || criterion.type === 'llm_eval';
}

export function timeoutMs(criterion: Criterion): number {
  return durationMs(criterion.timeout ?? DEFAULT_TIMEOUT);
}

/** Long enough for every criterion to use up its own timeout. */
export function checksBudgetMs(criteria: readonly Criterion[]): number {
  return criteria.reduce((total, criterion) => total + timeoutMs(criterion), 15_000);
}

export function criterionName(criterion: Criterion, index: number): string {
  return criterion.name ?? `${criterion.type} #${index + 1}`;
}

export function toCheck(criterion: Criterion, index: number, finding: Finding): Check {
  return {
    name: criterionName(criterion, index),
    type: criterion.type,
    critical: criterion.critical ?? false,
    status: finding.status,
    expected: excerpt(expectation(criterion), LIMITS.observedLength),
    observed: excerpt(finding.observed, LIMITS.observedLength),
  };
}

export function expectation(criterion: Criterion): string {
  switch (criterion.type) {
    case 'sql_count':
      return range(criterion);
    case 'result_contains':
      return `a result with ${quoted(criterion)}`;
    case 'no_error':
      return `a result without ${criterion.pattern === undefined ? 'an error line or stack trace' : quoted(criterion)}`;
    case 'file_exists': {
      const content = criterion.contains === undefined ? '' : ` that contains "${criterion.contains}"`;
      return `a file ${criterion.path} of at least ${count(criterion.min_bytes ?? 1, 'byte')}${content}`;
    }
    case 'llm_eval':
    case 'human_review':
      return criterion.prompt ?? "an operator's approval";
  }
}

function range({ min, max }: CriterionOf<'sql_count'>): string {
  if (min === undefined) return `at most ${max}`;
  if (max === undefined) return `at least ${min}`;
  return min === max ? `exactly ${min}` : `between ${min} and ${max}`;
}

function quoted({ pattern, regex }: CriterionOf<'result_contains' | 'no_error'>): string {
  return regex ? `/${pattern}/` : `"${pattern}"`;
}
