import type { Command } from 'commander';
import type { Escalation, Page } from '../../client/index.ts';
import { callOptions, connect } from '../connect.ts';
import { clip, moreHint, print, shortTime, table } from '../output.ts';
import { idempotencyKeyOption, reasonOption, withPaging } from './options.ts';

export function addEscalationCommands(program: Command): void {
  const escalations = program.command('escalations').description('see what needs an operator');

  withPaging(escalations.command('list', { isDefault: true }))
    .description('list escalations, oldest first')
    .option('--state <state>', 'open (the default), closed or all')
    .option('--task <id>', 'only those of this task')
    .action(async ({ task, ...filter }, command) => {
      print(command, await connect(command).escalations({ ...filter, task_id: task }), escalationTable);
    });

  escalations
    .command('resolve <id>')
    .description('close an escalation and leave its task as it is')
    .addOption(reasonOption())
    .addOption(idempotencyKeyOption())
    .action(async (id, { reason }, command) => {
      const closed = await connect(command).resolveEscalation(id, { reason }, callOptions(command));
      print(command, closed, () => `Closed ${closed.reason} of ${closed.task_id}.`);
    });
}

function escalationTable({ items, next_cursor }: Page<Escalation>): string {
  if (items.length === 0) return 'No escalations.';
  const rows = items.map(({ id, task_id, reason, opened_at, closed_at, detail }) => [
    id,
    task_id,
    closed_at ? `${reason} (closed)` : reason,
    shortTime(opened_at),
    clip(detail, 120),
  ]);
  return table(['ID', 'TASK', 'REASON', 'OPENED', 'DETAIL'], rows) + moreHint(next_cursor);
}
