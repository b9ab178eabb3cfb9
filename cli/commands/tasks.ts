import type { Command } from 'commander';
import type { CreatedTask } from '../../client/index.ts';
import { callOptions, connect } from '../connect.ts';
import { encodingOption } from '../input.ts';
import { moreHint, print, printable } from '../output.ts';
import { eventTable, fullText, headline, taskTable } from '../task-text.ts';
import { idempotencyKeyOption, withPaging } from './options.ts';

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
    .action(async (filter, command) => {
      const page = await connect(command).list(filter);
      print(command, page, ({ items, next_cursor }) =>
        items.length > 0 ? taskTable(items) + moreHint(next_cursor) : 'No tasks.',
      );
    });

  task
    .command('show <id>')
    .description('show a task, its last result and its checks')
    .action(async (id, _, command) => print(command, await connect(command).get(id), fullText));

  task
    .command('events <id>')
    .description("show a task's story")
    .action(async (id, _, command) =>
      print(command, await connect(command).events(id), ({ items }) => eventTable(items)),
    );
}

export function withWarnings(text: string, { warnings }: { warnings: string[] }): string {
  return [text, ...warnings.map((warning) => `  warning: ${printable(warning)}`)].join('\n');
}

async function create(file: string, { encoding }: { encoding?: string }, command: Command): Promise<void> {
  const { readTaskFile } = await import('../task-file.ts');
  const { tasks, isList } = await readTaskFile(file, encoding);
  const client = connect(command);
  const fileKey = callOptions(command).idempotencyKey ?? crypto.randomUUID();

  const items: CreatedTask[] = [];
  for (const [index, spec] of tasks.entries()) {
    try {
      items.push(await client.create(spec, { idempotencyKey: `${fileKey}:${index}` }));
    } catch (error) {
      const failure = error as Error;
      const stored = items.length > 0 ? ` (stored before it: ${items.map(({ id }) => id).join(', ')})` : '';
      throw Object.assign(failure, {
        message: isList ? `${spec.id ?? spec.title}: ${failure.message}${stored}` : failure.message,
        idempotencyKey: fileKey,
      });
    }
  }
  print(command, isList ? { items } : items[0], () =>
    items.map((task) => withWarnings(headline(task), task)).join('\n'),
  );
}
