import type { Command } from 'commander';
import type { CreatedTask, Task, TwoWayPage } from '../../client/index.ts';
import { splitIntoRequests } from '../../core/limits.ts';
import { generateKey } from '../../core/names.ts';
import { callOptions, connect, fileOptions } from '../connection/connect.ts';
import { encodingOption } from '../input.ts';
import { moreHint, print } from '../output.ts';
import { eventTable, fullText, headline, taskTable, withWarnings } from '../tasks/task-text.ts';
import { idempotencyKeyOption, labelOption, withPaging } from './options.ts';

export function addTaskCommands(task: Command): void {
  task
    .command('create')
    .description('create the tasks in a YAML or JSON file')
    .argument('<file>', 'one task or a list; - for standard input')
    .addOption(encodingOption())
    .addOption(idempotencyKeyOption())
    .action(create);

  withPaging(task.command('list'))
    .description('list tasks, newest first')
    .option('--state <state>', 'only those in this state')
    .option('--agent <name>', 'only those of this agent')
    .addOption(labelOption('only those with this label'))
    .option('--verdict <verdicts>', 'only those whose latest verdict is one of these: PASS, PARTIAL,FAIL', (text) =>
      text.toUpperCase(),
    )
    .option('-q, --search <text>', 'only those with this in their id or title')
    .option('--watch', 'keep the list up to date until Ctrl-C')
    .action(async ({ watch, search, ...filter }, command) => {
      const client = connect(command);
      const read = (): Promise<TwoWayPage<Task>> => client.list({ ...filter, q: search });
      if (watch) await (await import('../tasks/watch.ts')).watch(command, read, pageText);
      else print(command, await read(), pageText);
    });

  task
    .command('show <id>')
    .description('show a task, its last result and its checks')
    .action(async (id, _, command) => print(command, await connect(command).get(id), fullText));

  task
    .command('events <id>')
    .description("show a task's events")
    .action(async (id, _, command) =>
      print(command, await connect(command).events(id), ({ items }) => eventTable(items)),
    );
}

function pageText({ items, next_cursor, previous_cursor }: TwoWayPage<Task>): string {
  const newer = previous_cursor ? `\nFor the page before: --cursor ${previous_cursor}` : '';
  return items.length > 0 ? taskTable(items) + newer + moreHint(next_cursor) : 'No tasks.';
}

async function create(file: string, _: unknown, command: Command): Promise<void> {
  const { readTaskFile } = await import('../task-files/task-file.ts');
  const { tasks, isList } = await readTaskFile(file, fileOptions(command));
  const client = connect(command);
  const fileKey = callOptions(command).idempotencyKey ?? generateKey();

  const items: CreatedTask[] = [];
  try {
    if (!isList && tasks[0]) items.push(await client.create(tasks[0], { idempotencyKey: `${fileKey}:0` }));
    for (const batch of isList ? splitIntoRequests(tasks) : []) {
      const idempotencyKey = items.length === 0 ? fileKey : `${fileKey}:from-${items.length}`;
      items.push(...(await client.createMany(batch, { idempotencyKey })).items);
    }
  } catch (error) {
    const earlier = items.length > 0 ? ` The first ${items.length} tasks were stored in earlier requests.` : '';
    throw Object.assign(error as Error, { message: (error as Error).message + earlier, idempotencyKey: fileKey });
  }
  print(command, isList ? { items } : items[0], () =>
    items.map((task) => withWarnings(headline(task), task)).join('\n'),
  );
}
