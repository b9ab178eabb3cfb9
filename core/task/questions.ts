// A check asks when the evidence does not settle it. A person's yes passes the check, and a no fails it.

import type { Check } from '../contract/responses.ts';
import { LIMITS } from '../limits.ts';
import { oneLine } from '../shortening.ts';
import { excerpt } from '../text.ts';
import type { Task } from './task.ts';

export type AskingCheck = Check & { question: string };

/** False for a check that has been answered, which keeps its question. */
export function asks<Found extends Pick<Check, 'status' | 'question'>>(
  check: Found,
): check is Found & { question: string } {
  return check.status === 'skipped' && check.question !== undefined;
}

export function passesOrAsks(check: Pick<Check, 'status' | 'question'>): boolean {
  return check.status === 'pass' || asks(check);
}

/** The checks that ask, if nothing but their answers keeps the work from being verified. */
export function decidingQuestions(checks: readonly Check[]): AskingCheck[] {
  return checks.every(passesOrAsks) ? checks.filter(asks) : [];
}

/** What the task waits for a person to answer. */
export function openQuestions({ state, verification }: Pick<Task, 'state' | 'verification'>): AskingCheck[] {
  return state === 'pending_review' ? decidingQuestions(verification?.checks ?? []) : [];
}

/** The question for a prompt or a rubric, which its author may or may not have written as one. */
export function questionAbout(prompt: string): string {
  const text = prompt.trim();
  return text.endsWith('?') ? text : `Does the work meet this: "${excerpt(text, LIMITS.sentenceLength - 30)}"?`;
}

/** A check that is left open with no question of its own, as by the judge, asks whether its expectation is met. */
export function withQuestion(check: Check): Check {
  return check.status === 'skipped' && !asks(check) ? { ...check, question: questionAbout(check.expected) } : check;
}

export function withoutQuestion({ question, ...check }: Check): Check {
  return check;
}

/** One check that asks what either of two runs of it asked. */
export function joinQuestions(first: AskingCheck, second: AskingCheck): Check {
  const both = (field: 'question' | 'observed', between: string): string =>
    [...new Set([first[field], second[field]])].join(between);
  return { ...second, question: both('question', ' '), observed: both('observed', '; after the commands, ') };
}

/** What was observed is cut short, so that an alert has room for every question. */
export function describeQuestions(checks: readonly AskingCheck[]): string {
  return checks.map(({ name, question, observed }) => `${question} (${name}: ${oneLine(observed, 200)})`).join(' ');
}
