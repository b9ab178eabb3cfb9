// `task draft --missing`: writes the worksheet. worksheet-file.ts reads it back.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import type { Command } from 'commander';
import { stringify } from 'yaml';
import type { Worksheet, WorksheetGroup } from '../../client/index.ts';
import { count, listSome } from '../../core/text.ts';
import { connect } from '../connection/connect.ts';
import { abort } from '../exit.ts';
import { print, printable } from '../output.ts';

const HEADER = `# Criteria for tasks that have none. Nothing has been changed yet.
# Read and edit each group. You can move a task to another group, or delete it. A group without criteria is skipped.
#
#   countersign task amend --worksheet FILE --reason TEXT --dry-run   # the verdicts that would follow
#   countersign task amend --worksheet FILE --reason TEXT`;

const STAGES = {
  open: 'not begun',
  started: 'under way, so no criterion can have a baseline',
  finished: 'finished, so no criterion can have a baseline',
};

export async function writeWorksheet(
  command: Command,
  { agent, out }: { agent?: string; out?: string },
): Promise<void> {
  const file = out === '-' ? undefined : out;
  // Before the request, since a model's drafts take time and money.
  if (file && existsSync(file))
    abort('already_exists', `${file} exists, and may have your edits. Delete it, or name another file.`);
  const worksheet = await connect(command).draftMissing({ agent });
  const hasTasks = worksheet.groups.length > 0;
  if (file && hasTasks) {
    await writeFile(file, `${worksheetText(worksheet)}\n`, { flag: 'wx' }).catch((error: Error) =>
      abort('invalid', `Cannot write ${file}: ${error.message}`),
    );
  }
  if (file || !hasTasks) {
    const next = `Edit ${file}, then run: countersign task amend --worksheet ${file} --reason TEXT --dry-run`;
    return print(command, worksheet, () => [worksheetSummary(worksheet), ...(hasTasks ? [next] : [])].join('\n'));
  }
  print(command, worksheet, worksheetText);
  console.error(worksheetSummary(worksheet));
}

export function worksheetSummary({ groups, more, final }: Worksheet): string {
  const tasksOf = (some: WorksheetGroup[]): number => some.reduce((total, { tasks }) => total + tasks.length, 0);
  const proposed = groups.filter(({ criteria }) => criteria.length > 0);
  const byModel = tasksOf(proposed.filter(({ source }) => source === 'model'));
  const shares = [
    `${tasksOf(proposed) - byModel} get criteria from verified siblings`,
    byModel > 0 && `${byModel} from the model`,
    `${tasksOf(groups) - tasksOf(proposed)} are left to you`,
  ];
  return [
    groups.length === 0
      ? 'No unfinished task lacks criteria.'
      : `${count(tasksOf(groups), 'task')} without criteria, in ${count(groups.length, 'group')}: ${shares.filter(Boolean).join(', ')}.`,
    more > 0 && `${more} more did not fit. Choose one agent with --agent, or draft again after amending.`,
    final > 0 && `${count(final, 'other task')} ended without criteria, and cannot be amended.`,
  ]
    .filter(Boolean)
    .join('\n');
}

export function worksheetText({ groups }: Worksheet): string {
  return [`${HEADER}\n\ngroups:`, ...groups.map(groupText)].join('\n\n');
}

/** Titles and notes are others' text. `printable` keeps each on its comment's line. */
export function groupText({
  agent,
  stage,
  tasks,
  criteria,
  suggestions,
  source,
  siblings,
  notes,
}: WorksheetGroup): string {
  const origin = source === 'model' ? 'Drafted by a model.' : source && `From the verified ${listSome(siblings)}.`;
  const comments = [`${agent ?? 'No agent'}: ${count(tasks.length, 'task')}, ${STAGES[stage]}.`, origin, ...notes];
  const yamlLines = (list: unknown[]): string[] =>
    list.length === 0
      ? []
      : stringify(list.map(typeFirst), { lineWidth: 0, aliasDuplicateObjects: false })
          .trimEnd()
          .split(/\r\n|\r|\n/);
  return [
    ...comments.flatMap((comment) => (comment ? `  # ${printable(comment)}` : [])),
    '  - tasks:',
    ...tasks.map(({ id, title }) => `      - ${JSON.stringify(id)} # ${printable(title)}`),
    '    criteria:',
    ...yamlLines(criteria).map((line) => `      ${line}`),
    ...yamlLines(suggestions).map((line) => `      # ${line}`),
  ].join('\n');
}

/** Postgres does not keep the order of a criterion's keys. */
function typeFirst(criterion: unknown): unknown {
  const { type, name, ...fields } = criterion as Record<string, unknown>;
  return { type, name, ...fields };
}
