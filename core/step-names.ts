import { EVENT_TYPES } from './task/events.ts';
import type { Decision } from './task/step.ts';
import { VERDICTS } from './task/verdict.ts';

/**
 * The Web UI's timeline shows a local activity's name and not its summary, so the one that records steps goes by each
 * of these. They are part of saved histories: renaming one needs `patched()`.
 */
export const STEP_NAMES = [...EVENT_TYPES, ...VERDICTS, 'refused', 'lease_renewed'] as const;

export type StepName = (typeof STEP_NAMES)[number];

const CONSEQUENCES: StepName[] = [
  'baseline_taken',
  'review_started',
  'correction_created',
  'escalated',
  'escalation_closed',
];

export function stepName(decision: Decision): StepName {
  if ('refusal' in decision) return 'refused';
  const cause = decision.events.findLast(({ type }) => !CONSEQUENCES.includes(type))?.type;
  return (cause === 'verdict' ? decision.verification?.verdict : cause) ?? 'lease_renewed';
}
