import type { Task } from '../../client/index.ts';
import { openQuestions } from '../../core/task/questions.ts';
import { paint, printable, shellWord } from '../output.ts';

/**
 * The open questions, and how to answer them. Only for a person's terminal: an agent should not be shown how to approve
 * its own work. The commands name what was checked, so they are refused if it has changed by then.
 */
export function answerLines(task: Task): string[] {
  const questions = openQuestions(task);
  if (questions.length === 0) return [];
  const seen = `${shellWord(task.id)} --checked-at ${task.verification?.at}`;
  return [
    ...questions.map(({ question }) => `${paint('bold', 'Question:')} ${printable(question)}`),
    `  The evidence: ${task.dashboard_url}`,
    `  Yes: countersign task approve ${seen} --reason "It is right."`,
    `  No:  countersign task reject ${seen} --reason "What to change"`,
  ];
}
