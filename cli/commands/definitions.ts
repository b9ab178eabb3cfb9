import type { Command } from 'commander';
import type { Applied, ApplyOutcome, Countersign, Definitions } from '../../client/index.ts';
import type { Difference } from '../../core/contract/definitions.ts';
import { listSome } from '../../core/text.ts';
import { callOptions, connect, fileOptions } from '../connection/connect.ts';
import { encodingOption } from '../input.ts';
import { paint, print, printable } from '../output.ts';
import { withWarnings } from '../tasks/task-text.ts';
import { idempotencyKeyOption, labelOption } from './options.ts';

const PAGE_SIZE = 1000;

const ACTIONS: Record<Applied['action'], [done: string, planned: string]> = {
  create: ['created', 'to create'],
  update: ['updated', 'to update'],
  delete: ['deleted', 'to delete'],
  unchanged: ['unchanged', 'unchanged'],
  final: ['final and left alone', 'final and left alone'],
};

export function addDefinitionCommands(program: Command): void {
  program
    .command('apply')
    .description('make routines and unfinished tasks match these files')
    .argument('<files...>', 'YAML or JSON; an entry with cron or every is a routine; - for standard input')
    .option('--dry-run', 'show the difference, and change nothing')
    .option('--prune', 'delete the routines that an earlier apply made and that these files lack')
    .option('--reason <text>', 'goes on record with each amended task, such as the commit')
    .addOption(encodingOption())
    .addOption(idempotencyKeyOption())
    .action(async (files, { dryRun, prune, reason }, command) => {
      const definitions = await (await import('../task-files/task-file.ts')).readDefinitions(
        files,
        fileOptions(command),
      );
      const request = { ...definitions, dry_run: dryRun, prune, reason };
      print(command, await connect(command).apply(request, callOptions(command)), outcomeText);
    });

  program
    .command('export')
    .description('print the routines and unfinished tasks as a file for apply')
    .addOption(labelOption('only those with this label'))
    .action(async ({ label }, command) => {
      const entries = await readEntries(connect(command), label);
      const { stringify } = await import('yaml');
      print(command, entries, () =>
        stringify(entries, { lineWidth: 0, aliasDuplicateObjects: false }).replace(/\n$/, ''),
      );
    });
}

async function readEntries(client: Countersign, label: string | undefined): Promise<object[]> {
  const entries: Definitions['tasks'] = [];
  const leftOut: string[] = [];
  let cursor: string | undefined;
  do {
    const page = await client.export({ label, cursor, limit: PAGE_SIZE });
    entries.push(...page.routines, ...page.tasks);
    leftOut.push(...page.left_out);
    cursor = page.next_cursor ?? undefined;
  } while (cursor);
  if (leftOut.length > 0) console.error(`warning: left out, since they have no criteria: ${listSome(leftOut, 10)}`);
  // The project's defaults are in these entries already, and would otherwise be added a second time.
  return entries.map(({ criteria, ...entry }) => ({ ...entry, defaults: false, criteria }));
}

function outcomeText({ dry_run, items }: ApplyOutcome): string {
  const word = (action: Applied['action']): string => ACTIONS[action][dry_run ? 1 : 0];
  const blocks = items
    .filter(({ action, differences, warnings }) => action === 'delete' || differences.length + warnings.length > 0)
    .map((item) => {
      const shown = item.action === 'create' && !dry_run ? [] : item.differences;
      const heading = `${item.kind} ${paint('bold', item.id)}: ${word(item.action)}`;
      return withWarnings([heading, ...shown.flatMap(differenceLines)].join('\n'), item);
    });
  const totals = (Object.keys(ACTIONS) as Applied['action'][]).flatMap((action) => {
    const { length } = items.filter((item) => item.action === action);
    return length > 0 ? `${length} ${word(action)}` : [];
  });
  const summary = `${totals.join(', ') || 'Nothing to do'}.${dry_run ? ' This was a dry run.' : ''}`;
  return [...blocks, summary].join('\n');
}

/** Criteria get a line each, and those that stay are left out. */
function differenceLines({ field, from, to }: Difference): string[] {
  const linesOf = (value: unknown): string[] =>
    (field === 'criteria' && Array.isArray(value) ? value : value === null ? [] : [value]).map(
      (item) => `${field}: ${printable(JSON.stringify(item, withSortedKeys))}`,
    );
  const [before, after] = [linesOf(from), linesOf(to)];
  const removed = before.filter((line) => !after.includes(line));
  const added = after.filter((line) => !before.includes(line));
  const isReordered = removed.length + added.length === 0;
  return [
    ...(isReordered ? before : removed).map((line) => paint('red', `  - ${line}`)),
    ...(isReordered ? after : added).map((line) => paint('green', `  + ${line}`)),
  ];
}

/** The ledger does not keep the order of keys. */
function withSortedKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  const rank = (key: string): string => (key === 'type' ? '' : key);
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => rank(a).localeCompare(rank(b))));
}
