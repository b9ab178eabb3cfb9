import { byteLength, count, excerpt } from '../text.ts';
import { expectationOf } from './criteria.ts';
import { refusalEvent } from './events.ts';
import type { PendingDecision } from './step.ts';
import { agentOf, type Task } from './task.ts';
import { caveats, describeChecks } from './verdict.ts';

// What the Temporal Web UI holds. It renders both as Markdown.
const SUMMARY_BYTES = 200;
const DETAILS_BYTES = 20_000;

/** One line for a step, a timer or a workflow. */
export function summary(text: string): string {
  return fit(plain(excerpt(text, SUMMARY_BYTES)), SUMMARY_BYTES);
}

export function decisionSummary({ before, decision, completion }: PendingDecision, commandName: string): string {
  if ('refusal' in decision) {
    const { refusal } = decision;
    return summary(
      completion
        ? refusalEvent(before.state, completion.agent, refusal).summary
        : `Refused ${commandName}: ${refusal.message}`,
    );
  }
  return summary(decision.events.map((event) => event.summary).join(' → ') || 'Lease renewed');
}

/** What was asked for. */
export function brief(task: Task): string {
  const criteria = task.criteria.map(expectationOf).map(({ name, critical, expected, detail }) => {
    const line = `${name}${critical ? ' (critical)' : ''}: ${excerpt(expected, 300)}${detail ? `, from ${excerpt(detail, 300)}` : ''}`;
    return `- ${plain(line)}`;
  });
  const description = task.description ? [plain(excerpt(task.description, 2000)), ''] : [];
  return fit([...description, '**Criteria**', '', ...criteria].join('\n'), DETAILS_BYTES);
}

/** Where the task stands. */
export function standing(task: Task): string {
  const agent = plain(agentOf(task) ?? 'none');
  const headline = `**${task.state}**, agent ${agent}, ${task.attempts} of ${count(task.max_attempts, 'attempt')} made${caveats(task.verification)}`;
  const checks = (task.verification?.checks ?? []).map(
    (check) => `- **${check.status}** ${plain(describeChecks([check]))}`,
  );
  return fit([headline, '', ...checks].join('\n'), DETAILS_BYTES);
}

/** Agents' text, on one line, with nothing left in it that Markdown would act on. */
function plain(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>~|&]|(?<![a-z\d])_|_(?![a-z\d])|^[#+=-]|:(?=\/\/)|(?<=www|^\d+)\.|@/gi, '\\$&');
}

function fit(text: string, maxBytes: number): string {
  let fitted = text;
  while (byteLength(fitted) > maxBytes) {
    const excess = byteLength(fitted) - maxBytes;
    fitted = excerpt(fitted, fitted.length - Math.ceil(excess / 3));
  }
  return fitted;
}
