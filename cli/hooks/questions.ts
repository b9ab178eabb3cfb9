// A session hears of each question once before a person is asked, since it may be able to remove the cause.

import type { Check, Task } from '../../client/index.ts';
import { checksText, FRONTS } from '../../core/task/feedback.ts';
import { type AskingCheck, asks } from '../../core/task/questions.ts';
import { excerpt } from '../../core/text.ts';
import { digest, type SavedState } from '../agents/state.ts';
import { holdTask } from './ownership.ts';
import { type HookOutput, MAX_TEXT, type Session, taskState } from './session.ts';

/** An agent whose every fix raises another question must still get to a person. */
const MAX_TIMES_TOLD = 3;

const ADVICE =
  'If the task does not need what a question is about, undo it. Otherwise leave it, and say why it is right. Either way, stop again with your whole account of the work, since only the last message is submitted.';

interface Told {
  keys: string[];
  /** How often the agent was sent back for questions alone. */
  times: number;
}

/** Sends the agent back with the questions that it has not seen. That is no false claim, and costs no attempt. */
export async function tellOfQuestions(session: Session, task: Task, checks: Check[]): Promise<HookOutput | undefined> {
  const { keys = [], times = 0 } = told(session, task).last ?? {};
  const unseen = checks.filter(asks).filter((check) => !keys.includes(keyOf(check)));
  if (unseen.length === 0 || times >= MAX_TIMES_TOLD) return undefined;

  // The lease may have ended during the checks.
  await holdTask(session, task);
  told(session, task).save({ keys: [...keys, ...unseen.map(keyOf)], times: times + 1 });
  const heading = `No check of ${task.id} fails, but a person will be asked:`;
  return {
    decision: 'block',
    reason: `${excerpt(`${heading}\n${checksText(unseen, FRONTS.hook)}`, MAX_TEXT)}\n\n${ADVICE}`,
  };
}

/** For the questions that the agent is shown together with a failure. */
export function markQuestionsSeen(session: Session, task: Task, checks: Check[]): void {
  const { keys = [], times = 0 } = told(session, task).last ?? {};
  if (checks.some(asks)) told(session, task).save({ keys: [...keys, ...checks.filter(asks).map(keyOf)], times });
}

function told(session: Session, task: Task): SavedState<Told> {
  return taskState('questions', session, task);
}

function keyOf({ name, question }: AskingCheck): string {
  return digest([name, question]);
}
