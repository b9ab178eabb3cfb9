import type { Command } from 'commander';
import type { Countersign, Escalation, Page } from '../../client/index.ts';
import { oneLine } from '../../core/shortening.ts';
import { callOptions, connect } from '../connection/connect.ts';
import { abort, EXIT } from '../exit.ts';
import { moreHint, print, shortTime, table } from '../output.ts';
import { idempotencyKeyOption, reasonOption, withPaging } from './options.ts';

export function addEscalationCommands(program: Command): void {
  const escalations = program.command('escalations').description('see what needs an operator');

  withPaging(escalations.command('list', { isDefault: true }))
    .description('list escalations, oldest first')
    .option('--state <state>', 'open (the default), closed or all')
    .option('--task <id>', 'only those of this task')
    .option('--kind <reason>', 'only those with this reason, such as unclaimed')
    .action(async ({ task, kind, ...filter }, command) => {
      print(command, await connect(command).escalations({ ...filter, task_id: task, reason: kind }), escalationTable);
    });

  const bulk = (name: string, description: string): Command =>
    escalations
      .command(`${name} [ids...]`)
      .description(description)
      .option('--task <id>', 'those of this task')
      .option('--kind <reason>', 'those with this reason, such as unclaimed')
      .option('--all', 'every open one')
      .addOption(idempotencyKeyOption());

  bulk('acknowledge', 'say that somebody is on them, and leave them open')
    .alias('ack')
    .action(async (ids, _, command) => {
      report(
        command,
        'Acknowledged',
        ids,
        await connect(command).acknowledgeEscalations(selection(ids, command), callOptions(command)),
      );
    });

  bulk('resolve', 'close them, and leave their tasks as they are')
    .addOption(reasonOption())
    .action(async (ids, { reason }, command) => {
      report(
        command,
        'Closed',
        ids,
        await connect(command).resolveEscalations(selection(ids, command), reason, callOptions(command)),
      );
    });
}

function selection(ids: string[], command: Command): Parameters<Countersign['acknowledgeEscalations']>[0] {
  const { task, kind, all } = command.opts();
  if (ids.length === 0 && !task && !kind && !all) abort('invalid', 'Say which: their ids, --task, --kind or --all.');
  return { ids: ids.length > 0 ? ids : undefined, task_id: task, reason: kind };
}

function report(command: Command, verb: string, ids: string[], answer: { items: Escalation[] }): void {
  print(command, answer, ({ items }) => `${verb} ${items.length}.`);
  const missed = ids.filter((id) => !answer.items.some((item) => item.id === id));
  if (missed.length === 0) return;
  console.error(`Not open, or not matched: ${missed.join(', ')}`);
  process.exitCode = EXIT.badInput;
}

function escalationTable({ items, next_cursor }: Page<Escalation>): string {
  if (items.length === 0) return 'No escalations.';
  const rows = items.map(({ id, task_id, subject, acknowledged_by, reason, opened_at, closed_at, detail }) => [
    id,
    task_id ?? subject ?? '',
    closed_at ? `${reason} (closed)` : acknowledged_by ? `${reason} (${acknowledged_by} is on it)` : reason,
    shortTime(opened_at),
    oneLine(detail, 120),
  ]);
  const known = items.some(({ similar_failures }) => similar_failures.length > 0);
  const hint = known ? '\n"countersign task show ID" has the whole of each, and similar failures from before.' : '';
  return table(['ID', 'ABOUT', 'REASON', 'OPENED', 'DETAIL'], rows) + hint + moreHint(next_cursor);
}
