import type { Check } from '../contract/responses.ts';
import { byteLength, count, excerpt } from '../text.ts';
import { expectationOf } from './criteria.ts';
import { refusalEvent } from './events.ts';
import { asks, openQuestions } from './questions.ts';
import type { PendingDecision } from './step.ts';
import { agentOf, type Task } from './task.ts';
import { caveats, describeChecks } from './verdict.ts';

// The Temporal Web UI's size limits for summaries and details. It renders both as Markdown.
const SUMMARY_BYTES = 200;
const DETAILS_BYTES = 20_000;

/** One line for a step, a timer or a workflow. */
export function summary(text: string): string {
  return truncateToBytes(escapeMarkdown(excerpt(text, SUMMARY_BYTES)), SUMMARY_BYTES);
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

/** The task's description and criteria, as Markdown. */
export function staticDetails(task: Task): string {
  const criteria = task.criteria.map(expectationOf).map(({ name, critical, expected, detail }) => {
    const line = `${name}${critical ? ' (critical)' : ''}: ${excerpt(expected, 300)}${detail ? `, from ${excerpt(detail, 300)}` : ''}`;
    return `- ${escapeMarkdown(line)}`;
  });
  const description = task.description ? [escapeMarkdown(excerpt(task.description, 2000)), ''] : [];
  return truncateToBytes([...description, '**Criteria**', '', ...criteria].join('\n'), DETAILS_BYTES);
}

/** The task's state, agent, attempts and latest checks, as Markdown. */
export function statusDetails(task: Task): string {
  const agent = escapeMarkdown(agentOf(task) ?? 'none');
  const headline = `**${task.state}**, agent ${agent}, ${task.attempts} of ${count(task.max_attempts, 'attempt')} made${caveats(task.verification)}`;
  const questions = openQuestions(task).flatMap(({ question }) => [
    `**Asks a person:** ${escapeMarkdown(question)}`,
    '',
  ]);
  const checks = (task.verification?.checks ?? []).map(checkLine);
  return truncateToBytes([headline, '', ...questions, ...checks].join('\n'), DETAILS_BYTES);
}

function checkLine(check: Check): string {
  const answer = check.answered_by ? `. ${check.answered_by} answered: ${check.question}` : '';
  return `- **${asks(check) ? 'asks' : check.status}** ${escapeMarkdown(describeChecks([check]) + answer)}`;
}

/** Puts an agent's text on one line and escapes its Markdown. */
function escapeMarkdown(text: string): string {
  return text
    .replace(/\s+/g, ' ')
    .replace(/[\\`*[\]<>~|&]|(?<![a-z\d])_|_(?![a-z\d])|^[#+=-]|:(?=\/\/)|(?<=www|^\d+)\.|@/gi, '\\$&');
}

function truncateToBytes(text: string, maxBytes: number): string {
  let truncated = text;
  while (byteLength(truncated) > maxBytes) {
    const excess = byteLength(truncated) - maxBytes;
    truncated = excerpt(truncated, truncated.length - Math.ceil(excess / 3));
  }
  return truncated;
}
