import type { Command } from 'commander';
import type { RedactedTask } from '../../core/contract/responses.ts';
import { callOptions, connect } from '../connection/connect.ts';
import { print } from '../output.ts';
import { idempotencyKeyOption, reasonOption } from './options.ts';

export function addRedactCommand(task: Command): void {
  task
    .command('redact <id>')
    .description('remove the texts of a task and of its correction tasks for good; ids, labels and verdicts stay')
    .addOption(reasonOption())
    .addOption(idempotencyKeyOption())
    .action(async (id, { reason }, command) => {
      print(command, await connect(command).redact(id, { reason }, callOptions(command)), redactionText);
    });
}

function redactionText({ id, root_id, labels, redacted, unfinished }: RedactedTask): string {
  const labelList = labels.length > 0 ? `, the labels ${labels.join(', ')}` : '';
  return [
    `Redacted ${redacted.join(', ')}.`,
    ...unfinished.map(
      (open) =>
        `${open} is unfinished, so it keeps its title, description and criteria. They are removed when the work ends; cancel it to end it now.`,
    ),
    `What stays for good: the id ${root_id}${labelList}, the names of agents and operators, times, commit ids, verdicts, and your reason.`,
    'So does whatever is in git, such as a branch or a worktree that is named after the task.',
    `A worker now deletes the Temporal histories. "countersign task events ${id}" shows when that is done.`,
  ].join('\n');
}
