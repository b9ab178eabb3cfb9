import { findNextQuestion, type NextQuestion } from '../../store/questions.ts';
import type { Call } from '../commands/idempotency.ts';

export type { NextQuestion };

/** The question that follows the escalation `after`, and at the end the oldest. Undefined if the caller can answer no other. */
export function showNextQuestion({ services, caller }: Call, after: string): Promise<NextQuestion | undefined> {
  return findNextQuestion(services.db, after, caller.name);
}
