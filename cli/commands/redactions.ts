import type { Command } from 'commander';
import type { RedactedTask } from '../../core/contract/redactions.ts';
import { callOptions, connect } from '../connect.ts';
import { print } from '../output.ts';
import { idempotencyKeyOption, reasonOption } from './options.ts';

export function addRedactCommand(task: Command): void {
  task
    .command('redact <id>')
    .description('remove the texts of a task and of its correction tasks for good; the verdicts stay')
    .addOption(reasonOption())
    .addOption(idempotencyKeyOption())
    .action(async (id, { reason }, command) => {
      print(command, await connect(command).redact(id, { reason }, callOptions(command)), redactionText);
    });
}

function redactionText({ id, redacted, unfinished }: RedactedTask): string {
  return [
    `Redacted ${redacted.join(', ')}.`,
    ...unfinished.map(
      (open) =>
        `${open} is unfinished, so it keeps its title, description and criteria. To remove those, cancel it and redact again.`,
    ),
    `A worker now deletes the Temporal histories. "countersign task events ${id}" shows when that is done.`,
  ].join('\n');
}
